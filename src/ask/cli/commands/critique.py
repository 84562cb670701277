"""`ask critique` has one seat test another's proposal."""

from typing import Any

import click

from ask.cli import help_layout, options
from ask.cli.briefs import run_brief
from ask.records.errors import BadInput
from ask.workflows.build import Build
from ask.workflows.build.inputs import BuildOptions
from ask.workflows.chain import Critique

HELP_HEADING = "Other workflows"
HELP_ORDER = 230


@help_layout.command(
    example="critique brief.md --handler claude --handler codex", unfit=("--synthesizer", *options.ATTENDANCE)
)
@click.argument("brief")
@options.yes
@options.detach
@options.checklist
@options.workflow
def critique(brief: str, checklist: str | None, **flags: Any) -> int:
    """Test one seat's proposal against another seat.

    The first proposes, the second passes or fails it, and the first replies.
    Name the proposer and then the critic with --handler. --rounds allows further passes while it fails. With
    --checklist the replies are structured, and it runs as `build --plan-only` does.
    """
    if checklist is None:
        return run_brief(Critique(), brief, flags)
    if flags["researcher"]:
        raise BadInput("A critique with --checklist has no researcher. Give what you have with --evidence.")
    plan = BuildOptions(passes=min(max(flags.pop("rounds"), 1), 3), checklist=checklist)
    return run_brief(Build(plan), brief, flags)
