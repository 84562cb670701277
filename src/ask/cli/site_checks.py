"""Prints what `doctor --browser` finds on each chat site."""

from collections.abc import Sequence

from ask.api import chat_sites
from ask.cli import output
from ask.handlers.browser.checkup import SiteCheck
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.views import document as d
from ask.views.document import Document


def check_sites(seats: Sequence[Seat], settings: Settings, as_json: bool) -> int:
    """Print what `doctor --browser` finds, and give its exit code."""
    checks = chat_sites.check_sites(seats, settings)
    ok = all(check.ok for check in checks)
    if as_json:
        output.print_json({"ok": ok, "sites": [check.model_dump(mode="json") for check in checks]})
    else:
        output.draw(_document(checks))
    return 0 if ok else 4


def _document(checks: Sequence[SiteCheck]) -> Document:
    styles: dict[str, d.Style] = {"found": "good", "not shown": "faint"}
    blocks: Document = []
    for check in checks:
        blocks.append(d.Title("READY" if check.ok else "BLOCKED", f"{check.seat} at {check.url}"))
        facts = {"Problem": check.problem, "Editor": check.editor, "Model": check.model}
        if rows := [(name, d.words(fact)) for name, fact in facts.items() if fact]:
            blocks.append(d.Rows([*rows]))
        if check.selectors:
            found: list[list[d.Span | str]] = [
                [each.key, d.Span(each.state, styles.get(each.state, "bad")), each.selector] for each in check.selectors
            ]
            blocks.append(d.Table(["key", "state", "selector"], found))
    advice = (
        "Nothing was sent. Fix what is missing or invalid under the seat's `site:` in the roster. An empty chat has "
        "no answer, menu or error, so to check what is not shown, set `url` to one of your conversations for a moment."
    )
    return [*blocks, d.Paragraph(d.words(advice))]
