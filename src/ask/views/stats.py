"""The page of `runs --stats`."""

from collections import Counter

from ask.records.stats import SeatStats, Share, Stats
from ask.views import document as d
from ask.views.spending import seconds

_KEY = (
    "Time and cost are medians, with their runs in brackets. Dissented: it voted against a majority. "
    "Sided with: you chose the option that it voted for."
)


def stats(found: Stats) -> d.Document:
    names = Counter(row.seat for row in found.seats)
    rows: list[list[d.Span | str]] = [
        [
            f"{row.seat} ({row.model or 'no model'})" if names[row.seat] > 1 else row.seat,
            _share(row.counted),
            f"{seconds(row.seconds.median)} ({row.seconds.runs:,})" if row.seconds.runs else "unknown",
            _cost(row),
            _share(row.dissented),
            _share(row.sided_with),
        ]
        for row in found.seats
    ]
    blocs = [
        d.Item([d.strong(d.listed(bloc.seats)), f", in {'at least ' if bloc.seats[2:] else 'all '}{bloc.runs:,} runs"])
        for bloc in found.vote_together
    ]
    skipped = f", less {found.unreadable:,} that cannot be read" if found.unreadable else ""
    return [
        d.Heading(f"Blind answers in {d.plural(found.runs, 'run')}{skipped}", 3),
        d.Table(["seat", "counted", "time", "cost", "dissented", "sided with"], rows, 5),
        d.Paragraph([d.faint(_KEY)]),
        *d.section("Always voted together", blocs),
    ]


def _share(share: Share) -> d.Span | str:
    return f"{share.times:,} of {share.runs:,}" if share.runs else d.faint("no runs")


def _cost(row: SeatStats) -> str:
    if row.cost_usd.median is None:
        return "unknown" if row.billing == "metered" else row.billing
    return f"{d.dollars(row.cost_usd.median)} ({row.cost_usd.runs:,})"
