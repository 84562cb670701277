"""A batch before its first call, and after its last."""

from ask.records.batch import BatchResult
from ask.views import document as d
from ask.views.preview import preview as one_preview
from ask.views.workflow_view import WorkflowView

_MEANINGS = {
    "PASS": "every seat counted",
    "DEGRADED": "a seat or the reading is missing",
    "NEEDS_ATTENTION": "below quorum, stopped or damaged",
    "BLOCKED": "refused before any call",
    "RUNNING": "being executed by another process",
    "READY": "not started",
    "BAD_INPUT": "unusable; each row says why",
}


def preview(batch: BatchResult, name: str, expected: str | None) -> d.Document:
    """The first brief that is left stands for the rest. The calls and the cost are those of all."""
    plan = batch.preview
    assert plan.left
    left = plan.briefs - plan.done - plan.unusable
    aside = [f"{count:,} {what}" for count, what in [(plan.done, "done"), (plan.unusable, "unusable")] if count]
    rows: list[tuple[str, d.Line]] = [
        (
            "Briefs",
            [", ".join([f"{left:,} to ask", *aside]), d.faint(" (the first is shown; calls and cost are for all)")],
        ),
        ("At once", [", ".join(f"{d.plural(count, 'call')} to {who}" for who, count in plan.parallel.items())]),
    ]
    for problem in plan.problems:
        rows.append(("Unusable", [d.Span("! ", "warn"), problem]))
    if expected:
        rows.append(("Not sent", [f"{expected}, which has the expected answers"]))
    if plan.unknown_columns:
        rows.append(("Also sent", [f"{d.listed(plan.unknown_columns)}, though no field of a brief"]))
    if batch.calls:
        rows.append(("So far", [spent(batch), d.faint(" (caps count this too)")]))
    return one_preview(plan.left.model_copy(update={"workflow": "batch"}), name, WorkflowView(), rows)


def summary(batch: BatchResult) -> d.Document:
    rows: list[tuple[str, d.Line]] = [
        (status, [d.strong(f"{batch.counts[status]:,}"), " ", d.faint(f"({meaning})")])
        for status, meaning in _MEANINGS.items()
        if status in batch.counts
    ]
    return [
        d.Title(batch.status, batch.detail),
        d.Rows([*rows, ("Spent", [spent(batch)]), *(("Note", d.words(note)) for note in batch.notes)]),
        d.Verbatim(f"Results: {batch.results}" + (f"\nScore:   {batch.score_page}" if batch.score_page else "")),
    ]


def spent(batch: BatchResult) -> str:
    costs = [cost(batch.cost_usd, batch.assumed_usd)] if batch.cost_usd else []
    costs += [f"cost unknown for {d.listed(batch.unpriced)}"] if batch.unpriced else []
    return ", ".join([d.plural(batch.calls, "call"), *costs])


def cost(usd: float, assumed_usd: float) -> str:
    return (
        f"{d.dollars(max(usd - assumed_usd, 0))} known and at most {d.dollars(usd)}" if assumed_usd else d.dollars(usd)
    )
