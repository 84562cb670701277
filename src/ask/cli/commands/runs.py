"""`ask runs` looks across runs."""

from itertools import islice

import click

from ask.api import history
from ask.api.stats import stats
from ask.cli import help_layout, options, output
from ask.records.errors import BadInput
from ask.views import details as views
from ask.views import stats as stats_views

HELP_HEADING = "Read"
HELP_ORDER = 420

_RUNS_SHOWN = 50


@help_layout.command()
@click.argument("text", nargs=-1)
@click.option("--all", "everywhere", is_flag=True, help="List every run of every project.")
@click.option("--stats", is_flag=True, help="Show what each seat has done in those runs.")
@click.option("--delete", metavar="RUN", help="Delete a run.")
@options.root
@options.as_json
def runs(
    text: tuple[str, ...], everywhere: bool, stats: bool, delete: str | None, root: str | None, as_json: bool
) -> None:
    """List this project's runs, or those that mention TEXT."""
    if delete and stats:
        raise BadInput("--stats only reads, and --delete removes a run. Give one of them.")
    if stats:
        _print_stats(root, " ".join(text), everywhere, as_json)
        return
    if delete:
        run = history.find_ours(delete, root, executed=False)
        if not history.is_own(run, root):
            raise BadInput(f"{run.path} is outside your run folder, so it is not deleted. Remove it yourself.")
        run.delete()
        output.print_json({"ok": True, "deleted": run.id}) if as_json else output.say(f"Deleted {run.id}.", err=False)
        return
    found = history.listing(root, " ".join(text), everywhere=everywhere)
    rows = list(found if as_json or everywhere else islice(found, _RUNS_SHOWN))
    if as_json:
        output.print_json({"ok": True, "runs": [row.model_dump(mode="json") for row in rows]})
    elif rows:
        output.draw(views.runs(rows, output.console().width))
        if next(found, None):
            output.say(f"These are the newest {_RUNS_SHOWN}. --all lists the rest.")
    else:
        wider = "" if everywhere else " --all looks in every project."
        output.say(f"No runs{' mention that' if text else ' yet'}.{wider}", err=False)


def _print_stats(root: str | None, text: str, everywhere: bool, as_json: bool) -> None:
    found = stats(root, text, everywhere=everywhere)
    if as_json:
        output.print_json(found)
    elif found.seats:
        output.draw(stats_views.stats(found))
    else:
        wider = "" if everywhere else " --all looks in every project."
        output.say(f"No seat has been called in {'those runs' if text else 'any run yet'}.{wider}", err=False)
