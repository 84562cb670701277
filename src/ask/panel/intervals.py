"""How far a count of right answers can be trusted: 95% intervals for a share, and for the gap between two."""

from math import sqrt
from statistics import NormalDist
from typing import NamedTuple


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def share(times: int, rows: int) -> Estimate:
    """Wilson's score interval, which holds near 100% and for few rows. There must be a row."""
    z = _z(1)
    middle = (times + z * z / 2) / (rows + z * z)
    reach = z * sqrt(times * (rows - times) / rows + z * z / 4) / (rows + z * z)
    return Estimate(times / rows, max(middle - reach, 0), min(middle + reach, 1))


def gap(ahead: int, behind: int, rows: int, rivals: int = 1) -> Estimate:
    """One accuracy less another on the same rows, from those in which only the first, or only the second, is right.

    It is Bonett and Price's interval. The best of several `rivals` looks better than it is, so the interval is widened
    until it holds for all of them at once.
    """
    gained, lost = (ahead + 1) / (rows + 2), (behind + 1) / (rows + 2)
    reach = _z(rivals) * sqrt((gained + lost - (gained - lost) ** 2) / (rows + 2))
    return Estimate((ahead - behind) / max(rows, 1), max(gained - lost - reach, -1), min(gained - lost + reach, 1))


def _z(intervals: int) -> float:
    return NormalDist().inv_cdf(1 - 0.025 / intervals)
