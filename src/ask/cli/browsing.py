"""The commands for browser seats."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ask.cli import helping, options, output

if TYPE_CHECKING:
    from ask.handlers.browser.checkup import SiteCheck
    from ask.records.request import Settings
    from ask.records.seat import Seat
    from ask.views.document import Document


@helping.command()
@click.argument("site")
@options.roster
@options.as_json
def login(site: str, roster: str | None, as_json: bool) -> None:
    """Open a chat site for you to sign in.

    SITE is a built-in site, such as webgpt, or a roster's browser seat.
    """
    from ask.api import browsing

    done = browsing.login(site, roster, output.say)
    if as_json:
        output.print_json({"ok": True, **done.model_dump(mode="json")})
    else:
        output.say(
            f"Any sign-in is kept in {done.profile}. `{output.program()} doctor --browser` checks it.", err=False
        )


def check_sites(seats: Sequence["Seat"], settings: "Settings", as_json: bool) -> int:
    """Print what `doctor --browser` finds, and give its exit code."""
    from ask.api import browsing

    checks = browsing.check_sites(seats, settings)
    ok = all(check.ok for check in checks)
    if as_json:
        output.print_json({"ok": ok, "sites": [check.model_dump(mode="json") for check in checks]})
    else:
        output.draw(_document(checks))
    return 0 if ok else 4


def _document(checks: Sequence["SiteCheck"]) -> "Document":
    from ask.views import document as d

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
        "Nothing was sent. Mend what is missing or invalid under the seat's `site:` in the roster. An empty chat has "
        "no answer, menu or error, so to check what is not shown, set `url` to one of your conversations for a moment."
    )
    return [*blocks, d.Paragraph(d.words(advice))]
