"""Lays out the plot of accuracy against cost. Its labels stand in a column beside it, so that none covers a point."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ask.panel.scoring import Cost, Scores
from ask.records.batch import Outcomes
from ask.views import score

LEFT, RIGHT, TOP, BOTTOM = 52, 600, 16, 336  # the edges of the area that has the points
_MOST_SEATS = 10  # more labels do not fit beside it
_LABEL_CHARS = 30
_LABEL_GAP = 26


class Tick(NamedTuple):
    at: float
    text: str


class Point(NamedTuple):
    kind: str
    label: str
    accuracy: str
    description: str
    x: float
    y: float
    low: float
    high: float
    label_y: float


@dataclass(frozen=True)
class Plot:
    points: list[Point]
    across: list[Tick]
    up: list[Tick]
    cost_title: str
    seats_left_out: int


def of(scores: Scores) -> Plot:
    drawn: list[tuple[str, str, Outcomes, Cost]] = [
        ("seat", each.seats[0], each.outcomes, each.cost) for each in scores.seats[:_MOST_SEATS]
    ]
    if len(scores.seats) > 1:
        drawn.append(("whole", "whole panel", scores.panel, scores.cost))
    if smaller := scores.smaller:
        drawn.append(("smaller", f"best panel of {len(smaller.seats)}", smaller.outcomes, smaller.cost))
    drawn.sort(key=lambda each: -score.accuracy(each[2]).value)
    shares = [score.accuracy(outcomes) for _, _, outcomes, _ in drawn]
    prices = [scores.price(cost) * score.PER_ROWS for *_, cost in drawn]
    across = _steps(0, max(prices) * 1.04 or 1)
    up = _steps(100 * min(share.low for share in shares), 100 * max(share.high for share in shares))

    def x(price: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * price / across[-1], 1)

    def y(share: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (100 * share - up[0]) / (up[-1] - up[0]), 1)

    points = []
    places = [x(price) for price in prices]
    label_places = _spread([y(share.value) for share in shares])
    for (kind, name, _, cost), share, place, label_y in zip(drawn, shares, places, label_places, strict=True):
        label = name if len(name) <= _LABEL_CHARS else f"{name[: _LABEL_CHARS - 1]}…"
        value, low, high = map(score.percent, share)
        description = f"{name}: {value} ({low} to {high}), {score.cost(scores, cost)}"
        points.append(
            Point(kind, label, value, description, place, y(share.value), y(share.low), y(share.high), label_y)
        )
    unit = "$" if scores.in_dollars else ""
    return Plot(
        points,
        [Tick(x(each), f"{unit}{each:,.10g}") for each in across],
        [Tick(y(each / 100), f"{each:g}%") for each in up],
        f"{'Cost' if scores.in_dollars else 'Calls'} per {score.PER_ROWS:,} rows",
        max(len(scores.seats) - _MOST_SEATS, 0),
    )


def _steps(low: float, high: float) -> list[float]:
    """About six round numbers, evenly apart, that take in both ends."""
    power = 10.0 ** math.floor(math.log10((high - low) / 7))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= (high - low) / 7)
    return [step * number for number in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]


def _spread(places: list[float]) -> list[float]:
    """Heights in falling order, moved apart only as far as their labels need."""
    moved = list(places)
    for index in range(1, len(moved)):
        moved[index] = max(moved[index], moved[index - 1] + _LABEL_GAP)
    return [min(place, BOTTOM - _LABEL_GAP * below) for below, place in enumerate(reversed(moved))][::-1]
