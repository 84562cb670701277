"""`ask roundtable` puts a decision to a panel."""

from typing import Any

import click

from ask.cli import help_layout, options

HELP_HEADING = "Start here"
HELP_ORDER = 110


@help_layout.command(example="roundtable brief.md --attach-file src/queue.py --panel openrouter")
@click.argument("brief")
@click.option("--after", metavar="RUN", help="Ask the seats of that run, with its result as evidence.")
@options.yes
@options.detach
@options.workflow
def roundtable(brief: str, **flags: Any) -> int:
    """Put a decision to a panel, and print its report.

    You see what will be sent where, and are asked once, before anything is called. BRIEF is text, a file, or - for
    standard input. It needs a question and a goal, and options let the seats vote:

    \b
      Where should our background jobs live?
      Goal: No accepted job is ever lost.
      Options: Redis; PostgreSQL; a managed queue
    """
    from ask.cli.briefs import run_brief  # These load every heavy library, and `roundtable --help` needs none.
    from ask.workflows.roundtable import Roundtable

    return run_brief(Roundtable(), brief, flags)
