"""What past runs say of each seat. Every figure comes with the number of runs behind it."""

from ask.records.base import Record


class Share(Record):
    times: int
    runs: int


class Median(Record):
    median: float | None  # None: no run has this figure
    runs: int


class SeatStats(Record):
    seat: str
    model: str | None  # as it was asked for; a seat that has had two models has two rows
    billing: str
    counted: Share  # of the runs in which it was called
    seconds: Median  # to an answer that counted
    cost_usd: Median
    dissented: Share  # of the runs in which it voted and an option had a majority
    sided_with: Share  # of the runs in which it voted and the person chose an option


class Bloc(Record):
    """Seats of which no two have ever voted differently."""

    seats: list[str]
    runs: int  # the fewest in which any two of them both voted


class Stats(Record):
    ok: bool = True
    runs: int
    unreadable: int
    seats: list[SeatStats]
    vote_together: list[Bloc]
