"""The report. It is useful with no reading at all, and whatever a reader wrote is marked as that reader's."""

from collections.abc import Iterator

from ask.records.result import Result
from ask.records.synthesis import Remark, Synthesis
from ask.views import document as d
from ask.views import history, phrases
from ask.views.first_screen import first_screen
from ask.views.preview import preview
from ask.views.spending import spending
from ask.views.workflow_view import WorkflowView

Blocks = Iterator[d.Block]


def report(synthesis: Synthesis, run_id: str, view: WorkflowView, width: int = 80) -> d.Document:
    thread = history.thread(synthesis, view.thread_title)
    around = (history.hearings, history.evidence, history.decisions, *([unproven] if view.is_advice else []))
    return [
        *first_screen(synthesis, width, view),
        *_missing(synthesis),
        *view.sections(synthesis),
        *thread,
        *(block for part in around for block in part(synthesis)),
        *_record(synthesis, run_id, view),
    ]


def of_result(result: Result, width: int, view: WorkflowView) -> d.Document:
    """The report, the preview of a run that has not begun, or why it was refused."""
    if result.synthesis:
        blocks = report(result.synthesis, result.run_id, view, width)
        title = blocks[0]
        return [d.Title(result.status, title.text), *blocks[1:]] if isinstance(title, d.Title) else blocks
    if result.preview:
        return preview(result.preview, result.run_id, view)
    return [d.Title(result.status, "no model was called"), d.Paragraph(d.words(result.detail))]


def _missing(synthesis: Synthesis) -> Blocks:
    if synthesis.absent:
        yield d.Heading("Seats that did not count")
    for seat in synthesis.absent:
        line: d.Line = [d.strong(seat.seat), f" ({phrases.outcome(seat)}): ", *d.words(seat.detail)]
        if arrived := seat.uncounted_text or (not seat.carried_from and seat.position):
            kept = f" Not counted, from {seat.node_id}/response.raw.md:"
            yield d.Quotation([*line, ".", d.faint(kept)], arrived if len(arrived) < 600 else arrived[:600] + "…")
        else:
            yield d.Paragraph(line)


def unproven(synthesis: Synthesis) -> Blocks:
    bearing = [claim.id for claim in synthesis.final_claims if claim.load_bearing and not claim.checked]
    checked = f"only {d.listed(synthesis.checked_claims)}" if synthesis.checked_claims else "none"
    lines: list[d.Line] = [[f"All of this is advice. Of its claims, {checked} met a recorded check."]]
    lines += [[f"The decision turns on {d.listed(bearing)}."]] if bearing else []
    lines += [_proof(synthesis.proof)] if synthesis.proof else []
    if unsure := [seat.seat for seat in synthesis.counted if seat.delivery == "unconfirmed"]:
        lines.append([f"That the whole packet reached {d.listed(unsure)} is unconfirmed."])
    lines += [[d.strong(seat.seat), f": {warning}"] for seat in synthesis.seats for warning in seat.warnings]
    yield from d.section("What is unproven", [d.Item(line) for line in lines], 2)


def _proof(proof: Remark) -> d.Line:
    return [f"The proof that {proof.reader} proposes, which nobody has run: ", *d.quoted(proof.text)]


def _record(synthesis: Synthesis, run_id: str, view: WorkflowView) -> Blocks:
    yield d.Heading("The record")
    given = {"Question": synthesis.question, "Goal": synthesis.goal} if view.repeats_question else {}
    rows: list[tuple[str, d.Line]] = [(label, d.words(text[:2000])) for label, text in given.items() if text]
    rows += [("Status", [f"{synthesis.status}: {synthesis.headline}"])]
    rows += [*phrases.votes(synthesis), ("Voices", [phrases.voices(synthesis)])] if synthesis.finding else []
    rows += [("Note", d.words(note)) for note in synthesis.notices]
    rows += [("Stopped", d.words(synthesis.stopped))] if synthesis.stopped else []
    rows += [("Parent", [d.Span(synthesis.parent, "code")])] if synthesis.parent else []
    yield d.Rows([*rows, ("Run", [d.Span(run_id, "code")])])
    yield from spending(synthesis.spending)
