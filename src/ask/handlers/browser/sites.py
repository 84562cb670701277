"""The built-in chat sites. No selector here has been tried on its live site; docs/browser.md gives their sources."""

import re
import shlex
from dataclasses import dataclass
from typing import Any, get_args
from urllib.parse import urlsplit

from ask.records.errors import BadInput, did_you_mean
from ask.records.seat import Effort, Seat

REQUIRED = ("composer", "send", "answer", "done")
SELECTORS = (
    *REQUIRED,
    *("busy", "user", "copy_button", "thinking", "attachment"),
    *("signed_out", "challenge", "limit", "error"),
    *("wrong_mode", "chat_mode"),
    *("model_picker", "effort_picker", "option", "submenu", "chosen_model", "effort_slider"),
)

# What the roster's `webgpt` is renamed with when it is given a tier, or sits twice.
_SUFFIXES = re.compile(rf"(-({'|'.join(get_args(Effort))}|\d+))+$")

_TIER_NAMES = {tier: tier for tier in get_args(Effort)} | {"xhigh": "extra high"}
_ANY_SITE: dict[str, Any] = {
    "attachment": '[data-testid*="attachment" i], [data-testid="file-thumbnail"], [class*="attachment" i], '
    '[class*="pasted" i], [aria-label^="Remove file" i]',
    "option": '[role="menuitem"], [role="menuitemradio"], [role="option"]',
    "submenu": '[aria-haspopup]:not([aria-haspopup="false"])',
    "quiet_s": 1.5,
    "wait_s": 45.0,
}

_CHATGPT_PILL = 'button.__composer-pill, button[data-codex-intelligence-trigger], form button[aria-label*="model" i]'
_CLAUDE_PICKER = '[data-testid="model-selector-dropdown"]'

# Each address opens an ordinary chat: a temporary one could not be collected after its window is lost.
SITES: dict[str, dict[str, Any]] = {
    "webgpt": {
        "url": "https://chatgpt.com/",
        "composer": "#prompt-textarea, form[data-chatgpt-composer] [data-composer-markdown]",
        "send": '[data-testid="send-button"], form[data-chatgpt-composer] button[type="submit"]',
        "busy": '[data-testid="stop-button"], form button[aria-label*="Stop" i]'
        ':not([aria-label*="dictat" i], [aria-label*="voice" i], [aria-label*="read" i])',
        "done": '[data-testid="copy-turn-action-button"], .turn-action-controls button[aria-label*="Copy" i]',
        "answer": '[data-message-author-role="assistant"], [data-markdown-text-style="assistant-message"]',
        "user": '[data-message-author-role="user"], [data-chatgpt-search-unit-key$=":user"]',
        "copy_button": '[data-testid="copy-turn-action-button"], .turn-action-controls button[aria-label*="Copy" i]',
        "signed_out": '[data-testid="login-button"]',
        # Its Work mode has the same editor, and spends the account's Codex quota.
        "wrong_mode": '[data-tpp-toggle-value="work"][aria-checked="true"], '
        '[contenteditable][aria-label="Work with ChatGPT"]',
        "chat_mode": '[data-tpp-toggle-value="chatgpt"], '
        'button[role="radio"]:has(+ button[role="radio"][aria-checked="true"])',
        "model_picker": f'[data-testid="model-switcher-dropdown-button"], {_CHATGPT_PILL}',
        "effort_picker": _CHATGPT_PILL,
        "submenu": '[role="menuitem"]:is([aria-haspopup="menu"], [aria-expanded="false"]), '
        "[data-model-picker-view-toggle]",
        "chosen_model": '[role="menuitemradio"][aria-checked="true"]',
        "effort_slider": ':is([data-model-picker-power-slider], [data-model-reasoning-effort-slider]) [role="slider"]',
        "slider_stops": ["Instant", "Medium", "High", "Extra High", "Pro"],
        "efforts": {"none": "Instant", "low": "Instant", "max": "Pro"},
    },
    "webclaude": {
        "url": "https://claude.ai/new",
        "composer": '[data-testid="chat-input"]',
        "send": '[data-testid="chat-input-send"], button[aria-label*="Send" i]',
        "busy": '[data-is-streaming="true"], button[aria-label*="Stop response" i]',
        "done": '[data-testid="action-bar-copy"]',
        "answer": ".font-claude-response",
        "user": '[data-testid="user-message"]',
        "copy_button": '[data-testid="action-bar-copy"]',
        "model_picker": _CLAUDE_PICKER,
        "effort_picker": _CLAUDE_PICKER,
    },
    "webgemini": {
        "url": "https://gemini.google.com/app",
        "composer": "rich-textarea .ql-editor",
        "send": 'button.send-button, button[aria-label*="Send message" i]',
        "busy": 'button[aria-label*="Stop response" i]',
        "done": ".response-footer.complete, message-actions",
        "answer": "model-response message-content",
        "user": "user-query .query-text",
        "copy_button": '[data-test-id="copy-button"]',
        "thinking": "model-thoughts",
        "signed_out": 'a[href*="ServiceLogin"]',
        "model_picker": '[data-test-id="bard-mode-menu-button"]',
        "option": "gem-menu-item .label",
    },
    "webkimi": {
        "url": "https://www.kimi.com/",
        "composer": ".chat-input-editor",
        "send": ".send-button-container:not(.disabled, .stop)",
        "busy": ".send-button-container.stop",
        "done": ".segment-assistant-actions-content",
        "answer": ".segment-assistant .markdown",
        "user": ".segment-user",
        "copy_button": 'svg[name="Copy"]',
        "thinking": ".thinking-container, .toolcall-container",
        "signed_out": 'body:has(.chat-input-editor):not(:has([data-testid="sidebar-user-menu-trigger"]))',
        "limit": ".segment-429-tip",
        "model_picker": ".current-model",
    },
    "webgrok": {
        "url": "https://grok.com/",
        "composer": '.ProseMirror[contenteditable="true"]',
        "send": '[data-testid="chat-submit"]',
        "busy": '[data-testid="chat-stop"], button[aria-label*="Stop" i]',
        "done": ".items-start .action-buttons",
        "answer": '[data-testid="assistant-message"] .response-content-markdown',
        "user": '[data-testid="user-message"]',
        "copy_button": 'button[aria-label*="Copy" i]',
        "thinking": ".thinking-container",
        "signed_out": 'a[href*="/sign-in"]',
        "model_picker": "#model-select-trigger",
    },
    "webdeepseek": {
        "url": "https://chat.deepseek.com/",
        "composer": "textarea",
        "send": ".ds-button--primary.ds-button--filled",
        "done": ".ds-message + div > .ds-flex",
        "answer": ".ds-assistant-message-main-content",
        "user": ".ds-message .ds-collapsible-text",
        "thinking": ".ds-think-content",
        "error": ".ds-button--warning",
        "model_picker": '[data-model-type][aria-checked="true"]',
        "option": "[data-model-type]",
        "effort_picker": ".ds-toggle-button",
        "efforts": {"none": "off", "high": "on"},
    },
}


@dataclass(frozen=True)
class Row:
    """A seat's site with every gap filled."""

    url: str
    editor: str | None
    selectors: dict[str, str]  # only those that the site has
    efforts: dict[str, str]  # every tier, to its name on this site
    slider_stops: list[str]
    quiet_s: float
    wait_s: float

    @property
    def place(self) -> str:
        return urlsplit(self.url).netloc

    def holds(self, address: str) -> bool:
        """Whether an address is on this site, or on the www twin that it may redirect to."""
        there, here = urlsplit(address), urlsplit(self.url)
        same_host = there.netloc.lower().removeprefix("www.") == here.netloc.lower().removeprefix("www.")
        return same_host and there.scheme in (here.scheme, "https")


def row_of(seat: Seat) -> Row:
    """The seat's own settings over the built-in row that it names, or that it is named after."""
    given = seat.site.model_dump(exclude_none=True) if seat.site else {}
    name = given.get("name") or _SUFFIXES.sub("", seat.name.lower())
    if "name" in given and name not in SITES:
        raise BadInput(
            f"there is no built-in site {name!r}.{did_you_mean(name, SITES)} The sites are {', '.join(SITES)}; "
            "for a site of your own, leave out `name`."
        )
    row = _ANY_SITE | SITES.get(name, {}) | given
    if lacking := [key for key in ("url", *REQUIRED) if not row.get(key)]:
        raise BadInput(
            f"its site has no {', '.join(lacking)}. Add them under `site:`, or name a built-in site: "
            f"{', '.join(SITES)}."
        )
    _check_url(row["url"])
    for tier in row.get("efforts", ()):
        if tier not in get_args(Effort):
            raise BadInput(f"its site's efforts name the tier {tier!r}. The tiers are {', '.join(get_args(Effort))}.")
    if row.get("effort_slider") and not row.get("slider_stops"):
        raise BadInput("its site has an effort_slider and no slider_stops. List the name of each position, in order.")
    return Row(
        url=row["url"],
        editor=row.get("editor"),
        selectors={key: row[key] for key in SELECTORS if row.get(key)},
        efforts=_TIER_NAMES | row.get("efforts", {}),
        slider_stops=row.get("slider_stops", []),
        quiet_s=row["quiet_s"],
        wait_s=row["wait_s"],
    )


def login_name(seat: Seat) -> str:
    """What to type after `login` for this seat, whose own name may be one that only its run knows."""
    name = _SUFFIXES.sub("", seat.name)
    return shlex.quote(name if name in SITES else seat.name)


def _check_url(text: str) -> None:
    try:
        url = urlsplit(text)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise BadInput("its site's url must look like https://host/chat or http://127.0.0.1:7860.")
    if "@" in url.netloc:
        raise BadInput("its site's url holds a password, which the run would store. Take it out and use `login`.")
