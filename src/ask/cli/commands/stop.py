"""`ask stop` ends a live run's calls."""

import click

from ask.api import history, run_control
from ask.cli import help_layout, options, output

HELP_HEADING = "Execute and steer"
HELP_ORDER = 340


@help_layout.command()
@click.argument("name", metavar="RUN")
@options.root
@options.as_json
def stop(name: str, root: str | None, as_json: bool) -> int:
    """End all of a run's calls now. What has arrived is kept, and `run` goes on from there."""
    run = history.find_ours(name, root)
    run_control.order(run, "stop")
    return output.print_steered(
        run, "It has been told to stop." if run.is_running() else "Its calls have ended.", as_json
    )
