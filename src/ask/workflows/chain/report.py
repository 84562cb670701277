"""What a report says of a chain and of a critique."""

from ask.panel.forms import PASS
from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views.workflow_view import Rows, WorkflowView


class ChainView(WorkflowView):
    def meaning(self, synthesis: Synthesis) -> str:
        return "Each seat saw those before it, so these are not separate opinions."


class CritiqueView(WorkflowView):
    def meaning(self, synthesis: Synthesis) -> str:
        return "One critic's opinion of one proposal. The decision is yours."

    def result(self, synthesis: Synthesis) -> Rows:
        if not synthesis.verdict:
            return []
        said = d.Span(synthesis.verdict.upper(), "good" if synthesis.verdict == PASS else "bad")
        return [("Verdict", [said, f", says {synthesis.seats[1].seat}, which has not seen the last reply."])]

    def bad_verdict(self, synthesis: Synthesis) -> str | None:
        return synthesis.verdict.upper() if synthesis.verdict and synthesis.verdict != PASS else None
