"""What a report says of a panel. It is useful with no reading, and whatever a reader wrote is marked as its own."""

from ask.panel.answer import RISKS
from ask.records.quote import Quote
from ask.records.result import Preview
from ask.records.synthesis import Claim, Point, ReaderResult, Synthesis
from ask.views import document as d
from ask.views import history, phrases
from ask.views.terminal import clipped
from ask.views.workflow_view import Rows, WorkflowView
from ask.workflows.roundtable.summary import summary


class RoundtableView(WorkflowView):
    thread_title = "The discussion"

    def short_report(self, synthesis: Synthesis, width: int) -> d.Document:
        return summary(synthesis, width, self.meaning(synthesis))

    def meaning(self, synthesis: Synthesis) -> str:
        if len(synthesis.seats) == 1:
            return "One model's opinion, which no other has checked."
        if not synthesis.finding:
            return "These are single opinions, not a panel's."
        reader = next((each.reader for each in synthesis.readers if each.reader), None)
        return "Advice, not proof." + (f" Unquoted points are {reader}'s summary." if reader else "")

    def result(self, synthesis: Synthesis) -> Rows:
        return phrases.votes(synthesis)

    def sections(self, synthesis: Synthesis) -> d.Blocks:
        parts = (_claims, _positions, _readings, history.checks, history.rounds, _risks, _questions, history.slices)
        return (block for part in parts for block in part(synthesis))

    def record_sections(self, synthesis: Synthesis) -> d.Blocks:
        return _positions(synthesis)

    def gist(self, synthesis: Synthesis) -> d.Line:
        if synthesis.final is None or synthesis.final_agreement == "unknown":
            return [synthesis.headline]
        return clipped(phrases.tally(synthesis), 100, 3)

    def preview_rows(self, preview: Preview) -> Rows:
        return [] if preview.options else [("Options", ["none, so there is no vote; name some with --option"])]


def _positions(synthesis: Synthesis) -> d.Blocks:
    if not synthesis.counted:
        return
    yield d.Heading("Positions, in the seats' own words")
    if synthesis.final_agreement == "unknown":
        yield from map(phrases.position, synthesis.standing)
        return
    for name, text, seats in phrases.camps(synthesis):
        yield d.Heading(f"{name}{': ' if text else ''}{text} ({d.plural(len(seats), 'seat')})", 3)
        yield from (phrases.position(seat, with_vote=False) for seat in seats)


def _readings(synthesis: Synthesis) -> d.Blocks:
    for reader in synthesis.readers:
        yield from _reading(synthesis, reader)
    if synthesis.reader_disagreements:
        yield d.Heading("Where the readers differ")
        yield d.Items([d.Item(d.words(difference)) for difference in synthesis.reader_disagreements])


def _reading(synthesis: Synthesis, reader: ReaderResult) -> d.Blocks:
    if reader.reader is None:
        yield d.Heading(f"No reading from {reader.node_id}")
        again = "" if synthesis.no_transcript else " No answer is lost, and reading again costs only that step."
        yield d.Paragraph([*d.words(reader.detail), f".{again}"])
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


def _claims(synthesis: Synthesis) -> d.Blocks:
    if synthesis.final_claims:
        yield d.Heading("Claims")
        yield d.Paragraph(
            [d.faint("A reader worded each claim, and the quotes are the seats'. Silence is not dissent.")]
        )
    for kind, claims in phrases.claims_by_kind(synthesis).items():
        yield from d.section(kind, [_claim(claim) for claim in claims])


def _claim(claim: Claim) -> d.Item:
    marks = f" ({claim.id}, as read by {claim.reader}{', load-bearing' if claim.load_bearing else ''})"
    children: list[d.Line] = [[d.Span("against ", "warn"), *phrases.cited(quote)] for quote in claim.quotes_against]
    children += [["for ", *phrases.cited(quote)] for quote in claim.quotes_for]
    children += [[d.faint(f"silent: {', '.join(claim.silent)}")]] if claim.silent else []
    checked = d.Span(f" Checked: {claim.checked}.", "good" if claim.checked == "held" else "bad")
    return d.Item([*d.words(claim.text), d.faint(marks), checked if claim.checked else ""], children)


def _risks(synthesis: Synthesis) -> d.Blocks:
    if synthesis.risk_groups or not any(reader.reader for reader in synthesis.readers):
        yield from d.section("Risks", _grouped(synthesis.risk_groups, synthesis.risks), 2)
    elif synthesis.not_weighed:
        passed = {quote.statement for quote in synthesis.not_weighed if quote.section == RISKS}
        risks = [_quote(quote) for quote in synthesis.risks if quote.statement in passed]
        yield d.Heading("Not weighed")
        count = d.plural(len(synthesis.not_weighed), "statement")
        yield d.Paragraph([f"The reading passed over {count}", ". These are the risks among them:" if risks else "."])
        if risks:
            yield d.Items(risks)


def _questions(synthesis: Synthesis) -> d.Blocks:
    yield from d.section("Questions for you", _grouped(synthesis.question_groups, synthesis.questions), 2)


def _grouped(points: list[Point], quotes: list[Quote]) -> list[d.Item]:
    """Each point once, with the seats that raised it. Then whatever the reader put in no group."""
    grouped = {quote.statement for point in points for quote in point.quotes}
    return [*map(_point, points), *(_quote(quote) for quote in quotes if quote.statement not in grouped)]


def _point(point: Point) -> d.Item:
    """A point that only one statement makes is left in that seat's own words."""
    if len(point.quotes) == 1:
        return _quote(point.quotes[0])
    line: d.Line = [
        d.strong(d.listed(point.seats)),
        ": ",
        *d.words(point.text),
        d.faint(f" (as read by {point.reader})"),
    ]
    return d.Item([*line, *(d.faint(f" {quote.statement}") for quote in point.quotes)])


def _quote(quote: Quote) -> d.Item:
    return d.Item(phrases.cited(quote))
