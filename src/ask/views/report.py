"""The report. It is useful with no reading at all, and whatever a reader wrote is marked as that reader's."""

from collections.abc import Iterator

from ask.panel.answer import RISKS
from ask.records.result import Result
from ask.records.synthesis import Claim, Quote, ReaderResult, Remark, Synthesis
from ask.views import document as d
from ask.views import history, others, phrases
from ask.views.first_screen import first_screen
from ask.views.preview import preview
from ask.views.spending import spending

Blocks = Iterator[d.Block]


def report(synthesis: Synthesis, run_id: str, width: int = 80) -> d.Document:
    panel = [positions, _readings, _claims, history.checks, history.rounds, _risks, _questions, slices]
    own = panel if synthesis.workflow == "roundtable" else [others.sections, history.checks]
    parts = (_missing, *own, history.thread, history.hearings, history.evidence, history.decisions, unproven)
    return [
        *first_screen(synthesis, width),
        *(block for part in parts for block in part(synthesis)),
        *_record(synthesis, run_id),
    ]


def of_result(result: Result, width: int) -> d.Document:
    """The report, the preview of a run that has not begun, or why it was refused."""
    if result.synthesis:
        blocks = report(result.synthesis, result.run_id, width)
        title = blocks[0]
        return [d.Title(result.status, title.text), *blocks[1:]] if isinstance(title, d.Title) else blocks
    if result.preview:
        return preview(result.preview, result.run_id)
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


def positions(synthesis: Synthesis) -> Blocks:
    if not synthesis.counted:
        return
    yield d.Heading("Positions, in the seats' own words")
    if synthesis.final_agreement == "unknown":
        yield from map(phrases.position, synthesis.standing)
        return
    for name, text, seats in phrases.camps(synthesis):
        yield d.Heading(f"{name}{': ' if text else ''}{text} ({d.plural(len(seats), 'seat')})", 3)
        yield from (phrases.position(seat, with_vote=False) for seat in seats)


def _readings(synthesis: Synthesis) -> Blocks:
    for reader in synthesis.readers:
        yield from _reading(synthesis, reader)
    if synthesis.reader_disagreements:
        yield d.Heading("Where the readers differ")
        yield d.Items([d.Item(d.words(difference)) for difference in synthesis.reader_disagreements])


def _reading(synthesis: Synthesis, reader: ReaderResult) -> Blocks:
    if reader.reader is None:
        yield d.Heading(f"No reading from {reader.node_id}")
        yield d.Paragraph([*d.words(reader.detail), ". No answer is lost, and reading again costs only that step."])
        return
    yield d.Heading(f"As read by {reader.reader}")
    if reader.detail:
        yield d.Paragraph([d.faint(f"It read in place of {reader.detail}.")])
    if given := reader.recommendation:
        yield d.Quotation([*phrases.advice(synthesis, given), ":"], given.text)
        yield from d.section("It rests that on", [_quote(quote) for quote in given.because])
    yield from d.section(
        "Its camps", [d.Item([d.strong(", ".join(c.seats)), ": ", *d.quoted(c.stance)]) for c in reader.camps]
    )
    for title, remarks in (("kill criteria", synthesis.kill_criteria), ("open questions", synthesis.open_questions)):
        yield from d.section(
            f"Its {title}", [d.Item(d.words(each.text)) for each in remarks if each.reader == reader.reader]
        )


def claims_by_kind(synthesis: Synthesis) -> dict[str, list[Claim]]:
    common, lone = ({quote.claim for quote in quotes} for quotes in (synthesis.common_ground, synthesis.lone_findings))
    kinds: dict[str, list[Claim]] = {"Contested": [], "Lone findings": [], "Common ground": [], "Other claims": []}
    for claim in synthesis.final_claims:
        unopposed = "Common ground" if claim.id in common else "Lone findings" if claim.id in lone else "Other claims"
        kinds["Contested" if claim.against else unopposed].append(claim)
    return kinds


def _claims(synthesis: Synthesis) -> Blocks:
    if synthesis.final_claims:
        yield d.Heading("Claims")
        yield d.Paragraph(
            [d.faint("A reader worded each claim, and the quotes are the seats'. Silence is not dissent.")]
        )
    for kind, claims in claims_by_kind(synthesis).items():
        yield from d.section(kind, [_claim(claim) for claim in claims])


def _claim(claim: Claim) -> d.Item:
    marks = f" ({claim.id}, as read by {claim.reader}{', load-bearing' if claim.load_bearing else ''})"
    children: list[d.Line] = [[d.Span("against ", "warn"), *_quote(quote).line] for quote in claim.quotes_against]
    children += [["for ", *_quote(quote).line] for quote in claim.quotes_for]
    children += [[d.faint(f"silent: {', '.join(claim.silent)}")]] if claim.silent else []
    checked = d.Span(f" Checked: {claim.checked}.", "good" if claim.checked == "held" else "bad")
    return d.Item([*d.words(claim.text), d.faint(marks), checked if claim.checked else ""], children)


def _risks(synthesis: Synthesis) -> Blocks:
    if not any(reader.reader for reader in synthesis.readers):
        yield from d.section("Risks", [_quote(quote) for quote in synthesis.risks], 2)
    elif synthesis.not_weighed:
        passed = {quote.statement for quote in synthesis.not_weighed if quote.section == RISKS}
        risks = [_quote(quote) for quote in synthesis.risks if quote.statement in passed]
        yield d.Heading("Not weighed")
        count = d.plural(len(synthesis.not_weighed), "statement")
        yield d.Paragraph([f"The reading passed over {count}", ". These are the risks among them:" if risks else "."])
        yield from [d.Items(risks)] if risks else []


def _questions(synthesis: Synthesis) -> Blocks:
    yield from d.section("Questions for you", [_quote(quote) for quote in synthesis.questions], 2)


def slices(synthesis: Synthesis) -> Blocks:
    if not synthesis.slices and not synthesis.finding:
        return
    yield d.Heading("Next steps")
    chosen = synthesis.next_slice
    if isinstance(chosen, Quote):
        yield d.Quotation(["The reader would start with this slice, from ", d.strong(chosen.seat), ":"], chosen.quote)
    else:
        yield d.Paragraph(["No slice has been chosen to do first. That is for you to decide."])
    if synthesis.slices:
        yield d.Items([_quote(quote) for quote in synthesis.slices if quote != chosen])


def unproven(synthesis: Synthesis) -> Blocks:
    if synthesis.build or synthesis.experiment:
        return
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


def _record(synthesis: Synthesis, run_id: str) -> Blocks:
    yield d.Heading("The record")
    given = {} if synthesis.experiment else {"Question": synthesis.question, "Goal": synthesis.goal}
    rows: list[tuple[str, d.Line]] = [(label, d.words(text[:2000])) for label, text in given.items() if text]
    rows += [("Status", [f"{synthesis.status}: {synthesis.headline}"])]
    rows += [*phrases.votes(synthesis), ("Voices", [phrases.voices(synthesis)])] if synthesis.finding else []
    rows += [("Note", d.words(note)) for note in synthesis.notices]
    rows += [("Stopped", d.words(synthesis.stopped))] if synthesis.stopped else []
    rows += [("Parent", [d.Span(synthesis.parent, "code")])] if synthesis.parent else []
    yield d.Rows([*rows, ("Run", [d.Span(run_id, "code")])])
    yield from spending(synthesis.spending)


def _quote(quote: Quote) -> d.Item:
    return d.Item(phrases.cited(quote))
