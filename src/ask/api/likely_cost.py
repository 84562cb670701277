"""What a run will probably cost, from the size of its prompts and from what its models usually write."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import mean

from ask.api import history
from ask.engine.plan import Plan
from ask.handlers import prices, seat_defaults, vision
from ask.records.dag import Node
from ask.records.seat import Effort, Seat
from ask.rundir import Damaged, RunDir
from ask.workflows import registry
from ask.workflows.base import Workflow

_BYTES_IN_A_TOKEN = 4
_THINKING_TOKENS = 1000  # an allowance, since most hosted models reason before they answer and bill it as output
_THINKING_BY_EFFORT: dict[Effort | None, int] = {
    "none": 0,
    "minimal": 0,
    "low": 500,
    "high": 3000,
    "xhigh": 6000,
    "max": 6000,
}
_RECENT_RUNS = 30
_FEWEST_CALLS = 3  # before a model's own record is believed

_Kind = tuple[str | None, Effort | None, str]  # of a call: the model, its effort and the node's task


def tokens_in(size: int) -> int:
    """For text of so many bytes."""
    return round(size / _BYTES_IN_A_TOKEN)


class Estimator:
    """It reads the past runs in `root` at most once, so the briefs of a batch share one."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def usd(self, plan: Plan) -> float:
        """One call for each pending node, with no repair or retry. Seats whose price is unknown are left out."""
        return sum(self._call(plan, node) for node in plan.pending)

    def _call(self, plan: Plan, node: Node) -> float:
        seat = _speaker(plan, node)
        if not plan.at_worst(node, seat).usd:  # it is free, or its cost cannot be known
            return 0.0
        read = tokens_in(node.base_bytes) + sum(_reply_tokens(plan, plan.dag.by_id[name]) for name in node.quotes)
        read += vision.likely_tokens(plan.run.request.images) if node.images else 0
        past = self._written.get((seat.model, seat.effort, node.task), {}).values()
        usual = _reply_tokens(plan, node) + _THINKING_BY_EFFORT.get(seat_defaults.effort_used(seat), _THINKING_TOKENS)
        written = round(mean(past)) if len(past) >= _FEWEST_CALLS else usual
        cost = prices.cost_uncached(seat, read, min(written, plan.handlers.planned_bound(seat).output_tokens))
        return cost.usd if cost else 0.0

    @cached_property
    def _written(self) -> dict[_Kind, dict[str, int]]:
        """The output tokens of recent calls, each under a mark that its copy in a child run shares."""
        found: defaultdict[_Kind, dict[str, int]] = defaultdict(dict)
        with suppress(OSError):
            for run in islice(history.newest_first(self._root), _RECENT_RUNS):
                with suppress(Damaged):
                    for kind, mark, tokens in _calls(run) if run.was_executed() else ():
                        found[kind][mark] = tokens
        return found


def _calls(run: RunDir) -> Iterator[tuple[_Kind, str, int]]:
    for node in run.dag.calls():
        if receipt := run.call_receipt(node.id):
            for attempt in receipt.attempts:
                seat, tokens = run.dag.seats.get(attempt.seat), attempt.usage and attempt.usage.output_tokens
                if seat and tokens and attempt.purpose == "ask":
                    yield (
                        (attempt.model or seat.model, seat.effort, node.task),
                        f"{receipt.finished_at} {node.id} {attempt.number}",
                        tokens,
                    )


def _speaker(plan: Plan, node: Node) -> Seat:
    """A seat that is not ready is counted all the same, since the user may yet supply its key."""
    return (plan.ready(node) or plan.dag.candidates(node))[0]


def _reply_tokens(plan: Plan, node: Node) -> int:
    usual = registry.of(plan.run).usual_reply_tokens if node.letter else Workflow.usual_reply_tokens
    return min(usual, plan.handlers.planned_bound(_speaker(plan, node)).reply_tokens)
