"""What remains of each subscription, in words."""

from collections.abc import Sequence
from datetime import datetime

from ask.records.base import now
from ask.records.quota import Quota, QuotaWindow
from ask.records.result import SeatHealth, SeatPreview
from ask.views import document as d
from ask.views.phrases import moment

_UNITS = {"day": 86400, "hour": 3600, "minute": 60}


def rows(seats: Sequence[SeatPreview | SeatHealth]) -> list[tuple[str, d.Line]]:
    """The seats of one login share a row."""
    shared: dict[str, list[str]] = {}
    for seat in seats:
        if seat.billing == "subscription":
            shared.setdefault(remaining(seat.quota), []).append(seat.seat)
    return [("Quota", [f"{d.listed(names)}: {text}"]) for text, names in shared.items()]


def remaining(quota: Quota | None) -> str:
    if not quota:
        return "not reported"
    parts = [*map(_window, quota.windows), *(["paid credits after that"] if quota.has_credits else [])]
    return f"{'; '.join(parts)} (read {_age(quota.read_at)})"


def _window(window: QuotaWindow) -> str:
    left = "none" if window.used_up else "some" if window.used is None else f"{1 - window.used:.0%}"
    model = f" on {window.model}" if window.model else ""
    resets = f", resets {moment(window.resets_at)}" if window.resets_at else ""
    return f"{left} left for {window.name}{model}{resets}"


def _age(read_at: datetime) -> str:
    seconds = int((now() - read_at).total_seconds())
    ages = (f"{d.plural(seconds // size, unit)} ago" for unit, size in _UNITS.items() if seconds >= size)
    return next(ages, "just now")
