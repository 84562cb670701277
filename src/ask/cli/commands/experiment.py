"""`ask experiment` registers, runs and rules on experiments."""

from typing import Any

import click

from ask.api import details, experiments, results
from ask.cli import help_layout, options, output
from ask.cli.execute import execute_and_report
from ask.cli.flag_values import wanted_by
from ask.panel.experiments import record
from ask.records.errors import BadInput
from ask.rundir import RunDir
from ask.views import document as d

HELP_HEADING = "Other workflows"
HELP_ORDER = 250


@click.group(cls=help_layout.Group)
def experiment() -> None:
    """Register an experiment, run it once, and let code rule."""


@experiment.command()
@click.argument("file")
@click.option(
    "--timeout", type=options.seconds, default=86_400, metavar="S", help="Seconds for its command. Default: a day."
)
@options.root
@options.as_json
def preregister(file: str, timeout: float, root: str | None, as_json: bool) -> int:
    """Register an experiment: give it an id, hash it, and pin the commit.

    FILE is YAML, with the hypothesis, the command, and the criteria of success and failure. It cannot be edited later.
    """
    return _show(experiments.preregister(file, timeout, root), as_json)


@experiment.command()
@click.argument("name", metavar="ID")
@options.detach
@options.root
@options.as_json
def run(name: str, detach: bool, root: str | None, as_json: bool) -> int:
    """Execute an experiment, once, in a worktree at its commit."""
    experiments.require_unrun(found := experiments.find(name, root))
    return execute_and_report(found, as_json=as_json, preview=False, confirm=False, detach=detach)


@experiment.command()
@click.argument("name", metavar="ID")
@options.yes
@options.seats
@options.settings
@options.root
@options.as_json
def interpret(name: str, yes: bool, root: str | None, as_json: bool, **flags: Any) -> int:
    """Rule PASS, KILL or INCONCLUSIVE.

    Code evaluates the plain comparisons. Only if other criteria remain are seats asked: one or two that you name, or
    the first and last of the panel.
    """
    wanted = wanted_by(flags)
    found = experiments.interpretation(experiments.find(name, root), wanted)
    calls = bool(found.dag.calls()) and not found.seal()
    return execute_and_report(found, wanted.settings, as_json=as_json, preview=calls, confirm=calls and not yes)


@experiment.command("list")
@options.root
@options.as_json
def listing(root: str | None, as_json: bool) -> None:
    """List every experiment that you have registered."""
    rows: list[dict[str, Any]] = []
    for each in experiments.registered(root):
        try:
            found = record(experiments.latest(each))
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
    found = experiments.latest(experiments.find(name, root))
    try:
        experiments.require_unaltered(found)
        problem = details.tampering(found)
    except BadInput as error:
        problem = str(error)
    if problem:
        output.say(f"Warning: {problem}")
    return _show(found, as_json)


def _show(found: RunDir, as_json: bool) -> int:
    result = results.current(found)
    if result.preview and not found.dag.calls():
        for warning in found.request.warnings:
            output.say(f"Warning: {warning}")
    return output.print_result(results.with_registration(found, result), as_json)
