"""`ask finish` sends a live run straight to its report."""

import click

from ask.api import history, run_control
from ask.cli import help_layout, options, output
from ask.cli.execute import execute_and_report

HELP_HEADING = "Execute and steer"
HELP_ORDER = 330


@help_layout.command()
@click.argument("name", metavar="RUN")
@options.yes
@options.root
@options.as_json
def finish(name: str, yes: bool, root: str | None, as_json: bool) -> int:
    """Go to the report now, with what has arrived."""
    run = history.find_ours(name, root)
    if options.is_dry_run():
        would = "Without --dry-run, the seats are asked nothing more, and only a reader may still be called."
        return output.print_steered(run, f"Nothing was changed. {would}", as_json)
    run_control.order(run, "finish")
    if run.is_running() or run.seal():
        return output.print_steered(run, "It asks the seats nothing more, and goes to its report.", as_json)
    foreign = not history.is_own(run, root)
    return execute_and_report(run, as_json=as_json, preview=foreign, confirm=foreign and not yes)
