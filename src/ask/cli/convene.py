"""The commands that start from a brief."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from ask.cli import options, output
from ask.cli.run import carry_out
from ask.records.errors import BadInput, NeedsInterview

if TYPE_CHECKING:
    from ask.request.compiler import Wanted


@click.command()
@click.argument("brief")
@options.yes
@options.workflow
def roundtable(brief: str, yes: bool, root: str | None, as_json: bool, **flags: Any) -> int:
    """Put a decision to a panel, and print its report.

    BRIEF is text, a file, or - for standard input. It needs a question and a line `Immutable goal: …`; options
    let the seats vote. You see what will be sent where, and are asked once, before anything is called.
    """
    from ask.api.compiling import compile_subject
    from ask.request.compiler import Subject

    wanted = _wanted(flags)
    subject = Subject.of_brief(brief, wanted)
    try:
        run = compile_subject(subject, wanted, root)
    except NeedsInterview as gap:
        if yes or gap.field != "immutable_goal":
            raise
        try:
            goal = output.prompt(f"The brief has no goal. {gap.question}", otherwise="")
        except BadInput:
            raise gap from None
        run = compile_subject(subject, replace(wanted, immutable_goal=goal), root)
    return carry_out(run, as_json=as_json, preview=True, confirm=not yes)


@click.command()
@click.argument("revision", metavar="[REV]", required=False)
@options.yes
@options.workflow
def review(revision: str | None, yes: bool, root: str | None, as_json: bool, **flags: Any) -> int:
    """Ask a panel whether to merge this repository's git diff.

    With no REV that is all your uncommitted changes. Otherwise REV is given to `git diff`: HEAD~1, main...HEAD.
    """
    from ask.api.compiling import compile_subject
    from ask.request.compiler import Subject

    wanted = _wanted(flags)
    run = compile_subject(Subject.of_diff(revision, wanted), wanted, root)
    return carry_out(run, as_json=as_json, preview=True, confirm=not yes)


@click.command("tau-dag")
@click.argument("brief")
@click.option("--execute", is_flag=True, help="Also run it, without asking.")
@click.option("--topology", type=click.Choice(["concurrent"]), help="How the seats are arranged.", expose_value=False)
@options.workflow
def tau_dag(brief: str, execute: bool, root: str | None, as_json: bool, **flags: Any) -> int:
    """Compile a brief and show the preview, calling nothing.

    BRIEF is text, a file, or - for standard input. The preview ends with the command that executes it.
    """
    from ask.api import results
    from ask.api.compiling import compile_subject
    from ask.request.compiler import Subject

    wanted = _wanted(flags)
    run = compile_subject(Subject.of_brief(brief, wanted), wanted, root)
    if execute:
        return carry_out(run, as_json=as_json, preview=True, confirm=False)
    result = results.previewed(run)
    output.print_preview(result, err=as_json)
    if result.ok:
        output.say(f"READY. Nothing was called. To execute it:\n{output.command('run', result)}", err=as_json)
    else:
        output.say("BLOCKED. Nothing was called.", err=as_json)
    if as_json:
        output.print_json(result)
    return output.exit_code(result)


def _wanted(flags: dict[str, Any]) -> "Wanted":
    from ask.request.compiler import Wanted

    return Wanted(settings=options.take_settings(flags), **flags)
