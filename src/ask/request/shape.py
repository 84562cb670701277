"""Checks that the seats and flags fit the workflow, and plans its rounds."""

from collections.abc import Sequence

from ask.records.errors import BadInput, NeedsInterview
from ask.records.limits import MAX_ROUNDS, MAX_TURNS
from ask.records.request import Request, RoundPlan

# The workflows in which each flag means something.
_FLAGS = {
    "--rounds": ("roundtable", "critique"),
    "--synthesizer": ("roundtable", "compete"),
    "--criterion": ("compete",),
    "--reviewer": ("compete",),
}


def plan_rounds(count: int, turns: int, readers: list[str] | None, researcher: str | None) -> list[RoundPlan]:
    """A discussion always has its round. Any other later round may be ruled unnecessary."""
    if not 1 <= count <= MAX_ROUNDS:
        raise BadInput(f"--rounds {count}: a run has from 1 to {MAX_ROUNDS} rounds.")
    first = RoundPlan(readers=readers, researcher=researcher)
    later = first.model_copy(update={"turns": turns, "optional": not turns})
    return [first, *[later] * (count - 1)]


def require_fit(request: Request, flags: Sequence[str] = ()) -> None:
    """`flags` are those of the table above that the user gave."""
    workflow, seats = request.workflow_mode, len(request.seats)
    for flag in flags:
        if workflow not in _FLAGS[flag]:
            raise BadInput(f"{flag} means nothing to a {workflow}. It is for a {' or a '.join(_FLAGS[flag])}.")
    if workflow in ("compete", "critique") and seats < 2:
        raise NeedsInterview(f"`{workflow}` needs two seats. Add one with --handler.", "handlers", "Who else sits?")
    if workflow == "critique" and seats > 2:
        raise BadInput(f"A critique has two seats, not {seats}. Name the proposer, then the critic, with --handler.")
    if workflow == "compete" and (judges := request.rounds[0].readers) is not None and len(judges) != 1:
        raise BadInput("A competition has one judge. Name it with --judge-handler, and any others with --reviewer.")
    if not 1 <= request.min_answered <= seats:
        raise BadInput(f"--min-answered must be from 1 to the number of seats, which is {seats}.")
    if seats == 1 and len(request.rounds) > 1:
        raise BadInput("One seat has no others to hear, so it has no further round. Add seats with --handler.")
    if (turns := seats * sum(plan.turns for plan in request.rounds)) > MAX_TURNS:
        raise BadInput(f"{turns:,} turns are past the limit of {MAX_TURNS}. Lower --turns, or seat fewer.")
    if request.research_query and not request.rounds[0].researcher:
        raise BadInput("--research-query needs someone to ask. Add --researcher.")
    speakers = [*request.seats, *(request.everyone[n] for plan in request.rounds for n in plan.stand_ins.values())]
    if seat := next((seat for seat in speakers if seat.access or seat.provider == "brave"), None):
        raise BadInput(f"{seat.name} would see more than the packet, so it cannot sit. Pass it as --researcher.")
