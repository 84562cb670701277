"""The parts of a report that tell what happened around the answers: rounds, turns, evidence, checks, the decision."""

from ask.records.addendum import Decision
from ask.records.quote import Quote
from ask.records.synthesis import Synthesis
from ask.records.user_questions import UserQuestions
from ask.views import document as d
from ask.views import phrases
from ask.views.terminal import clipped

_AUTHORS = {"person": "The person", "agent": "An agent"}
_CONFIRMED = {"terminal": "confirmed on a terminal", "flag": "given with --yes", "board": "given on the board"}
_OUTPUT_LINES = 12


def rounds(synthesis: Synthesis) -> d.Blocks:
    """Each seat's vote in each round, and the positions that are not shown above."""
    if len(synthesis.rounds) < 2:
        return
    yield d.Heading("Round by round")
    rows: list[list[d.Span | str]] = [[d.strong(seat.seat)] for seat in synthesis.seats]
    for result in synthesis.rounds:
        for row, seat in zip(rows, result.seats, strict=True):
            how = phrases.first_answer(seat) if synthesis.joins_late(seat) else seat.stance
            vote, stance = seat.vote or "no vote", f" ({how})" if how else ""
            lost = f"{vote} (carried)" if seat.carried_from else phrases.outcome(seat)
            row.append(vote + stance if seat.counted else d.Span(lost, "warn"))
    yield d.Table(["seat", "blind", *(f"round {result.round}" for result in synthesis.rounds[1:])], rows)
    for result in synthesis.rounds:
        if result.focus:
            yield d.Paragraph([f"Round {result.round} was asked to settle: ", *d.quoted(result.focus)])
    for result in synthesis.rounds:
        if result.seats != synthesis.seats:
            yield d.Heading("The blind round" if result.round == 1 else f"Round {result.round}", 3)
            yield d.Paragraph(phrases.vote(synthesis, result))
            yield from map(phrases.position_or_absence, result.seats)


def thread(synthesis: Synthesis, title: str) -> d.Blocks:
    if synthesis.thread:
        yield d.Heading(title)
    yield from map(phrases.position_or_absence, synthesis.thread)


def _questions(hearing: UserQuestions) -> list[d.Item]:
    items = []
    for asked in hearing.questions:
        answer: list[d.Line] = []
        if asked.answer and asked.by:
            answer.append([f"{_AUTHORS[asked.by]}: ", *d.quoted(asked.answer)])
        elif not hearing.open:
            answer.append([d.Span("Unanswered.", "warn")])
        askers = d.faint(f" ({', '.join(asked.seats)})")
        items.append(d.Item([d.strong(asked.id), " ", *d.words(asked.text), askers], answer))
    return items + [d.Item([f"{_AUTHORS[note.by]} noted: ", *d.quoted(note.text)]) for note in hearing.notes]


def hearing(held: UserQuestions) -> d.Document:
    until = f", open until {held.closes_at.astimezone():%H:%M:%S}" if held.open else ""
    return d.section(f"Asked before round {held.round}{until}", _questions(held), 2)


def hearings(synthesis: Synthesis) -> d.Blocks:
    return (block for held in synthesis.hearings for block in hearing(held))


def evidence(synthesis: Synthesis) -> d.Blocks:
    if not (synthesis.research or synthesis.evidence_files):
        return
    yield d.Heading("Evidence")
    yield d.Paragraph([d.faint("Every seat got the same. It is as reported: no address or excerpt was verified.")])
    yield from d.section("Given by you", [d.Item([path]) for path in synthesis.evidence_files])
    for found in synthesis.research:
        yield d.Heading(f"Reported by {found.researcher} before round {found.round}", 3)
        yield d.Paragraph(["It was asked about ", *(s for q in found.queries for s in (*d.quoted(q), d.Span(" ")))])
        if found.problem or not found.sources:
            yield d.Paragraph([d.Span(found.problem or "It found nothing.", "warn")])
        items = [
            d.Item(
                [d.Span(source.address or "no address", "code"), " ", *d.words(source.title or "")],
                [clipped(d.quoted(source.excerpt), 70, 4)] if source.excerpt else [],
            )
            for source in found.sources
        ]
        if items:
            yield d.Items(items)


def slices(synthesis: Synthesis) -> d.Blocks:
    if not synthesis.slices and not synthesis.finding:
        return
    yield d.Heading("Next steps")
    chosen = synthesis.next_slice
    if isinstance(chosen, Quote):
        yield d.Quotation(["The reader would start with this slice, from ", d.strong(chosen.seat), ":"], chosen.quote)
    else:
        yield d.Paragraph(["No slice has been chosen to do first. That is for you to decide."])
    if synthesis.slices:
        yield d.Items([d.Item(phrases.cited(quote)) for quote in synthesis.slices if quote != chosen])


def checks(synthesis: Synthesis) -> d.Blocks:
    if synthesis.checks:
        yield d.Heading("Checks")
    for check in synthesis.checks:
        yield d.Paragraph(phrases.check(check))
        yield from output(check.output, cut=check.output_cut)


def output(text: str, *, cut: bool = False) -> d.Blocks:
    """The end of what a command printed."""
    if lines := text.rstrip().splitlines():
        mark = "…\n" if cut or len(lines) > _OUTPUT_LINES else ""
        yield d.Verbatim(mark + "\n".join(lines[-_OUTPUT_LINES:]))


def decisions(synthesis: Synthesis) -> d.Blocks:
    if synthesis.decisions:
        yield d.Heading("The person's decision")
    for made in reversed(synthesis.decisions):
        yield from decision(made, "" if made is synthesis.decisions[-1] else "Earlier: ")


def decision(made: Decision, lead: str = "") -> d.Blocks:
    """A reason of several lines is set below it, as it was typed."""
    how = d.faint(f" ({phrases.moment(made.at)}, {_CONFIRMED[made.confirmed]})")
    if made.reason and "\n" in made.reason:
        yield d.Quotation([lead, *phrases.choice(made), how, " Reason:"], made.reason, typed=True)
    else:
        yield d.Paragraph([lead, *phrases.decision(made), how])


def background(synthesis: Synthesis) -> d.Document:
    return [d.Quotation([f"{title}:"], text, typed=True) for title, text in synthesis.background.items()]
