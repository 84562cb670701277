"""`ask init` drafts a roster."""

import click

from ask.api import roster_draft
from ask.cli import help_layout, options, output
from ask.cli.program import program_name

HELP_HEADING = "Set up seats"
HELP_ORDER = 610


@help_layout.command()
@click.option("--roster", metavar="FILE", help="Where to write it, if not in your config folder.")
@options.as_json
def init(roster: str | None, as_json: bool) -> None:
    """Draft a roster from what this machine has.

    It looks for key variables, agent CLIs and local servers, and asks providers which models they still offer.
    No model is called, and an existing roster is never overwritten.
    """
    path, found = roster_draft.write(roster)
    if as_json:
        output.print_json({"ok": True, "roster": str(path), "seats": [each.name for each in found]})
        return
    lines = [f"  {each.name}: {each.why}" for each in found] or ["  No key, agent CLI or local server was found."]
    output.say("\n".join([f"Wrote {path}", *lines, f"Review it, then run: {program_name()} doctor"]), err=False)
