"""What a report says of a competition."""

from ask.records.scorecard import BEST_SCORE
from ask.records.synthesis import SeatResult, Synthesis
from ask.views import document as d
from ask.views.workflow_view import Rows, WorkflowView


class CompeteView(WorkflowView):
    def meaning(self, synthesis: Synthesis) -> str:
        return "One judge's opinion of the entries. Nothing was run to test them."

    def result(self, synthesis: Synthesis) -> Rows:
        if not ((card := synthesis.scorecard) and card.judge):
            return []
        own = ", which also competed" if card.judge_competed else ""
        return [
            ("Winner", [d.strong(card.winner_handler or "None")]),
            ("Judge", [f"{card.judge}{own}: ", *d.quoted(card.reason or "")]),
        ]

    def record_sections(self, synthesis: Synthesis) -> d.Blocks:
        yield from _scorecard(synthesis)
        yield from super().record_sections(synthesis)

    def mark(self, synthesis: Synthesis, seat: SeatResult) -> str | None:
        candidates = synthesis.scorecard.candidates if synthesis.scorecard else []
        scores = [score.score for each in candidates if each.handler == seat.seat for score in each.scores]
        return f"{sum(scores)} of {BEST_SCORE * len(scores)}" if scores else None

    def gist(self, synthesis: Synthesis) -> d.Line:
        name, gap, *result = super().gist(synthesis)
        return [name, gap, "winner " if self.result(synthesis) else "", *result]


def _scorecard(synthesis: Synthesis) -> d.Blocks:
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
