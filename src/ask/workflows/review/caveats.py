"""Why a review with no findings may still not be clean. Every format states these."""

from typing import NamedTuple

from ask.records.result import Result
from ask.views import document as d
from ask.views import phrases

_MOST_NAMED = 5


class Caveat(NamedTuple):
    name: str
    text: str
    is_failure: bool = False


def failure(result: Result) -> Caveat | None:
    if result.seal and result.status in ("PASS", "DEGRADED"):
        return None
    why = "it has not been executed" if result.status == "READY" else result.detail.rstrip(".")
    return Caveat("failed", f"The review did not run properly ({result.status}): {why}.", is_failure=True)


def of_panel(result: Result) -> list[Caveat]:
    if failed := failure(result):
        return [failed]
    assert result.synthesis and result.synthesis.review
    found = []
    if result.synthesis.review.voices < 2:
        found.append(Caveat("one-voice", "Only one voice reviewed the change, so no finding can be corroborated."))
    if result.status == "DEGRADED":
        text = f"Part of the review is missing: {result.synthesis.headline}."
        if absent := phrases.absences(result.synthesis.seats):
            text += f" Missing: {absent}."
        found.append(Caveat("degraded", text))
    return found


def of(result: Result) -> list[Caveat]:
    """Those of the panel, and the changed files that somebody should have read."""
    review = result.synthesis and result.synthesis.review
    unread = [f"{each.path} ({each.why})" for each in review.not_reviewed if not each.excused] if review else []
    named = "; ".join(unread[:_MOST_NAMED]) + ("; and more" if len(unread) > _MOST_NAMED else "")
    files = Caveat("not-reviewed", f"{d.plural(len(unread), 'changed file')} went unreviewed: {named}.")
    return [*of_panel(result), *([files] if unread else [])]
