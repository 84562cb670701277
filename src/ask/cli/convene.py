"""The commands that start from a brief."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from ask.cli import helping, options, output
from ask.cli.run import carry_out
from ask.records.errors import BadInput, NeedsInterview

if TYPE_CHECKING:
    from ask.request.compiler import Wanted
    from ask.rundir import RunDir


@helping.command(example="roundtable brief.md --attach-file src/queue.py --panel openrouter")
@click.argument("brief")
@click.option("--after", metavar="RUN", help="Ask the seats of that run, with its result as evidence.")
@options.yes
@options.detach
@options.workflow
def roundtable(brief: str, **flags: Any) -> int:
    """Put a decision to a panel, and print its report.

    You see what will be sent where, and are asked once, before anything is called. BRIEF is text, a file, or - for
    standard input. It needs a question and a goal, and options let the seats vote:

    \b
      Where should our background jobs live?
      Immutable goal: No accepted job is ever lost.
      Options: Redis; PostgreSQL; a managed queue
    """
    return convene(brief, flags)


@helping.command(example="review main...HEAD --panel subscriptions")
@click.argument("revision", metavar="[REV]", required=False)
@options.yes
@options.detach
@options.workflow
def review(revision: str | None, yes: bool, detach: bool, root: str | None, as_json: bool, **flags: Any) -> int:
    """Ask a panel whether to merge this repository's git diff.

    With no REV that is all your uncommitted changes. Otherwise REV is given to `git diff`: HEAD~1, main...HEAD.
    """
    from ask.api.compiling import compile_subject
    from ask.request.compiler import Subject

    wanted = wanted_by(flags)
    run = compile_subject(Subject.of_diff(revision, wanted), wanted, root)
    return carry_out(run, as_json=as_json, preview=True, confirm=not yes, detach=detach)


@helping.command(
    example="critique brief.md --handler claude --handler codex", unfit=("--synthesizer", *options.ATTENDANCE)
)
@click.argument("brief")
@options.yes
@options.detach
@options.checklist
@options.workflow
def critique(brief: str, checklist: str | None, **flags: Any) -> int:
    """Test one seat's proposal against another seat.

    The first proposes, the second passes or fails it, and the first replies.
    Name the proposer and then the critic with --handler. --rounds allows further passes while it fails. With
    --checklist the replies are structured, and it runs as `build --plan-only` does.
    """
    if checklist is None:
        return convene(brief, flags | {"workflow": "critique"})

    from ask.request.building import WantedBuild

    if flags["researcher"]:
        raise BadInput("A critique with --checklist has no researcher. Give what you have with --evidence.")
    plan = WantedBuild(passes=min(max(flags.pop("rounds"), 1), 3), checklist=checklist)
    return convene(brief, flags | {"workflow": "build", "build": plan})


def convene(brief: str, flags: dict[str, Any]) -> int:
    """Compile, preview, ask once, and execute."""
    yes, detach, as_json = flags.pop("yes"), flags.pop("detach"), flags.pop("as_json")
    run = compiled(brief, flags, interview=not yes)
    return carry_out(run, as_json=as_json, preview=True, confirm=not yes, detach=detach)


def compiled(brief: str, flags: dict[str, Any], *, interview: bool) -> "RunDir":
    """With `interview`, a missing goal is asked for on the terminal."""
    from ask.api import history
    from ask.api.compiling import compile_subject
    from ask.request.compiler import Subject

    root, after = flags.pop("root"), flags.pop("after", None)
    wanted = wanted_by(flags)
    subject = Subject.of_brief(brief, wanted)
    if after is not None:
        from ask.api.following import follow

        return follow(history.find_ours(after, root), subject, wanted, root)
    try:
        return compile_subject(subject, wanted, root)
    except NeedsInterview as gap:
        if not (interview and gap.field == "immutable_goal" and output.has_terminal()):
            raise
        goal = output.prompt(f"The brief has no goal. {gap.question}", otherwise=str(gap))
        return compile_subject(subject, replace(wanted, immutable_goal=goal), root)


def wanted_by(flags: dict[str, Any]) -> "Wanted":
    from ask.request.compiler import Wanted

    return Wanted(settings=options.take_settings(flags), **flags)
