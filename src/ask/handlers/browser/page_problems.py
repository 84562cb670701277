"""Tells a sign-in, challenge, limit or error page from a working one. The conversation's own words never count."""

import re
import time
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from ask.handlers.browser.page import Look
from ask.handlers.browser.readback import letters
from ask.handlers.browser.sites import login_name
from ask.records.call import Failure
from ask.records.seat import Seat

Kind = Literal["challenge", "limit", "signed_out", "error"]

_WORDS: dict[Kind, re.Pattern[str]] = {
    "challenge": re.compile(
        r"verify(ing)? (that )?you( are|.re) (a )?human|checking your browser|not a robot|confirm your age"
        r"|unusual (traffic|activity)",
        re.IGNORECASE,
    ),
    "limit": re.compile(
        r"too many (requests|messages)|rate.limited|out of (free )?messages"
        r"|\b(reached|hit|exceeded) (your|the|our|a)\b.{0,40}\b(limit|cap|quota)\b"
        r"|\b(limit|quota) (has been |was )?(reached|exceeded)",
        re.IGNORECASE,
    ),
    "signed_out": re.compile(r"session (has )?expired|(sign|log) ?in to continue", re.IGNORECASE),
    "error": re.compile(r"something went wrong|an error occurred|network error|server is busy", re.IGNORECASE),
}
_STATUSES: dict[int, Kind] = {401: "signed_out", 403: "challenge", 429: "limit"}
_BARE_PAGE_LINES = 10
_SENTENCE = re.compile(r"^you\b|[.!](\s|$)", re.IGNORECASE)
_SIGN_IN_PATH = re.compile(r"/(log[-_]?in|sign[-_]?in|auth|oauth2?|sso)\b", re.IGNORECASE)

# A page shows its sign-in button until it has loaded the account, and many challenges pass by themselves.
_GRACE_S: dict[Kind, float] = {"challenge": 8, "signed_out": 4, "limit": 2, "error": 2}


def is_sign_in(url: str) -> bool:
    return bool(_SIGN_IN_PATH.search(urlsplit(url).path))


@dataclass(frozen=True)
class Trouble:
    kind: Kind
    words: str  # what the page said

    def failure(self, seat: Seat, place: str) -> Failure:
        said = f' ("{" ".join(self.words.split())[:200]}")' if self.words else ""
        login = f"with `login {login_name(seat)}` (or in the browser at --cdp-url), then `run --retry`"
        match self.kind:
            case "signed_out":
                return Failure("blocked", f"{place} asks you to sign in{said}; do so {login}")
            case "challenge":
                return Failure("blocked", f"{place} wants a person{said}; answer it {login}")
            case "limit":
                return Failure("rate_limited", f"{place} is at its limit{said}; when that resets, `run --retry`")
            case "error":
                return Failure("failed", f"{place} shows an error{said}; see the screenshot, then `run --retry`")


class ProblemWatcher:
    """Watches one page over time."""

    def __init__(self, seat: Seat, place: str, prompt: str = "") -> None:
        self._seat, self._place, self._prompt = seat, place, letters(prompt)
        self._since: dict[Kind, float] = {}
        self._before_send: set[str] | None = None

    def sending(self, look: Look) -> None:
        self._before_send = set(look.furniture)

    def clear(self, look: Look) -> bool:
        """Whether the page shows no trouble. Raises Failure once some has lasted."""
        trouble = self._trouble(look)
        if not trouble:
            self._since = {}
            return True
        if time.monotonic() - self._since.setdefault(trouble.kind, time.monotonic()) >= _GRACE_S[trouble.kind]:
            raise trouble.failure(self._seat, self._place)
        return False

    def _is_notice(self, line: str, look: Look) -> bool:
        """Whether a loose line is the site speaking, and not our prompt or the title of an earlier chat."""
        is_new = self._before_send is not None and line not in self._before_send
        is_all_there_is = look.loaded and not look.like_a_chat and len(look.furniture) <= _BARE_PAGE_LINES
        return bool(is_new or is_all_there_is or _SENTENCE.search(line)) and letters(line) not in self._prompt

    def _trouble(self, look: Look) -> Trouble | None:
        marked = [Trouble(kind, words) for kind in _WORDS if (words := look.signs.get(kind)) is not None]
        if marked and marked[0].kind != "error":
            return marked[0]
        answer = letters("".join(part.html + part.text for part in look.parts)) if look.notices else ""
        # Some pages repeat an answer in an alert, for screen readers.
        lines = [*(trouble.words for trouble in marked), *(n for n in look.notices if letters(n) not in answer)]
        for kind, pattern in _WORDS.items():
            for line in (*lines, *look.furniture):
                if pattern.search(line) and (line in lines or self._is_notice(line, look)):
                    return Trouble(kind, line)
        if marked:
            return marked[0]
        if look.editor or look.message or look.parts or look.busy:
            return None
        if look.title.startswith("Just a moment"):
            return Trouble("challenge", look.title)
        if look.asks_password or is_sign_in(look.url):
            return Trouble("signed_out", "")
        return Trouble(_STATUSES.get(look.status, "error"), f"HTTP {look.status}") if look.status >= 400 else None
