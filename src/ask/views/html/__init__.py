"""A run as HTML: one file that needs nothing else. The board shows the same page, from the same templates."""

import base64
import hashlib
import io
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from ask.views import document as d
from ask.views import phrases, preview, quota, thread
from ask.views.html import blocks
from ask.views.html.page import Page

__all__ = ["STATIC", "Page", "environment", "in_pieces", "policy_hash", "to_html"]

HERE = Path(__file__).parent
STATIC = HERE / "static"


def to_html(page: Page) -> str:
    # As text, one emoji would make every character of a growing buffer take four bytes.
    whole = io.BytesIO()
    whole.writelines(piece.encode(errors="replace") for piece in in_pieces(page))
    return whole.getvalue().decode()


def in_pieces(page: Page) -> Iterator[str]:
    """The file a little at a time, since it can be ten times the size of the answers in it."""
    style, script = ((STATIC / name).read_text(encoding="utf-8") for name in ("report.css", "report.js"))
    policy = f"default-src 'none'; base-uri 'none'; style-src {policy_hash(style)}; script-src {policy_hash(script)}"
    template = environment().get_template("file.html.j2")
    return template.generate(page=page, policy=policy, style=Markup(style), script=Markup(script))


def policy_hash(source: str) -> str:
    """What a page's security policy must list for this style or script to be used."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def environment(*more: Path) -> jinja2.Environment:
    """Every value is escaped. `more` are further folders of templates."""
    found = jinja2.Environment(
        loader=jinja2.FileSystemLoader([HERE / "templates", *more]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: d.printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    found.filters |= {
        "words": lambda text: blocks.line(d.words(text)),
        "line": blocks.line,
        "tone": d.status_style,
        "plural": d.plural,
        "outcome": phrases.outcome,
        "conditions": phrases.conditions,
        "cost": preview.cost,
        "quota": quota.remaining,
        "command": preview.unmasked,
        "moment": phrases.moment,
        "first_answer": phrases.first_answer,
    }
    found.globals |= {"threads": thread, "runs_at": None}  # a file has no other run to link to
    return found
