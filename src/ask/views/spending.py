"""The table that ends a report: calls, tokens, time and cost for each seat, and where each price came from."""

from ask.records.synthesis import Spending
from ask.records.totals import total
from ask.views import document as d


def spending(rows: list[Spending]) -> d.Blocks:
    if not rows:
        return
    billed = [row for row in rows if row.billed_calls]
    tokens = (total(row.input_tokens for row in billed), total(row.output_tokens for row in billed))
    last: list[d.Span | str] = [d.strong("all"), str(sum(row.calls for row in rows))]
    last += [*(map(number, tokens) if billed else ["", ""]), "", _total_cost(billed)]
    yield d.Table(["seat", "calls", "tokens in", "tokens out", "time", "cost"], [*map(_row, rows), last], 5)

    sources: dict[str, list[str]] = {}
    for row in rows:
        for source in row.price_sources:
            sources.setdefault(source, []).append(row.seat)
    if sources:
        text = "; ".join(f"{source} ({', '.join(seats)})" for source, seats in sources.items())
        yield d.Paragraph([d.faint(f"Prices come from: {text}.")])


def number(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def seconds(took: float | None) -> str:
    return "unknown" if took is None else f"{took:.1f} s"


def _row(row: Spending) -> list[d.Span | str]:
    if not row.billed_calls:
        return [row.seat, str(row.calls), "", "", seconds(row.seconds), "not billed"]
    cost = d.dollars(row.cost_usd) if row.cost_usd is not None else "unknown"
    if row.billing != "metered" and not row.cost_usd:
        cost = row.billing
    return [row.seat, str(row.calls), number(row.input_tokens), number(row.output_tokens), seconds(row.seconds), cost]


def _total_cost(rows: list[Spending]) -> str:
    costs = [row.cost_usd for row in rows if row.billing == "metered" or row.cost_usd]
    known = sum(cost or 0 for cost in costs)
    if None not in costs:
        return d.dollars(known) if costs else ""
    return f"over {d.dollars(known)}" if known else "unknown"
