"""`ask review` puts a git diff to a panel."""

from typing import Any

import click

from ask.api.compiling import compile_subject
from ask.cli import help_layout, options
from ask.cli.execute import execute_and_report
from ask.cli.flag_values import wanted_by
from ask.request.compiler import Subject

HELP_HEADING = "Ask a panel"
HELP_ORDER = 120


@help_layout.command(example="review main...HEAD --panel subscriptions")
@click.argument("revision", metavar="[REV]", required=False)
@options.yes
@options.detach
@options.workflow
def review(revision: str | None, yes: bool, detach: bool, root: str | None, as_json: bool, **flags: Any) -> int:
    """Ask a panel whether to merge this repository's git diff.

    With no REV that is all your uncommitted changes. Otherwise REV is given to `git diff`: HEAD~1, main...HEAD.
    """
    wanted = wanted_by(flags)
    run = compile_subject(Subject.of_diff(revision, wanted), wanted, root)
    return execute_and_report(run, as_json=as_json, preview=True, confirm=not yes, detach=detach)
