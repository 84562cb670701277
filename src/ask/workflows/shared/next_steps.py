"""The commands that a finished run suggests."""

from typing import NamedTuple

from ask.records.limits import MAX_ROUNDS
from ask.records.synthesis import Synthesis


class NextStep(NamedTuple):
    what: str
    verb: str
    more: tuple[str, ...] = ()
    run_id: str | None = None  # the run that it is for, if that is another one


AUDIT = NextStep("Audit it", "panel-audit")
WHOLE_REPORT = NextStep("Read it all", "show", ("--full",))
RETRY = NextStep("Ask again", "run", ("--retry",))


def usual(synthesis: Synthesis, *, unread: bool = False, is_open: bool = False, decides: bool = True) -> list[NextStep]:
    """`unread`: the answers have no reading. `is_open`: another round could help. `decides`: it has a decision."""
    return [*_fill_gaps(synthesis, unread), *_settle(synthesis, is_open, decides), AUDIT]


def _fill_gaps(synthesis: Synthesis, unread: bool) -> list[NextStep]:
    seats = synthesis.rounds[-1].seats if synthesis.rounds else synthesis.seats
    if lost := next((seat for seat in seats if not seat.counted), None):
        return [RETRY, NextStep("Or replace", "run", ("--replace", f"{lost.seat}=SPEC"))]
    return [NextStep("Read again", "run", ("--synthesizer", "SPEC"))] if unread else []


def _settle(synthesis: Synthesis, is_open: bool, decides: bool) -> list[NextStep]:
    if synthesis.decisions:
        return [NextStep("Keep a record", "export", ("DIR",))]
    if synthesis.status == "NEEDS_ATTENTION" or not decides:
        return []
    steps = [NextStep("Put it to a vote", "revise", ("--vote",))] if synthesis.can_vote_on_camps else []
    for claim in synthesis.claims_to_check[:1]:
        steps.append(NextStep("Test a claim", "check", ("--claim", claim.id, "--", "COMMAND")))
    if is_open and has_rounds_left(synthesis):
        steps.append(NextStep("Another round", "revise"))
    return [*steps, NextStep("Decide", "decide")]


def has_rounds_left(synthesis: Synthesis) -> bool:
    return max(seat.round for seat in synthesis.all_seats) < MAX_ROUNDS
