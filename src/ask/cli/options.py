"""Flags that several commands share. This imports no heavy library, so that help stays quick."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from ask.cli import private_folder
from ask.records.errors import BadInput

F = TypeVar("F", bound=Callable[..., Any])

_MOST_SECONDS = 10**9
_DRY_RUN, _NO_TRANSCRIPT = "ask.dry_run", "ask.no_transcript"


def number(given: str) -> float:
    try:
        return float(given)
    except ValueError:
        raise click.BadParameter(f"{given!r} is not a number. Write only digits, such as 90 or 0.5.") from None


def seconds(given: str) -> float:
    if not 0 < number(given) <= _MOST_SECONDS:
        raise click.BadParameter(f"it takes a number of seconds above 0, up to {_MOST_SECONDS:,}.")
    return number(given)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _kept_in_context(flag: str, key: str, help_text: str) -> Callable[[F], F]:
    """A flag that shared code looks up under `key`, so that no command has to pass it on."""
    return click.option(
        flag,
        is_flag=True,
        expose_value=False,
        callback=lambda context, _, given: context.meta.update({key: given}),
        help=help_text,
    )


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on standard output.")
dry_run = _kept_in_context("--dry-run", _DRY_RUN, "Show the preview, and call nothing.")
yes = together(click.option("--yes", "-y", is_flag=True, help="Do not ask before calling the seats."), dry_run)
detach = click.option("--detach", is_flag=True, help="Run in the background, and return at once.")
no_transcript = _kept_in_context(
    "--no-transcript", _NO_TRANSCRIPT, "Hold the run in a temporary folder, and remove it at the end."
)
root = click.option("--run-output-root", "root", metavar="DIR", help="Where runs are kept ($ASK_RUN_ROOT).")
roster = click.option("--roster", metavar="FILE", help="The roster of seats and panels ($ASK_ROSTER).")
gateway = click.option("--scillm-base-url", metavar="URL", help="A gateway for bare model names ($SCILLM_BASE_URL).")
synthesizer = click.option(
    "--synthesizer",
    "synthesizers",
    metavar="SPEC",
    multiple=True,
    help="The seat that reads the answers, or `none`. Repeats.",
)
seats = together(
    click.option(
        "--handler",
        "handlers",
        metavar="SPEC",
        multiple=True,
        help="A seat: a roster name, or PROVIDER:MODEL. Repeats.",
    ),
    click.option(
        "--panel",
        metavar="NAME",
        help="openrouter, openai, anthropic, gemini, subscriptions, local, starter, or your own.",
    ),
    roster,
    gateway,
)
browser = together(
    click.option("--cdp-url", metavar="URL", help="Open browser seats in a browser that you run."),
    click.option("--headless", is_flag=True, default=None, help="Open browser seats without a display."),
)
settings = together(
    click.option("--seat-timeout", type=number, metavar="S", help="Seconds for each seat, retries included."),
    click.option("--grace", type=number, metavar="S", help="Seconds to wait for the other seats once quorum is in."),
    click.option("--execution-timeout-seconds", type=number, metavar="S", help="Seconds for the whole run."),
    click.option("--max-spend", type=number, metavar="USD", help="The most that the run may cost."),
    click.option("--max-calls", type=int, metavar="N", help="The most calls that the run may make."),
    browser,
)
ATTENDANCE = ("--answer-timeout", "--unattended")
attendance = together(
    click.option("--answer-timeout", type=number, metavar="S", help="Seconds that the seats' questions wait for you."),
    click.option("--unattended", is_flag=True, help="Never wait for answers to the seats' questions."),
)
checklist = click.option(
    "--checklist", metavar="NAME|FILE", help="Items that the critic must mark: trading, or a file."
)
_own = click.option("--evidence", metavar="FILE", multiple=True, help="Evidence of your own, for every seat. Repeats.")
_researcher = click.option(
    "--researcher", metavar="SPEC", help="Who finds sources: brave, web:CLI, repo:CLI, command:CMD, or a seat."
)
evidence = together(_own, _researcher)
attach_file = click.option(
    "--attach-file",
    "attach_files",
    metavar="PATH",
    multiple=True,
    help="Text, a PDF, Word file, notebook or image; a folder, glob, web address or `-`. Repeats.",
)
given = together(
    click.option("--immutable-goal", metavar="TEXT", help="What must be true of any acceptable answer."),
    attach_file,
    _own,
)
_asked = together(
    seats,
    given,
    click.option("--option", "options", metavar="TEXT", multiple=True, help="An option to vote on. Repeats."),
    _researcher,
    click.option("--research-query", metavar="TEXT", help="What the researcher looks up, if not the question."),
    synthesizer,
    click.option("--rounds", type=int, default=1, metavar="N", help="Up to N rounds, stopping early; 3 at most."),
)
_kept = together(
    settings,
    click.option("--repo", metavar="NAME", help="The repository that the record names."),
    click.option("--target", metavar="NAME", help="The subject that the record names."),
    root,
    as_json,
)
workflow = together(_asked, attendance, no_transcript, _kept)
unattended_workflow = together(_asked, _kept)


def is_dry_run() -> bool:
    """The flag is read where a run would be executed, so that no command can take it and forget to pass it on."""
    return bool(click.get_current_context().meta.get(_DRY_RUN))


def keeps_no_transcript() -> bool:
    return bool(click.get_current_context().meta.get(_NO_TRANSCRIPT))


def private_root() -> Path | None:
    """With --no-transcript, a new folder to make the run in. It is removed when the command ends."""
    if not keeps_no_transcript():
        return None
    context = click.get_current_context()
    if context.params.get("detach"):
        raise BadInput("--no-transcript cannot go with --detach, since the report would be removed before you saw it.")
    return context.with_resource(private_folder.held())


def always_keeps_transcript(why: str) -> Callable[[F], F]:
    """For a command that executes runs and cannot take --no-transcript. It says why, and what to do instead."""

    def refuse(_: click.Context, __: click.Parameter, given: bool) -> None:
        if given:
            raise BadInput(f"--no-transcript cannot go with this command, since {why}.")

    return click.option("--no-transcript", is_flag=True, hidden=True, expose_value=False, callback=refuse)


def pairs(given: Iterable[str], otherwise: str) -> list[tuple[str, str]]:
    """Values of the form NAME=VALUE."""
    found = [(name.strip(), value.strip()) for name, _, value in (each.partition("=") for each in given)]
    if not all(name and value for name, value in found):
        raise BadInput(otherwise)
    return found
