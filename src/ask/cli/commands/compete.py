"""`ask compete` has a judge choose among the seats' answers."""

from typing import Any

import click

from ask.cli import compat, help_layout, options, output

HELP_HEADING = "Other workflows"
HELP_ORDER = 220


@help_layout.command(
    example="compete brief.md --criterion 'simple to operate' --criterion 'cheap'",
    unfit=("--rounds", *options.ATTENDANCE),
)
@click.argument("brief", default="")
@compat.competition_flags
@compat.older_tool_flags
def compete(brief: str, **flags: Any) -> int:
    """Let seats work alone, and a blind judge name the best.

    On a terminal you see the preview and are asked once. Elsewhere it only compiles, unless you give --yes.
    """
    return compat.compile_or_run(brief, flags | {"workflow_mode": "compete"}, may_confirm=output.has_terminal())
