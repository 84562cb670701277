"""The smaller pages: an audit, the list of runs, a run's calls, and its nodes."""

from ask.records.call import Usage
from ask.records.result import Audit, CallRow, Listing, NodeDetail, SeatHealth
from ask.records.thread import Thread
from ask.views import document as d
from ask.views import quota
from ask.views import thread as threads
from ask.views.spending import number, seconds
from ask.views.terminal import WIDEST, clipped
from ask.views.wrapping import wrapped

_PROBLEMS_SHOWN = 20
_LABEL_WIDTH = 12
_RECEIPT_ROWS = {
    "Seat": "handler",
    "Outcome": "outcome",
    "Asked for": "requested_model",
    "Served": "served_model",
    "Effort": "selected_reasoning",
    "Delivery": "delivery",
}


def audit(found: Audit) -> d.Document:
    rows: list[tuple[str, d.Line]] = []
    for check in found.checks:
        verdict = "FAIL" if not check.compliant else "holds" if check.checked else "unknown"
        name = d.Span(check.rule, "bad") if verdict == "FAIL" else d.strong(check.rule)
        rows.append((verdict, [name, d.faint(f": {check.source if check.checked else check.detail}")]))
        rows += [("", [problem]) for problem in check.problems[:_PROBLEMS_SHOWN]]
        if more := len(check.problems[_PROBLEMS_SHOWN:]):
            rows.append(("", [f"and {more} more, which --json lists"]))
    unchecked = sum(not check.checked for check in found.checks)
    if found.compliant:
        rest = f"; {unchecked} could not be checked" if unchecked else ""
        title = d.Title("PASS", f"{len(found.checks) - unchecked} rules hold{rest}")
    else:
        title = d.Title("FAIL", f"the run breaks {d.listed(found.violations)}")
    return [
        title,
        d.Rows(rows, repeats=True),
        d.Verbatim(f"Run:  {found.run_dir}" + (f"\nSeal: {found.seal}" if found.seal else "")),
    ]


def runs(entries: list[tuple[Listing, Thread]], width: int) -> d.Document:
    """A line for each thread, and below it the steps, the latest result and the decision."""
    ids = max(len(row.run_id) for row, _ in entries)
    states = max(len(threads.label(thread.latest)) for _, thread in entries)
    width, lines = min(width, WIDEST), []
    for row, thread in entries:
        title = clipped([f"({row.ruling}) " if row.ruling else "", row.title], max(width - ids - states - 4, 24), 1)
        lines.append(f"{row.run_id:<{ids}}  {threads.label(thread.latest):<{states}}  {d.plain(title)}")
        lines += _below("Steps", [threads.names(thread)] if thread.steps[1:] else [], width)
        lines += _below("Result", [threads.result(thread)], width)
        lines += _below("Decision", threads.choice(thread), width)
    return [d.Verbatim("\n".join(lines))]


def _below(label: str, line: d.Line, width: int) -> list[str]:
    rows = wrapped(line, max(width - _LABEL_WIDTH, 24)) if d.spans(line) else ()
    return [f"  {'' if number else label}".ljust(_LABEL_WIDTH) + d.plain(row) for number, row in enumerate(rows)]


def calls(rows: list[CallRow]) -> d.Document:
    if not rows:
        return [d.Paragraph(["No call has been made."])]
    table: list[list[d.Span | str]] = []
    for row in rows:
        attempt, usage = row.attempt, row.attempt.usage or Usage()
        cost = "not billed" if attempt.unbilled else "unknown" if attempt.billing == "metered" else attempt.billing
        job = row.role or ("answer" if row.task == "say" else row.task)
        table.append(
            [
                attempt.seat,
                "repair" if attempt.purpose == "repair" else job,
                row.outcome.replace("_", " "),
                *map(number, (usage.input_tokens, usage.output_tokens)),
                seconds(attempt.seconds),
                cost if attempt.cost_usd is None else d.dollars(attempt.cost_usd),
            ]
        )
    return [d.Table(["seat", "for", "ended", "tokens in", "out", "time", "cost"], table, 4)]


def failed(nodes: list[NodeDetail]) -> d.Document:
    items = [d.Item([d.strong(each.node_id), " ", _verdict(each)], [d.words(each.detail)]) for each in nodes]
    return [d.Items(items) if items else d.Paragraph(["Every node passed."])]


def node(found: NodeDetail) -> d.Document:
    receipt = found.receipt or {}
    rows: list[tuple[str, d.Line]] = [("Detail", d.words(found.detail))]
    rows += [(label, [str(receipt[key])]) for label, key in _RECEIPT_ROWS.items() if receipt.get(key)]
    rows += [("Warning", [warning]) for warning in receipt.get("warnings", [])]
    text = [d.Verbatim(found.text)] if found.text else []
    return [d.Title(found.verdict, found.node_id), d.Rows(rows), *text, d.Verbatim(f"Files: {found.folder}")]


def _verdict(found: NodeDetail) -> d.Span:
    return d.Span(found.verdict, d.status_style(found.verdict))


def health(rows: list[SeatHealth], roster: str | None) -> d.Document:
    def state(row: SeatHealth) -> d.Span:
        if row.answered is None:
            return d.Span("ready", "good") if row.ready else d.Span("not ready", "bad")
        return d.Span("answers", "good") if row.answered else d.Span("no answer", "bad")

    def billing(row: SeatHealth) -> str:
        return f"${row.price.input:g} / ${row.price.output:g}" if row.price else row.billing or ""

    remarks: dict[str, list[str]] = {}
    for row in rows:
        for remark in filter(None, [row.problem, row.detail, *row.warnings]):
            remarks.setdefault(remark, []).append(row.seat)
    page: d.Document = [
        d.Verbatim(f"Roster: {roster}" if roster else "No roster yet; `init` drafts one."),
        d.Table(["seat", "goes to", "billing", "state"], [[r.seat, r.destination, billing(r), state(r)] for r in rows]),
    ]
    if any(row.price for row in rows):
        page.append(d.Paragraph([d.faint("A price is for a million tokens read / written.")]))
    if left := quota.rows(rows):
        page.append(d.Rows(left))
    if items := [d.Item([d.strong(d.listed(seats)), ": ", *d.words(text)]) for text, seats in remarks.items()]:
        page.append(d.Items(items))
    return page
