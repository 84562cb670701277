"""The flags of the older tool that ask replaces. All are accepted, and one with no meaning here draws a notice."""

import os
from typing import Any

import click

from ask.api import compilation
from ask.cli import options, output
from ask.cli.briefs import compile_brief
from ask.cli.execute import execute_and_report, print_planned
from ask.records.errors import BadInput, NeedsInterview, did_you_mean
from ask.records.request import Settings
from ask.workflows import registry
from ask.workflows.base import Workflow
from ask.workflows.compete import Compete

# Each template's workflow, topology and fewest seats.
TEMPLATES = {
    "single-call": ("roundtable", "concurrent", 1),
    "roundtable": ("roundtable", "concurrent", 2),
    "compete": ("compete", "concurrent", 2),
    "prompt-chain": ("chain", "sequential", 2),
    "creator-reviewer": ("critique", "sequential", 2),
    "reflection-loop": ("critique", "sequential", 2),
}
_NO_POLLING = "a run is waited for, unless you give --detach"
_OWN_WINDOWS = "each browser seat gets a window of its own"
_IGNORED = {
    "--poll": _NO_POLLING,
    "--no-poll": _NO_POLLING,
    "--poll-timeout-seconds": _NO_POLLING,
    "--poll-interval-seconds": _NO_POLLING,
    "--handler-project": "every seat starts a fresh conversation",
    "--handler-workspace": "every seat gets the packet and nothing else; send files with --attach-file",
    "--browser-tab-lifecycle": _OWN_WINDOWS,
    "--browser-lock-timeout": _OWN_WINDOWS,
    "--window-layout": _OWN_WINDOWS,
    "--viewer-link": "`show` and `chart` are the viewers",
    "--tau-project-root": "ask executes the graph itself",
    "--report-handler": "code writes the report",
    "--require-provider-calls": "every answer comes from a real call",
}
_SWITCHES = ("--poll", "--no-poll", "--viewer-link", "--require-provider-calls")


def _ignored_flag(flag: str) -> Any:
    def notice(_: click.Context, __: click.Parameter, given: object) -> None:
        if given:
            output.say(f"Notice: {flag} does nothing here: {_IGNORED[flag]}.")

    kind: dict[str, Any] = {"is_flag": True} if flag in _SWITCHES else {"multiple": True}
    return click.option(flag, hidden=True, expose_value=False, callback=notice, **kind)


def _gateway_key(_: click.Context, __: click.Parameter, key: str | None) -> None:
    if key:
        os.environ["SCILLM_PROXY_KEY"] = key
        output.say("Notice: others on this machine can see --scillm-api-key. Set SCILLM_PROXY_KEY instead.")


older_tool_flags = options.together(
    options.yes,
    options.detach,
    options.workflow,
    click.option("--ask-id", metavar="NAME", help="The run's id, if not one made from the time."),
    click.option("--scillm-api-key", hidden=True, expose_value=False, callback=_gateway_key),
    *map(_ignored_flag, _IGNORED),
)
competition_flags = options.together(
    click.option("--execute", is_flag=True, help="Also run it, without asking."),
    click.option("--criterion", "criteria", metavar="TEXT", multiple=True, help="What a judge weighs. Repeats."),
    click.option("--judge-handler", metavar="SPEC", help="The judge, if not the first candidate that answers."),
    click.option(
        "--reviewer",
        "reviewers",
        metavar="SPEC=CRITERION",
        multiple=True,
        help="A seat that scores one criterion for the judge. Repeats.",
    ),
)


def compile_or_run(
    brief: str, flags: dict[str, Any], *, may_confirm: bool, charts: bool = False, workflow: Workflow | None = None
) -> int:
    """Without --execute or --yes it only compiles, unless it `may_confirm` with the person.

    With a `workflow`, the flags that would choose one are taken to be unset.
    """
    execute, root = flags.pop("execute") | flags.pop("yes"), flags["root"]
    detach, as_json, judge = flags.pop("detach"), flags.pop("as_json"), flags.pop("judge_handler")
    flags["synthesizers"] += (judge,) if judge else ()
    flags["reviewers"] = options.pairs(flags["reviewers"], "--reviewer takes SPEC=CRITERION, such as claude=safety.")
    try:
        if not brief.strip():
            raise NeedsInterview("There is no brief. Give it as text, a file or `-`.", "objective", "What is asked?")
        chosen = _take_workflow(flags)
        run = compile_brief(workflow or chosen, brief, flags, interview=may_confirm and not execute)
    except NeedsInterview as gap:
        if not options.keeps_no_transcript():
            compilation.save_interview(gap, root)
        raise
    if execute or may_confirm or options.is_dry_run():
        return execute_and_report(run, as_json=as_json, preview=True, confirm=not execute, detach=detach, charts=charts)
    result = print_planned(run, Settings(), err=as_json, charts=charts)
    if as_json:
        output.print_json(result)
    return output.exit_code(result)


def _take_workflow(flags: dict[str, Any]) -> Workflow:
    """Remove the flags that choose a workflow (a template, a mode and a topology), and give that workflow."""
    mode, topology = flags.pop("workflow_mode"), flags.pop("topology", None)
    named = (flags.get("dag_template") or "").strip().lower().replace("_", "-")
    name = named or ("compete" if mode == "compete" else "prompt-chain" if topology == "sequential" else "roundtable")
    if name not in TEMPLATES:
        problem = f"There is no template {name!r}.{did_you_mean(name, TEMPLATES)} They are {', '.join(TEMPLATES)}."
        raise NeedsInterview(problem, "dag_template", "Which template?")
    workflow, arranged, fewest = TEMPLATES[name]
    if topology not in (None, arranged) or (mode == "compete" and workflow != mode):
        problem = f"`{name}` is a {arranged} {workflow}. Leave out --topology and --workflow-mode, or choose another."
        raise NeedsInterview(problem, "topology", "Do the seats answer at once, or in turn?")
    seats = 0 if flags["panel"] else len(flags["handlers"])
    if named and 0 < seats < fewest:
        raise NeedsInterview(f"`{name}` needs {fewest} seats. Add one with --handler.", "handlers", "Who else sits?")
    if workflow == "critique" and seats > 2:
        output.say(f"Notice: a critique has two seats, so these {seats} run as a chain.")
        workflow = "chain"
    elif name == "reflection-loop":
        flags["rounds"] = max(flags["rounds"], 2)
    flags["dag_template"] = named or None
    criteria, reviewers = flags.pop("criteria"), flags.pop("reviewers")
    if workflow == "compete":
        return Compete(criteria, reviewers)
    if criteria:
        output.say("Notice: --criterion does nothing here: only a competition has a judge. Put it in the goal.")
    if reviewers:
        raise BadInput(f"--reviewer means nothing to a {workflow}. It is for a compete.")
    if workflow in ("chain", "critique") and flags["synthesizers"]:
        output.say(f"Notice: a {workflow} has no reader, so none is called.")
        flags["synthesizers"] = ()
    return registry.named(workflow)
