"""A site is a row of data that a roster can override or add to."""

import subprocess
import sys

import pytest

from ask.handlers.browser import BrowserHandler
from ask.handlers.browser.sites import SELECTORS, SITES, row_of
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.records.site import Site
from tests.browser import chat_site

OWN = {"url": "http://127.0.0.1:7860", **chat_site.SELECTORS}

# Skeletons of the markup that the rows' sources describe: (composer, send button, the user's turn, the answer's turn).
# They show that a row's selectors work together, not that its site still looks like this.
SKELETONS = {
    "webgpt": (
        "<div id=prompt-textarea contenteditable></div>",
        "<button data-testid=send-button>",
        "<div data-message-author-role=user>@</div><button data-testid=copy-turn-action-button>c</button>",
        "<div data-message-author-role=assistant>@</div><button data-testid=copy-turn-action-button>c</button>",
    ),
    "webclaude": (
        "<div data-testid=chat-input contenteditable></div>",
        "<button aria-label='Send message'>",
        "<div data-testid=user-message>@</div><button data-testid=action-bar-copy>c</button>",
        "<div class=font-claude-response>@</div><button data-testid=action-bar-copy>c</button>",
    ),
    "webgemini": (
        "<rich-textarea><div class=ql-editor contenteditable></div></rich-textarea>",
        "<button class=send-button>",
        "<user-query><div class=query-text>@</div></user-query>",
        "<model-response><model-thoughts><message-content>Hmm.</message-content></model-thoughts>"
        "<message-content>@</message-content><message-actions>c</message-actions></model-response>",
    ),
    "webkimi": (
        "<div class=chat-input-editor contenteditable></div><i data-testid=sidebar-user-menu-trigger></i>",
        "<div class=send-button-container>",
        "<div class=segment-user>@</div>",
        "<div class=segment-assistant><div class=thinking-container><div class=markdown>Hmm.</div></div>"
        "<div class=markdown>@</div><div class=segment-assistant-actions-content>c</div></div>",
    ),
    "webgrok": (
        "<div class=ProseMirror contenteditable=true></div>",
        "<button data-testid=chat-submit>",
        "<div data-testid=user-message>@</div>",
        "<div class=items-start><div data-testid=assistant-message><div class=response-content-markdown>@</div></div>"
        "<div class=action-buttons>c</div></div>",
    ),
    "webdeepseek": (
        "<textarea></textarea>",
        "<div class='ds-button--primary ds-button--filled'>",
        "<div class=ds-message><div class=ds-collapsible-text>@</div></div><div><div class=ds-flex>c</div></div>",
        "<div class=ds-message><div class=ds-think-content>Hmm.</div>"
        "<div class=ds-assistant-message-main-content>@</div></div><div><div class=ds-flex>c</div></div>",
    ),
}


def seat(name="mine", **fields):
    return Seat(name=name, provider="browser", **fields)


def skeleton(composer, send, asked, answered):
    return f"""<main></main>{composer}<span id=go>{send}Send</span><script>
        const box = document.querySelector("textarea, [contenteditable]");
        document.querySelector("#go > *").onclick = () => document.querySelector("main").innerHTML =
            `<div>{asked}</div>`.replace("@", box.value ?? box.textContent) +
            `<div>{answered}</div>`.replace("@", "Yes.")
        </script>"""


def test_each_built_in_row_takes_an_answer_from_the_markup_that_its_source_describes(drive, site):
    for name, parts in SKELETONS.items():
        site.wall(name, skeleton(*parts))
    calls = {name: drive.start({"name": name, "url": f"{site.url}/{name}/"}) for name in SITES}
    replies = {name: (call.result().reply.text, call.result().reply.delivery) for name, call in calls.items()}
    assert replies == dict.fromkeys(SKELETONS, ("Yes.", "confirmed"))


def test_every_key_of_a_built_in_row_can_be_written_in_a_roster():
    assert set(SELECTORS) <= set(Site.model_fields)
    assert all(Site(**row).model_dump(exclude_none=True) == row for row in SITES.values())


@pytest.mark.parametrize(
    "given", [{"name": "webgpt"}, {"name": "webgpt-high-2"}, {"name": "mine", "site": {"name": "webgpt"}}]
)
def test_a_mapping_changes_only_what_it_gives_of_a_built_in_row(given):
    row = row_of(seat(given["name"], site=given.get("site", {}) | {"send": "#go", "signed_out": ""}))
    assert (row.url, row.selectors["answer"]) == (SITES["webgpt"]["url"], SITES["webgpt"]["answer"])
    assert (row.selectors["send"], "signed_out" in row.selectors) == ("#go", False)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"site": "webgtp"}, "Did you mean 'webgpt'"),
        ({}, "no url, composer, send, answer, done"),
        ({"site": OWN | {"done": ""}}, "no done"),
        ({"site": OWN | {"url": "file:///chat.html"}}, "must look like"),
        ({"site": OWN | {"url": "http://127.0.0.1:port"}}, "must look like"),
        ({"site": OWN | {"url": "http://me:secret@127.0.0.1"}}, "holds a password"),
        ({"site": OWN | {"efforts": {"huge": "Huge"}}}, "'huge'"),
        ({"site": OWN | {"effort_slider": "#tier"}}, "no slider_stops"),
        ({"site": OWN, "profile": "../elsewhere"}, "not a plain name"),
    ],
)
def test_a_site_that_can_never_work_is_refused_with_the_reason(fields, words):
    with pytest.raises(BadInput, match=words):
        BrowserHandler(Settings()).route(seat(**fields))


def test_a_cdp_url_that_is_no_url_is_refused():
    with pytest.raises(BadInput, match="--cdp-url must look like"):
        BrowserHandler(Settings(cdp_url="9222")).route(seat(site=OWN))


def test_a_seat_is_not_ready_without_a_browser_or_a_display(monkeypatch, tmp_path):
    def problem(**settings):
        return BrowserHandler(Settings(**settings)).route(seat(site=OWN)).problem

    for name in ("DISPLAY", "WAYLAND_DISPLAY", "ASK_BROWSER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("ask.system.BROWSER_PLACES", ())
    assert "apt install chromium" in problem()
    assert problem(cdp_url="http://127.0.0.1:9222") is None
    (tmp_path / "chromium-browser").touch(0o755)
    assert problem(headless=True) is None
    assert sys.platform != "linux" or "--headless" in problem()
    monkeypatch.setenv("ASK_BROWSER", str(tmp_path / "absent"))
    assert "$ASK_BROWSER" in problem(headless=True)


def test_a_preview_does_not_load_playwright():
    script = (
        "import sys; from ask import Seat; from ask.records.request import Settings; "
        "from ask.handlers.browser import BrowserHandler; "
        "route = BrowserHandler(Settings()).route(Seat(name='webgpt', provider='browser')); "
        "print(route.billing, 'playwright' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["subscription", "False"]
