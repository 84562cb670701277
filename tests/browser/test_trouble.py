"""Sign-in, challenge, limit and error pages end one seat, with a picture and the next step."""

import socket

from tests.browser.chat_site import BUSY, DONE, IDLE
from tests.browser.driving import PROMPT

SCARY = "Too many requests. Verify you are human. Something went wrong. Sign in to continue."


def notice(html):
    return f"add(document.body, '{html}')"


def test_a_page_in_the_way_gives_its_outcome_a_picture_and_the_next_step(drive, site):
    site.wall("login", "<h1>Welcome back</h1>")
    guest = {"on_load": notice('<a id="in">Log in</a>'), "site": {"signed_out": "#in"}}
    cases = [
        (site.wall("redirect", "", 302, {"Location": "/login"}), "blocked", "`login seat`"),
        (site.wall("password", '<input type="password">'), "blocked", "asks you to sign in"),
        (site.page("guest", **guest), "blocked", "asks you to sign in"),
        (site.wall("gate", "<title>Just a moment...</title>", 403), "blocked", "wants a person"),
        (site.wall("human", "<p>Verify you are human</p>"), "blocked", "Verify you are human"),
        (site.wall("limited", "<p>Slow down</p>", 429), "rate_limited", "when that resets"),
        (site.page("spent", on_load=notice("<p>You have hit your limit</p>")), "rate_limited", "hit your limit"),
        (site.wall("broken", "", 503), "failed", "HTTP 503"),
    ]
    for call, outcome, words in [(drive.start(page), outcome, words) for page, outcome, words in cases]:
        heard = call.result()
        assert (heard.outcome, words in heard.failure.detail) == (outcome, True), heard.failure.detail
        assert heard.screenshots[0].startswith(b"\x89PNG")
        assert (heard.failure.unbilled, heard.failure.retry_after, heard.tokens) == (True, None, [])
    assert not any(site.sent.values())


def test_trouble_after_the_send_is_never_taken_for_an_answer(drive, site):
    half = ("text", "Half of it")
    turns = {
        "dialog": [("run", notice('<div role="dialog">You have reached your usage limit until 3 PM.</div>'))],
        "banner": [("run", notice("<p>Too many requests</p>"))],
        "alert": [BUSY, half, ("run", notice('<div role="alert">Something went wrong.</div>')), IDLE, DONE],
        "marked": [BUSY, half, ("run", notice('<div class="oops">Kaputt</div>'))],
    }
    calls = {name: drive.start(site.page(name, *steps, site={"error": ".oops"})) for name, steps in turns.items()}
    outcomes = {name: call.result().outcome for name, call in calls.items()}
    assert outcomes == {"dialog": "rate_limited", "banner": "rate_limited", "alert": "failed", "marked": "failed"}
    assert "until 3 PM" in calls["dialog"].result().failure.detail
    assert calls["alert"].result().reply.text == "Half of it"
    assert [len(sent) for sent in site.sent.values()] == [1] * 4


def test_a_packet_or_an_answer_that_merely_mentions_trouble_is_normal(drive, site):
    steps = ("pause", 3), ("text", SCARY), ("run", notice(f'<div role="alert">{SCARY}</div>')), DONE
    calls = [
        drive.start(site.page(name, *steps, title="Just a moment", site={"user": user}), prompt)
        for name, user, prompt in [("seen", ".user", f"{SCARY}\n{PROMPT}"), ("unseen", "", SCARY)]
    ]
    assert [(call.result().outcome, call.result().reply.text) for call in calls] == [("responded", SCARY)] * 2


def test_an_earlier_chats_title_is_no_trouble_while_the_composer_is_slow_to_show(drive, site):
    slow = "for (let n = 0; n < 20; n++) add(document.body, `<div>Chat ${n}</div>`);"
    slow += "$('form').hidden = true; pause(4).then(() => $('form').hidden = false)"
    assert drive(site.page("slow", on_load=slow)).failure is None


def test_a_challenge_that_passes_by_itself_is_waited_out(drive, site):
    passing = notice('<div role="dialog">Checking your browser</div>') + "; pause(1).then(() => $('[role]').remove())"
    assert drive(site.page("passing", on_load=passing)).outcome == "responded"


def test_a_site_that_is_down_or_has_changed_says_what_to_mend(drive, site):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        down = site.page("down", site={"url": f"http://127.0.0.1:{unheard.getsockname()[1]}/"})
        cases = {
            "cannot open 127.0.0.1": down,
            "no `composer` showed": site.page("changed", site={"composer": "#renamed", "wait_s": 5}),
            "`send` is not a CSS selector": site.page("typo", site={"send": "button[["}),
        }
        for words, call in [(words, drive.start(page)) for words, page in cases.items()]:
            assert call.result().outcome == "failed"
            assert words in call.result().failure.detail
