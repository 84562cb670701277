"""What remains of a subscription, as its program last reported."""

from pydantic import AwareDatetime

from ask.records.base import Record


class QuotaWindow(Record):
    name: str  # its length, such as "5 hours"
    model: str | None = None  # it counts only the models that have this in their names
    used: float | None = None  # from 0 to 1
    used_up: bool = False
    resets_at: AwareDatetime | None = None


class Quota(Record):
    windows: list[QuotaWindow] = []
    has_credits: bool = False  # calls go on when a window is used up, and are then paid for
    read_at: AwareDatetime
