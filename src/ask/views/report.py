"""The report. It is useful with no reading at all, and whatever a reader wrote is marked as that reader's."""

from dataclasses import replace

from ask.records.result import Result
from ask.records.synthesis import Remark, Synthesis
from ask.records.thread import Thread
from ask.views import document as d
from ask.views import history, phrases
from ask.views import thread as threads
from ask.views.preview import preview
from ask.views.spending import spending
from ask.views.workflow_view import Rows, WorkflowView

WIDTH = 80  # at which the short report is cut where there is no terminal, so that every form has the same words
EDITED = "EDITED"


def report(synthesis: Synthesis, run_id: str, view: WorkflowView) -> d.Document:
    return [*view.short_report(synthesis, WIDTH), *details(synthesis, run_id, view)]


def details(synthesis: Synthesis, run_id: str, view: WorkflowView, thread: Thread | None = None) -> d.Document:
    """All that follows the short report in the whole one."""
    given = history.background(synthesis)
    return [
        *_missing(synthesis),
        *view.sections(synthesis),
        *history.thread(synthesis, view.thread_title),
        *history.hearings(synthesis),
        *history.evidence(synthesis),
        *history.decisions(synthesis),
        *(unproven(synthesis) if view.is_advice else ()),
        *([d.Heading("What the seats were told"), *given] if given else []),
        *_whole_answers(synthesis),
        *threads.story(thread),
        *_record(synthesis, run_id, view),
    ]


def with_status(result: Result, status: str, headline: str | None = None) -> Result:
    """The result as it is shown, where the stored status would mislead."""
    update = {"status": status} | ({"headline": headline} if headline else {})
    synthesis = result.synthesis and result.synthesis.model_copy(update=update)
    return result.model_copy(update={"status": status, "synthesis": synthesis})


def as_edited(result: Result) -> Result:
    """A run whose files have changed claims neither a status nor an audit."""
    return with_status(result, EDITED, "its files have changed since they were written")


def short(result: Result, width: int, view: WorkflowView) -> d.Document:
    """The short report, the preview of a run that has not begun, or why it was refused."""
    if result.preview and not result.synthesis:
        return preview(result.preview, result.run_id, view)
    notice = threads.notice(result.thread)
    if not result.synthesis:
        return [*notice, d.Title(result.status, "no model was called"), d.Paragraph(d.words(result.detail))]
    title, *blocks = view.short_report(result.synthesis, width)
    # A run that is still going has the synthesis of one that stopped there.
    if isinstance(title, d.Title) and title.status == result.synthesis.status:
        title = d.Title(result.status, title.text)
    return [*notice, title, *threads.decided_elsewhere(result.thread, width), *blocks]


def with_entries(short: d.Document, synthesis: Synthesis, view: WorkflowView) -> d.Document:
    """A terminal has a row for each answer. A page or a record has room for their headings, lists and tables."""
    drawn: d.Document = []
    for block in short:
        if isinstance(block, d.Rows) and any(label == view.answers_label for label, _ in block.rows):
            drawn.append(replace(block, rows=[row for row in block.rows if row[0] != view.answers_label]))
            drawn += view.entries(synthesis)
        else:
            drawn.append(block)
    return drawn


def whole(result: Result, width: int, view: WorkflowView) -> d.Document:
    if result.preview and not result.synthesis:
        return preview(result.preview, result.run_id, view, full=True)
    rest = details(result.synthesis, result.run_id, view, result.thread) if result.synthesis else []
    return [*short(result, width, view), *rest]


def _missing(synthesis: Synthesis) -> d.Blocks:
    if synthesis.absent:
        yield d.Heading("Seats that did not count")
    for seat in synthesis.absent:
        line: d.Line = [d.strong(seat.seat), f" ({phrases.outcome(seat)}): ", *d.words(seat.detail)]
        if arrived := seat.uncounted_text or (not seat.carried_from and seat.position):
            is_on_file = not synthesis.no_transcript
            kept = f" Not counted, from {seat.node_id}/response.raw.md:" if is_on_file else " Not counted:"
            shown = arrived[:600] + "…" if is_on_file and len(arrived) >= 600 else arrived
            yield d.Quotation([*line, ".", d.faint(kept)], shown)
        else:
            yield d.Paragraph(line)


def _whole_answers(synthesis: Synthesis) -> d.Blocks:
    """Only a run that keeps no transcript has these, since its files cannot be opened later."""
    seats = {seat.node_id: seat for seat in synthesis.all_seats if seat.whole_text}
    if seats:
        yield d.Heading("Each answer in full")
    for seat in sorted(seats.values(), key=lambda seat: seat.round):
        yield d.Quotation([d.strong(seat.seat), d.faint(f" (round {seat.round})")], seat.whole_text or "")


def unproven(synthesis: Synthesis) -> d.Blocks:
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


def outcome(synthesis: Synthesis, view: WorkflowView) -> Rows:
    """The status, the result and the notes on it, with nothing cut."""
    return [
        ("Status", [f"{synthesis.status}: {synthesis.headline}"]),
        *view.result(synthesis),
        *([("Voices", [phrases.voices(synthesis)])] if synthesis.finding else []),
        *(("Note", d.words(note)) for note in synthesis.notices),
    ]


def _record(synthesis: Synthesis, run_id: str, view: WorkflowView) -> d.Blocks:
    yield d.Heading("The record")
    given = {"Question": synthesis.question, "Goal": synthesis.goal} if view.repeats_question else {}
    rows: list[tuple[str, d.Line]] = [(label, d.words(text[:2000])) for label, text in given.items() if text]
    rows += outcome(synthesis, view)
    rows += [("Stopped", d.words(synthesis.stopped))] if synthesis.stopped else []
    rows += [("Parent", [d.Span(synthesis.parent, "code")])] if synthesis.parent else []
    yield d.Rows([*rows, ("Run", [d.Span(run_id, "code")])])
    yield from spending(synthesis.spending)
