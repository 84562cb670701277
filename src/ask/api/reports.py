"""A run as a Document or a page, drawn with the parts that its workflow provides."""

from ask.records.result import Preview, Result
from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import history
from ask.views import preview as previews
from ask.views import report as reports
from ask.views.workflow_view import WorkflowView
from ask.workflows import registry


def view_of(shown: Preview | Synthesis | None) -> WorkflowView:
    return registry.behind(shown).view if shown else WorkflowView()


def preview(planned: Preview, run_id: str, *, full: bool = False) -> d.Document:
    return previews.preview(planned, run_id, view_of(planned), full=full)


def short(result: Result, width: int = reports.WIDTH) -> d.Document:
    """The short report, the preview of a run that has not begun, or why it was refused. Open questions follow."""
    waiting = history.hearing(result.hearing) if result.hearing else []
    return [*reports.short(result, width, view_of(result.synthesis or result.preview)), *waiting]


def of_result(result: Result, width: int = reports.WIDTH) -> d.Document:
    """The whole report, or the whole preview."""
    return reports.whole(result, width, view_of(result.synthesis or result.preview))
