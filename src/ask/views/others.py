"""What a report says of the workflows that are not a panel."""

from collections.abc import Iterator
from itertools import chain

from ask.records.scorecard import BEST_SCORE, Candidate
from ask.records.synthesis import Synthesis
from ask.views import build, experiment, phrases
from ask.views import document as d

MEANING = {
    "one-shot": "Separate answers. Nothing compares or combines them.",
    "compete": "One judge's opinion of the entries. Nothing was run to test them.",
    "chain": "Each seat saw those before it, so these are not separate opinions.",
    "critique": "One critic's opinion of one proposal. The decision is yours.",
    "build": "Code decided this. Nothing is merged: read the change first.",
    "experiment": "The status says only whether it ran properly. See the ruling.",
}


def verdict(synthesis: Synthesis) -> list[tuple[str, d.Line]]:
    if synthesis.build:
        return build.verdict(synthesis.build)
    if synthesis.experiment:
        return experiment.verdict(synthesis.experiment)
    if (card := synthesis.scorecard) and card.judge:
        own = ", which also competed" if card.judge_competed else ""
        return [
            ("Winner", [d.strong(card.winner_handler or "None")]),
            ("Judge", [f"{card.judge}{own}: ", *d.quoted(card.reason or "")]),
        ]
    if synthesis.workflow == "critique" and synthesis.verdict:
        said = d.Span(synthesis.verdict.upper(), "good" if synthesis.verdict == "pass" else "bad")
        return [("Verdict", [said, f", says {synthesis.seats[1].seat}, which has not seen the last reply."])]
    return []


def entries(synthesis: Synthesis) -> list[d.Line]:
    """A line for each answer: the best first, or in a chain the last."""
    totals = {each.handler: _total(each) for each in synthesis.scorecard.candidates} if synthesis.scorecard else {}
    seats = [seat for seat in synthesis.thread[::-1] or synthesis.seats if seat.counted and seat.position]
    return [
        [d.strong(seat.seat), f" ({mark})" if mark else "", ": ", *d.quoted((seat.position or "")[:2000])]
        for seat in sorted(seats, key=lambda seat: seat.seat != synthesis.verdict)
        for mark in [totals.get(seat.seat) or seat.role]
    ]


def _total(candidate: Candidate) -> str:
    scores = [each.score for each in candidate.scores]
    return f"{sum(scores)} of {BEST_SCORE * len(scores)}" if scores else ""


def sections(synthesis: Synthesis) -> Iterator[d.Block]:
    if synthesis.build:
        return build.sections(synthesis.build)
    if synthesis.experiment:
        return experiment.sections(synthesis.experiment)
    return chain(_scorecard(synthesis), _answers(synthesis))


def _scorecard(synthesis: Synthesis) -> Iterator[d.Block]:
    if not ((card := synthesis.scorecard) and any(each.scores or each.reviews for each in card.candidates)):
        return
    yield d.Heading("Scorecard")
    if card.reason:
        yield d.Quotation([f"{card.judge} names ", d.strong(card.winner_handler or "no winner"), ":"], card.reason)
    for criterion in card.criteria:
        items = [
            d.Item(
                [d.strong(each.handler), f" {s.score} of {BEST_SCORE}: ", *d.quoted(s.reason), d.faint(f" ({s.by})")]
            )
            for each in card.candidates
            for s in (*each.scores, *each.reviews)
            if s.criterion == criterion
        ]
        yield from d.section(criterion, items)


def _answers(synthesis: Synthesis) -> Iterator[d.Block]:
    if synthesis.counted and not synthesis.thread:
        yield d.Heading("The answers")
        yield from map(phrases.position, synthesis.counted)
