"""`ask worker` serves this machine's seats to runs on others."""

from typing import Any

import click

from ask.cli import help_layout, options

HELP_HEADING = "Set up seats"
HELP_ORDER = 650


@help_layout.command()
@click.option("--queue", metavar="NAME", required=True, help="The queue to serve. Required.")
@click.option("--handler", "names", metavar="SEAT", multiple=True, help="Serve only this seat of the roster. Repeats.")
@click.option(
    "--at-once", type=click.IntRange(1, 1000), default=8, metavar="N", help="The most calls at a time. Default: 8."
)
@options.dry_run
@options.roster
@options.browser
@options.as_json
def worker(queue: str, names: tuple[str, ...], at_once: int, roster: str | None, as_json: bool, **flags: Any) -> None:
    """Serve your roster's seats to runs on other machines.

    It answers the calls of seats that have this `queue`, through the Temporal server at $TEMPORAL_ADDRESS. Ctrl-C
    lets the calls in progress finish, and a second one ends them.
    """
    from ask.cli.worker_loop import serve  # This loads the heavy libraries, and `worker --help` needs none.

    serve(queue, names, at_once, roster, as_json, flags)
