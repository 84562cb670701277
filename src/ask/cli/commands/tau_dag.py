"""`ask tau-dag` compiles a brief without executing it."""

from typing import Any

import click

from ask.cli import compat, help_layout, output
from ask.records.errors import BadInput
from ask.workflows.flow import Flow, conflict

HELP_HEADING = "Other workflows"
HELP_ORDER = 270

_GATE_EXIT = 3
# What chooses a workflow or its seats. The workflow refuses the flags that `ask.compile` has too.
_NOT_WITH_A_FILE = "topology dag_template workflow_mode reader solvers criteria judge_handler reviewers"


@help_layout.command("tau-dag", example="tau-dag brief.md --panel openrouter --json")
@click.argument("words", metavar="BRIEF", nargs=-1)
@click.option("--dag-file", metavar="FILE", help="Your own graph of seats and prompts, in YAML.")
@click.option(
    "--topology",
    type=click.Choice(["concurrent", "sequential"]),
    metavar="NAME",
    help="concurrent, or sequential for a chain.",
)
@click.option("--dag-template", "--pattern", metavar="NAME", help=f"One of {', '.join(compat.TEMPLATES)}.")
@click.option("--workflow-mode", type=click.Choice(["roundtable", "compete"]), hidden=True)
@click.option("--join-handler", "--reviewer-model", "reader", hidden=True)
@click.option("--solver-model", "solvers", multiple=True, hidden=True)
@click.option("--local-fixture", is_flag=True, hidden=True)
@click.option("--allow-provider-calls", is_flag=True, hidden=True)
@compat.competition_flags
@compat.older_tool_flags
def tau_dag(
    words: tuple[str, ...], solvers: tuple[str, ...], reader: str | None, dag_file: str | None, **flags: Any
) -> int:
    """Preview a brief, or your own workflow from a file.

    BRIEF is text, a file, or - for standard input. Without --execute nothing is called, and the preview ends with the
    command that executes it.
    """
    if len(words) == 2 and words[0] == "compete":
        flags["workflow_mode"], words = "compete", words[1:]
    if len(words) > 1:
        raise BadInput(f"BRIEF is one argument, and there are {len(words)}. Put it in quotes.")
    if dag_file is not None:
        _refuse_conflicts(flags)
    gated = not flags.pop("allow_provider_calls") and solvers and not flags["handlers"]
    if flags.pop("local_fixture"):
        output.say("Notice: --local-fixture only compiles here, since ask has no scripted models.")
        flags["execute"] = flags["yes"] = False
    if gated and flags["execute"]:
        gate = "--solver-model needs --allow-provider-calls to execute. Or name the seats with --handler."
        return output.fail(gate, "BLOCKED", code=_GATE_EXIT)
    flags["handlers"] += solvers
    flags["synthesizers"] += (reader,) if reader else ()
    workflow = None if dag_file is None else Flow(dag_file)
    return compat.compile_or_run("".join(words), flags, may_confirm=False, charts=True, workflow=workflow)


def _refuse_conflicts(flags: dict[str, Any]) -> None:
    context = click.get_current_context()
    for flag in context.command.params:
        if flag.name in _NOT_WITH_A_FILE.split() and context.params[flag.name]:
            raise conflict(flag.opts[0])
    if flags["workflow_mode"]:
        raise conflict("`compete`")
