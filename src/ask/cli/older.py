"""The commands that the older tool has too. They take all of its flags; one with no meaning here draws a notice."""

import os
from pathlib import Path
from typing import Any

import click

from ask.cli import convene, helping, options, output
from ask.cli.run import carry_out
from ask.records.errors import BadInput, NeedsInterview, did_you_mean

# Each template's workflow, topology and fewest seats.
_TEMPLATES = {
    "single-call": ("roundtable", "concurrent", 1),
    "roundtable": ("roundtable", "concurrent", 2),
    "compete": ("compete", "concurrent", 2),
    "prompt-chain": ("chain", "sequential", 2),
    "creator-reviewer": ("critique", "sequential", 2),
    "reflection-loop": ("critique", "sequential", 2),
}
_NO_POLLING = "a run is waited for, unless you give --detach"
_OWN_WINDOWS = "each browser seat gets a window of its own"
_IDLE = {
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
_GATE_EXIT = _TOO_FEW_EXIT = 3


def _idle(flag: str) -> Any:
    def notice(_: click.Context, __: click.Parameter, given: object) -> None:
        if given:
            output.say(f"Notice: {flag} does nothing here: {_IDLE[flag]}.")

    kind: dict[str, Any] = {"is_flag": True} if flag in _SWITCHES else {"multiple": True}
    return click.option(flag, hidden=True, expose_value=False, callback=notice, **kind)


def _gateway_key(_: click.Context, __: click.Parameter, key: str | None) -> None:
    if key:
        os.environ["SCILLM_PROXY_KEY"] = key
        output.say("Notice: others on this machine can see --scillm-api-key. Set SCILLM_PROXY_KEY instead.")


_older = options.together(
    options.yes,
    options.detach,
    options.workflow,
    click.option("--ask-id", metavar="NAME", help="The run's id, if not one made from the time."),
    click.option("--scillm-api-key", hidden=True, expose_value=False, callback=_gateway_key),
    *map(_idle, _IDLE),
)
_competition = options.together(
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


@helping.command("tau-dag", example="tau-dag brief.md --panel openrouter --json")
@click.argument("words", metavar="BRIEF", nargs=-1)
@click.option(
    "--topology",
    type=click.Choice(["concurrent", "sequential"]),
    metavar="NAME",
    help="concurrent, or sequential for a chain.",
)
@click.option("--dag-template", "--pattern", metavar="NAME", help=f"One of {', '.join(_TEMPLATES)}.")
@click.option("--workflow-mode", type=click.Choice(["roundtable", "compete"]), hidden=True)
@click.option("--join-handler", "--reviewer-model", "reader", hidden=True)
@click.option("--solver-model", "solvers", multiple=True, hidden=True)
@click.option("--local-fixture", is_flag=True, hidden=True)
@click.option("--allow-provider-calls", is_flag=True, hidden=True)
@_competition
@_older
def tau_dag(words: tuple[str, ...], solvers: tuple[str, ...], reader: str | None, **flags: Any) -> int:
    """Compile a brief and show the preview, calling nothing.

    BRIEF is text, a file, or - for standard input. The preview ends with the command that executes it.
    """
    if len(words) == 2 and words[0] == "compete":
        flags["workflow_mode"], words = "compete", words[1:]
    if len(words) > 1:
        raise BadInput(f"BRIEF is one argument, and there are {len(words)}. Put it in quotes.")
    gated = not flags.pop("allow_provider_calls") and solvers and not flags["handlers"]
    if flags.pop("local_fixture"):
        output.say("Notice: --local-fixture only compiles here, since ask has no scripted models.")
        flags["execute"] = flags["yes"] = False
    if gated and flags["execute"]:
        gate = "--solver-model needs --allow-provider-calls to execute. Or name the seats with --handler."
        return output.fail(gate, "BLOCKED", code=_GATE_EXIT)
    flags["handlers"] += solvers
    flags["synthesizers"] += (reader,) if reader else ()
    return _compile_or_run("".join(words), flags, ask=False)


@helping.command(
    example="compete brief.md --criterion 'simple to operate' --criterion 'cheap'",
    unfit=("--rounds", *options.ATTENDANCE),
)
@click.argument("brief", default="")
@_competition
@_older
def compete(brief: str, **flags: Any) -> int:
    """Let seats work alone, and a blind judge name the best.

    On a terminal you see the preview and are asked once. Elsewhere it only compiles, unless you give --yes.
    """
    return _compile_or_run(brief, flags | {"workflow_mode": "compete"}, ask=output.has_terminal())


def _compile_or_run(brief: str, flags: dict[str, Any], *, ask: bool) -> int:
    from ask.api import compiling, results

    execute, root = flags.pop("execute") | flags.pop("yes"), flags["root"]
    detach, as_json, judge = flags.pop("detach"), flags.pop("as_json"), flags.pop("judge_handler")
    flags["synthesizers"] += (judge,) if judge else ()
    flags["reviewers"] = options.pairs(flags["reviewers"], "--reviewer takes SPEC=CRITERION, such as claude=safety.")
    try:
        if not brief.strip():
            raise NeedsInterview("There is no brief. Give it as text, a file or `-`.", "objective", "What is asked?")
        run = convene.compiled(brief, _shaped(flags), interview=ask and not execute)
    except NeedsInterview as gap:
        compiling.save_interview(gap, root)
        raise
    if execute or ask:
        return carry_out(run, as_json=as_json, preview=True, confirm=not execute, detach=detach)
    result = results.previewed(run)
    output.print_preview(result.preview, run.id, err=as_json)
    how = f" To execute it:\n{output.command('run', run.path)}" if result.ok else ""
    output.say(f"{result.status}. Nothing was called.{how}", err=as_json)
    if as_json:
        output.print_json(result)
    return output.exit_code(result)


def _shaped(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags, with a workflow in place of a template, a mode and a topology."""
    mode, topology = flags.pop("workflow_mode"), flags.pop("topology", None)
    named = (flags.get("dag_template") or "").strip().lower().replace("_", "-")
    name = named or ("compete" if mode == "compete" else "prompt-chain" if topology == "sequential" else "roundtable")
    if name not in _TEMPLATES:
        problem = f"There is no template {name!r}.{did_you_mean(name, _TEMPLATES)} They are {', '.join(_TEMPLATES)}."
        raise NeedsInterview(problem, "dag_template", "Which template?")
    workflow, arranged, fewest = _TEMPLATES[name]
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
    if workflow != "compete" and flags["criteria"]:
        output.say("Notice: --criterion does nothing here: only a competition has a judge. Put it in the goal.")
        flags["criteria"] = ()
    if workflow in ("chain", "critique") and flags["synthesizers"]:
        output.say(f"Notice: a {workflow} has no reader, so none is called.")
        flags["synthesizers"] = ()
    return flags | {"workflow": workflow, "dag_template": named or None}


@helping.command(
    "one-shot",
    example="one-shot 'Why might this query be slow?' --attach-file plan.txt",
    unfit=("--yes", "--synthesizer", "--rounds", *options.ATTENDANCE),
)
@click.argument("brief")
@click.option("--min-answered", type=int, default=1, metavar="N", help="Exit 3 if fewer seats answer. Default: 1.")
@click.option(
    "--out-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write one-shot-verdict.json here.",
)
@click.option("--timeout", type=options.number, hidden=True)
@_older
def one_shot(brief: str, out_dir: Path | None, timeout: float | None, as_json: bool, detach: bool, **flags: Any) -> int:
    """Ask each seat alone, and show the answers side by side.

    It needs no goal, calls the seats without asking, and makes no synthesis.
    """
    from ask import rundir
    from ask.records.dag import JOIN

    del flags["yes"]
    if detach and out_dir:
        raise BadInput("--out-dir is written when the run ends, and --detach does not wait for that. Give one.")
    if out_dir:
        out_dir.mkdir(parents=True, exist_ok=True)
    flags |= {"workflow": "one-shot", "seat_timeout": flags["seat_timeout"] or timeout}
    run = convene.compiled(brief, flags, interview=False)
    code = carry_out(run, as_json=as_json, preview=True, confirm=False, detach=detach)
    if detach or not run.has(lanes := rundir.node_file(JOIN, rundir.LANES)):
        return _TOO_FEW_EXIT if (ended := run.execution()) and ended.status == "BLOCKED" else code
    if out_dir:
        (out_dir / rundir.LANES).write_bytes(run.data(lanes))
    verdict = run.json(lanes)
    return 1 if verdict["dishonest"] else _TOO_FEW_EXIT if verdict["readiness"] == "NOT_READY" else 0
