"""Sums over calls. A sum with an unknown part is unknown."""

from collections.abc import Iterable
from typing import TypeVar

from ask.records.call import Usage
from ask.records.receipt import Attempt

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
