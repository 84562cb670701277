"""`ask batch` puts a file of briefs to one panel."""

import gc
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from ask.api.batch import Batch, opened
from ask.cli import help_layout, options, output
from ask.cli.batch_progress import progress
from ask.cli.execute import until_stopped
from ask.cli.flag_values import run_options_of
from ask.cli.panel_offer import may_ask, with_chosen_panel
from ask.records.errors import BadInput
from ask.records.limits import MAX_CALLS_AT_ONCE
from ask.records.request import Brief
from ask.views import batch as views
from ask.views import score

HELP_HEADING = "Other workflows"
HELP_ORDER = 260

_GARBAGE_THRESHOLD = 700  # lower than for a single run, or the garbage of 300 briefs would gather between collections


@help_layout.command(example="batch tickets.csv --out results.csv --max-spend 5")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="The results, as .csv or .jsonl.")
@click.option("--parallel", metavar="[PROVIDER=]N", multiple=True, help="Calls at once for each provider. Repeats.")
@click.option("--retry", is_flag=True, help="Ask again the seats that did not count.")
@click.option(
    "--expected", metavar="COLUMN", help="Score the panel against this column of right options, which is not sent."
)
@options.yes
@options.unattended_workflow
@options.always_keeps_transcript(
    "a batch keeps its runs so that it can go on after a stop, and writes its results to a file. "
    "Give each brief to `roundtable --no-transcript`"
)
def batch(
    file: Path, out: Path | None, parallel: tuple[str, ...], retry: bool, expected: str | None, yes: bool, **flags: Any
) -> int:
    """Put a file of briefs to one panel, for a result row each.

    FILE is JSON Lines or CSV, with columns such as `question`, `goal`, `options` and `id`, or a whole `brief`. The caps
    hold for the whole file. The same command goes on with a stopped batch, and repeats no finished call.
    """
    root, as_json = flags.pop("root"), flags.pop("as_json")
    run_options, limits = run_options_of(flags), _limits(parallel)
    run_options = with_chosen_panel(run_options, Brief()) if not yes and may_ask() else run_options
    with opened(file, run_options, root, out=out, parallel=limits, retry=retry, expected=expected) as briefs:
        if yes and not options.is_dry_run():  # or the preview could print one
            briefs.read_keys()
        with output.console(err=True).status("Reading the briefs"):
            left = briefs.preview.left
        if options.is_dry_run():
            return _print_dry_run(briefs, as_json)
        if left:
            planned = briefs.summary("READY", "nothing was called")
            output.draw(views.preview(planned, briefs.name, expected), err=True)
            output.say()
            if not (yes or left.blocked or output.leave_to_send("them")):
                output.say("Nothing was called.")
                if as_json:
                    output.print_json(planned)
                return 0
        if left and not left.blocked:
            gc.freeze()  # what is loaded by now stays to the end
            gc.set_threshold(_GARBAGE_THRESHOLD)
            with progress(briefs) as watcher:
                until_stopped(briefs.execute(watcher))
        with output.console(err=True).status("Checking each run and writing the results"):
            result = briefs.report()
    output.print_json(result) if as_json else output.draw(views.summary(result))
    if "BLOCKED" in result.counts:
        output.say("Fix that and give the command again. No finished call is repeated.")
    elif result.counts.keys() & {"READY", "NEEDS_ATTENTION"}:
        output.say("The same command goes on with whatever has not finished.")
    if result.counts.keys() & {"DEGRADED", "NEEDS_ATTENTION"}:
        output.say("Add --retry to ask again the seats that did not count.")
    if expected:
        output.say(err=as_json)
        output.draw(score.document(briefs.scorer.scores, briefs.scorer.coverage), err=as_json)
    return 0 if result.ok else 4


def _print_dry_run(briefs: Batch, as_json: bool) -> int:
    left = briefs.preview.left
    planned = briefs.summary("BLOCKED" if left and left.blocked else "READY", "nothing was called")
    if left:
        output.draw(views.preview(planned, briefs.name, briefs.expected), err=as_json)
        output.say(f"\n{planned.status}. Nothing was called.", err=as_json)
    else:
        output.say("No brief is left to ask.", err=as_json)
    if as_json:
        output.print_json(planned.model_copy(update={"ok": True}))
    return 0


def _limits(given: Iterable[str]) -> dict[str, int]:
    limits = {}
    for each in given:
        provider, _, count = (part.strip() for part in each.rpartition("="))
        if not (count.isdecimal() and len(count) < 9 and 1 <= int(count) <= MAX_CALLS_AT_ONCE):
            raise BadInput(f"--parallel takes N or PROVIDER=N, such as openai=4, with N from 1 to {MAX_CALLS_AT_ONCE}.")
        limits[provider] = int(count)
    return limits
