"""`ask discuss` adds a discussion to a run."""

from typing import Any

import click

from ask.cli import help_layout, options
from ask.cli.briefs import run_brief
from ask.cli.next_round import add_round
from ask.records.errors import BadInput
from ask.workflows.roundtable import Roundtable

HELP_HEADING = "Settle it"
HELP_ORDER = 520


@help_layout.command(example="discuss latest --turns 1")
@click.argument("name", metavar="RUN")
@click.argument("focus", default="", required=False)
@click.option("--new", is_flag=True, help="RUN is a brief: hold its blind round first.")
@click.option("--turns", type=click.IntRange(1), default=2, metavar="N", help="Turns for each seat. Default: 2.")
@options.yes
@options.detach
@options.workflow
def discuss(name: str, focus: str, new: bool, turns: int, **flags: Any) -> int:
    """Let the seats take turns in one thread, then vote again.

    FOCUS is what you want settled. The flags that describe a brief or a panel are for --new.
    """
    if not new:
        return add_round(name, focus, turns, flags)
    if focus:
        raise BadInput("--new takes one BRIEF. Put it in quotes, with what you want settled inside it.")
    return run_brief(Roundtable(), name, flags | {"rounds": max(flags["rounds"], 2), "turns": turns})
