"""What remains of a subscription, as its program last reported."""

from datetime import datetime

from ask.records.base import Record


class QuotaWindow(Record):
    name: str  # such as "5 hours"
    used: float | None = None  # from 0 to 1
    resets_at: datetime | None = None


class Quota(Record):
    windows: list[QuotaWindow] = []
    read_at: datetime
