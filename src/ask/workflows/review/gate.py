"""What `--fail-on` makes of a review. When in doubt, it fails."""

from typing import NamedTuple

from ask.records.review import SEVERITIES, Severity
from ask.records.synthesis import Synthesis
from ask.views.document import listed, plural
from ask.workflows.review.subject import REJECT

PASSED, FAILED, UNKNOWN = 0, 1, 4


class Ruling(NamedTuple):
    exit_code: int
    why: str


def rule(synthesis: Synthesis | None, level: Severity) -> Ruling:
    review = synthesis and synthesis.review
    if not (synthesis and review) or synthesis.status == "NEEDS_ATTENTION":
        return Ruling(UNKNOWN, "too few seats reviewed the change, or the run did not finish")
    if review.voices < 2:
        return Ruling(UNKNOWN, "only one voice reviewed the change, so no finding can be corroborated")
    if severe := [each.id for each in review.headline if SEVERITIES.index(each.severity) <= SEVERITIES.index(level)]:
        return Ruling(FAILED, f"{listed(severe)} {'is' if len(severe) == 1 else 'are'} {level} or worse")
    majority = synthesis.final and synthesis.final.majority
    if majority and synthesis.options[majority].casefold() == REJECT.casefold():
        return Ruling(FAILED, "a majority votes to reject the change")
    if unread := [each.path for each in review.not_reviewed if not each.excused]:
        shown = ", ".join(unread[:3]) + (", …" if unread[3:] else "")
        return Ruling(UNKNOWN, f"{plural(len(unread), 'changed file')} went unreviewed ({shown})")
    return Ruling(PASSED, f"no headline finding is {level} or worse")
