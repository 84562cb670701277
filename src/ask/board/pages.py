"""Renders the board's templates, which extend the report's."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from starlette.responses import HTMLResponse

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
    return environment


def respond(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(template, **values), status)


def refusal(problem: str, status: int) -> HTMLResponse:
    return respond("problem", status, problem=problem)
