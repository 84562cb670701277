"""Renders the board's templates, which extend the report's."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from starlette.responses import HTMLResponse

from ask.api import history, threads
from ask.records.thread import Thread
from ask.rundir import RunDir
from ask.views import html
from ask.workflows import registry

_HERE = Path(__file__).parent

# The only files that are served, apart from what is drawn from a run.
ASSETS = {f"/static/{path.name}": path for folder in (html.STATIC, _HERE / "static") for path in folder.iterdir()}


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html.j2").render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = html.environment(_HERE / "templates")
    environment.globals["workflow_of"] = registry.of
    environment.globals |= {"runs_at": "/runs/", "thread_of": _thread_of, "followed": _followed}
    return environment


def _thread_of(run: RunDir) -> Thread:
    return threads.Threads(run.path.parent).of(run)


def _followed(run: RunDir) -> RunDir | None:
    """The run whose result this one's new question follows, unless that has been deleted."""
    parent = run.request.parent
    return history.with_id(parent.run_id, run.path.parent) if parent and not threads.earlier(run) else None


def respond(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(template, **values), status)


def refusal(problem: str, status: int, field: str = "") -> HTMLResponse:
    """`field` is the id of the control that the problem is shown at."""
    return respond("problem", status, problem=problem, field=field)
