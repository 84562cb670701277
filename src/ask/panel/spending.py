"""What a run's calls took, seat by seat. A sum with an unknown part is unknown."""

from collections.abc import Iterable
from typing import TypeVar

from ask.records.call import Usage
from ask.records.receipt import Attempt
from ask.records.synthesis import Spending
from ask.rundir import RunDir

N = TypeVar("N", int, float)


def total(values: Iterable[N | None]) -> N | None:
    listed = list(values)
    known = [value for value in listed if value is not None]
    return sum(known) if known and len(known) == len(listed) else None


def total_usage(attempts: list[Attempt]) -> Usage | None:
    used = [attempt.usage or Usage() for attempt in attempts if not attempt.unbilled]
    usage = Usage(**{name: total(getattr(each, name) for each in used) for name in Usage.model_fields})
    return None if usage == Usage() else usage


def total_cost(attempts: list[Attempt]) -> float | None:
    return total(attempt.cost_usd for attempt in attempts if not attempt.unbilled)


def by_seat(run: RunDir) -> list[Spending]:
    made: dict[str, list[Attempt]] = {}
    for node in run.dag.calls():
        for saved in run.saved_replies(node.id):
            made.setdefault(saved.attempt.seat, []).append(saved.attempt)
    return [_spending(seat, attempts) for seat, attempts in made.items()]


def _spending(seat: str, attempts: list[Attempt]) -> Spending:
    billed = sum(not attempt.unbilled for attempt in attempts)
    usage = total_usage(attempts) or Usage()
    return Spending(
        seat=seat,
        billing=attempts[0].billing,
        calls=len(attempts),
        billed_calls=billed,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        seconds=total(attempt.seconds for attempt in attempts),
        cost_usd=total_cost(attempts),
        price_sources=sorted({attempt.price_source for attempt in attempts if attempt.price_source}),
    )
