"""`ask runs` looks across runs."""

from itertools import islice

import click

from ask.api import history, threads
from ask.api.stats import stats
from ask.cli import help_layout, options, output
from ask.records.errors import BadInput
from ask.views import details as views
from ask.views import stats as stats_views
from ask.views import thread as thread_views

HELP_HEADING = "Read"
HELP_ORDER = 420

_RUNS_SHOWN = 50


@help_layout.command()
@click.argument("text", nargs=-1)
@click.option("--all", "everywhere", is_flag=True, help="List every run of every project.")
@click.option("--stats", "by_seat", is_flag=True, help="Show what each seat has done in those runs.")
@click.option("--delete", metavar="RUN", help="Delete a run.")
@options.root
@options.as_json
def runs(
    text: tuple[str, ...], everywhere: bool, by_seat: bool, delete: str | None, root: str | None, as_json: bool
) -> None:
    """List this project's runs, or those that mention TEXT.

    A run with its retries and later rounds is one entry. --json has a row for each run.
    """
    if delete and by_seat:
        raise BadInput("--stats only reads, and --delete removes a run. Give one of them.")
    if by_seat:
        _print_stats(root, " ".join(text), everywhere, as_json)
        return
    if delete:
        _delete(delete, root, as_json)
        return
    if as_json:
        rows = history.listing(root, " ".join(text), everywhere=everywhere)
        output.print_json({"ok": True, "runs": [row.model_dump(mode="json") for row in rows]})
        return
    found = history.thread_listing(root, " ".join(text), everywhere=everywhere)
    if entries := list(found if everywhere else islice(found, _RUNS_SHOWN)):
        output.draw(views.runs(entries, output.console().width))
        if next(found, None):
            output.say(f"These are the newest {_RUNS_SHOWN}. --all lists the rest.")
    else:
        wider = "" if everywhere else " --all looks in every project."
        output.say(f"No runs{' mention that' if text else ' yet'}.{wider}", err=False)


def _delete(name: str, root: str | None, as_json: bool) -> None:
    run = history.find_ours(name, root, executed=False)
    if not history.is_own(run, root):
        raise BadInput(f"{run.path} is outside your run folder, so it is not deleted. Remove it yourself.")
    thread = threads.Threads(run.path.parent).of(run)
    run.delete()
    if as_json:
        output.print_json({"ok": True, "deleted": run.id})
    else:
        output.say(f"Deleted {run.id}{thread_views.loss(thread)}", err=False)


def _print_stats(root: str | None, text: str, everywhere: bool, as_json: bool) -> None:
    found = stats(root, text, everywhere=everywhere)
    if as_json:
        output.print_json(found)
    elif found.seats:
        output.draw(stats_views.stats(found))
    else:
        wider = "" if everywhere else " --all looks in every project."
        output.say(f"No seat has been called in {'those runs' if text else 'any run yet'}.{wider}", err=False)
