"""`ask review` puts a git diff to a panel."""

from typing import Any

import click

from ask.cli import help_layout, options
from ask.cli.briefs import run_brief
from ask.workflows.review import Review

HELP_HEADING = "Ask a panel"
HELP_ORDER = 120


@help_layout.command(example="review main...HEAD --panel subscriptions")
@click.argument("revision", metavar="[REV]", required=False)
@options.yes
@options.detach
@options.workflow
def review(revision: str | None, **flags: Any) -> int:
    """Ask a panel whether to merge this repository's git diff.

    With no REV that is all your uncommitted changes. Otherwise REV is given to `git diff`: HEAD~1, main...HEAD.
    """
    return run_brief(Review(), revision, flags)
