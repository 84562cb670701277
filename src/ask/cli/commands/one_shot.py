"""`ask one-shot` asks each seat alone."""

from pathlib import Path
from typing import Any

import click

from ask import rundir
from ask.cli import compat, help_layout, options
from ask.cli.briefs import compile_brief
from ask.cli.execute import execute_and_report
from ask.records.dag import JOIN
from ask.records.errors import BadInput
from ask.workflows.one_shot import LANES, OneShot

HELP_HEADING = "Other workflows"
HELP_ORDER = 210

_TOO_FEW_EXIT = 3


@help_layout.command(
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
@compat.older_tool_flags
def one_shot(brief: str, out_dir: Path | None, timeout: float | None, as_json: bool, detach: bool, **flags: Any) -> int:
    """Ask each seat alone, and show the answers side by side.

    It needs no goal, calls the seats without asking, and makes no synthesis.
    """
    del flags["yes"]
    if detach and out_dir:
        raise BadInput("--out-dir is written when the run ends, and --detach does not wait for that. Give one.")
    if out_dir and options.keeps_no_transcript():
        raise BadInput("--no-transcript cannot go with --out-dir, whose file quotes the answers. Use --json instead.")
    if out_dir and not options.is_dry_run():
        out_dir.mkdir(parents=True, exist_ok=True)
    flags["seat_timeout"] = flags["seat_timeout"] or timeout
    run = compile_brief(OneShot(flags.pop("min_answered")), brief, flags, interview=False)
    code = execute_and_report(run, as_json=as_json, preview=True, confirm=False, detach=detach)
    if detach or not run.has(lanes := rundir.node_file(JOIN, LANES)):
        return _TOO_FEW_EXIT if (ended := run.execution()) and ended.status == "BLOCKED" else code
    if out_dir:
        (out_dir / LANES).write_bytes(run.data(lanes))
    verdict = run.json(lanes)
    return 1 if verdict["dishonest"] else _TOO_FEW_EXIT if verdict["readiness"] == "NOT_READY" else 0
