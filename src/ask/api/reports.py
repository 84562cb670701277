"""A run as a Document or a page, drawn with the parts that its workflow provides."""

from ask.records.result import Preview, Result
from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import first_screen as screens
from ask.views import preview as previews
from ask.views import report as reports
from ask.views.workflow_view import WorkflowView
from ask.workflows import registry


def view_of(shown: Preview | Synthesis | None) -> WorkflowView:
    return registry.behind(shown).view if shown else WorkflowView()


def preview(planned: Preview, run_id: str) -> d.Document:
    return previews.preview(planned, run_id, view_of(planned))


def first_screen(synthesis: Synthesis, width: int) -> d.Document:
    return screens.first_screen(synthesis, width, view_of(synthesis))


def report(synthesis: Synthesis, run_id: str) -> d.Document:
    return reports.report(synthesis, run_id, view_of(synthesis))


def of_result(result: Result, width: int) -> d.Document:
    """The report, the preview of a run that has not begun, or why it was refused."""
    return reports.of_result(result, width, view_of(result.synthesis or result.preview))


def short(result: Result, width: int) -> d.Document | None:
    """The short report, if the run has one."""
    return view_of(result.synthesis).short_report(result.synthesis, width) if result.synthesis else None
