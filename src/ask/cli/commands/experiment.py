"""`ask experiment` registers, runs and rules on experiments."""

import asyncio
from typing import Any

import click

from ask.api import compilation, executor, integrity, results
from ask.api.history import run_root
from ask.cli import help_layout, options, output
from ask.cli.execute import execute_and_report
from ask.cli.flag_values import run_options_of
from ask.engine.watcher import Watcher
from ask.records.command import START
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.request.options import RunOptions
from ask.rundir import RunDir
from ask.views import document as d
from ask.workflows.experiment import catalogue
from ask.workflows.experiment.ruling import TRIAL, record

HELP_HEADING = "Other workflows"
HELP_ORDER = 250

_keeps_transcript = options.always_keeps_transcript("an experiment is a record that later commands read. Leave it out")


@click.group(cls=help_layout.Group)
def experiment() -> None:
    """Register an experiment, run it once, and let code rule."""


@experiment.command()
@click.argument("file")
@click.option(
    "--timeout", type=options.seconds, default=86_400, metavar="S", help="Seconds for its command. Default: a day."
)
@_keeps_transcript
@options.root
@options.as_json
def preregister(file: str, timeout: float, root: str | None, as_json: bool) -> int:
    """Register an experiment: give it an id, hash it, and pin the commit.

    FILE is YAML, with the hypothesis, the command, and the criteria of success and failure. It cannot be edited later.
    """
    request = catalogue.registration_request(file, timeout, run_root(root))
    return _show(compilation.save(request, compilation.graph_of(request), run_root(root), name=request.target), as_json)


@experiment.command()
@click.argument("name", metavar="ID")
@options.detach
@_keeps_transcript
@options.root
@options.as_json
def run(name: str, detach: bool, root: str | None, as_json: bool) -> int:
    """Execute an experiment, once, in a worktree at its commit."""
    catalogue.require_unrun(found := catalogue.find(name, run_root(root)))
    return execute_and_report(found, as_json=as_json, preview=False, confirm=False, detach=detach)


@experiment.command()
@click.argument("name", metavar="ID")
@options.yes
@options.seats
@options.settings
@_keeps_transcript
@options.root
@options.as_json
def interpret(name: str, yes: bool, root: str | None, as_json: bool, **flags: Any) -> int:
    """Rule PASS, KILL or INCONCLUSIVE.

    Code evaluates the plain comparisons. Only if other criteria remain are seats asked: one or two that you name, or
    the first and last of the panel.
    """
    run_options = run_options_of(flags)
    found = _interpretation(catalogue.find(name, run_root(root)), run_options)
    calls = bool(found.dag.calls()) and not found.seal()
    return execute_and_report(found, run_options.settings, as_json=as_json, preview=calls, confirm=calls and not yes)


@experiment.command("list")
@options.root
@options.as_json
def listing(root: str | None, as_json: bool) -> None:
    """List every experiment that you have registered."""
    rows: list[dict[str, Any]] = []
    for each in catalogue.registered(run_root(root)):
        try:
            found = record(catalogue.latest(each))
            state = found.ruling or ("running" if each.is_running() else "ran" if found.run else "registered")
            rows.append({"id": each.id, "state": state, "hypothesis": found.registration.hypothesis})
        except BadInput as damage:
            rows.append({"id": each.id, "state": "unreadable", "hypothesis": str(damage)})
    if as_json:
        output.print_json({"ok": True, "experiments": rows})
    elif rows:
        output.draw([d.Table(list(rows[0]), [[" ".join(text.split())[:200] for text in row.values()] for row in rows])])
    else:
        output.say("No experiments yet. `experiment preregister FILE` makes one.", err=False)


@experiment.command()
@click.argument("name", metavar="ID")
@options.root
@options.as_json
def show(name: str, root: str | None, as_json: bool) -> int:
    """Print an experiment's registration, metrics and ruling."""
    found = catalogue.latest(catalogue.find(name, run_root(root)))
    try:
        catalogue.require_unaltered(found)
        problem = integrity.tampering(found)
    except BadInput as error:
        problem = str(error)
    if problem:
        output.say(f"Warning: {problem}")
    return _show(found, as_json)


def _interpretation(found: RunDir, run_options: RunOptions) -> RunDir:
    """The run that rules on an experiment: one that is there already, or a new child."""
    integrity.require_intact(found)
    catalogue.require_unaltered(found)
    if not found.has_begun(TRIAL) or found.is_running():
        raise BadInput(f"{found.id} has not finished running. Start it with `experiment run {found.id}`, or wait.")
    if not found.seal():  # it was killed, and this only records how it ended
        asyncio.run(executor.execute_run(found, Settings(), Watcher()))
    reading = catalogue.interpretation(found, run_options)
    if isinstance(reading, RunDir):
        return reading
    integrity.require_intact(reading.parent)
    dag = compilation.graph_of(reading.request).with_nodes_of(reading.parent.dag, reading.kept)
    keep = [START, TRIAL, *reading.kept]
    return compilation.save(
        reading.request, dag, found.path.parent, name=reading.name, parent=reading.parent, keep=keep
    )


def _show(found: RunDir, as_json: bool) -> int:
    result = results.current(found)
    if result.preview and not found.dag.calls():
        for warning in found.request.warnings:
            output.say(f"Warning: {warning}")
    return output.print_result(results.with_inputs(found, result), as_json, full=True)
