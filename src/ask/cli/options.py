"""Flags that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from ask.records.request import Settings

F = TypeVar("F", bound=Callable[..., Any])

_SETTINGS = ("seat_timeout", "execution_timeout_seconds", "max_spend", "max_calls", "cdp_url", "headless")


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on standard output.")
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask before calling the seats.")
root = click.option("--run-output-root", "root", metavar="DIR", help="Where runs are kept ($ASK_RUN_ROOT).")
roster = click.option("--roster", metavar="FILE", help="The roster of seats and panels ($ASK_ROSTER).")
gateway = click.option("--scillm-base-url", metavar="URL", help="A gateway for bare model names ($SCILLM_BASE_URL).")
synthesizer = click.option(
    "--synthesizer", "synthesizers", metavar="SPEC", multiple=True, help="A reader, or `none`. Repeats."
)
seats = _together(
    click.option(
        "--handler", "handlers", metavar="SPEC", multiple=True, help="A roster name or PROVIDER:MODEL. Repeats."
    ),
    click.option("--panel", metavar="NAME", help="starter, local, openrouter, subscriptions, or one from the roster."),
    roster,
    gateway,
)
browser = _together(
    click.option("--cdp-url", metavar="URL", help="Open browser seats in a browser that you run."),
    click.option("--headless", is_flag=True, default=None, help="Open browser seats without a display."),
)
settings = _together(
    click.option("--seat-timeout", type=float, metavar="S", help="Seconds for each seat, retries included."),
    click.option("--execution-timeout-seconds", type=float, metavar="S", help="Seconds for the whole run."),
    click.option("--max-spend", type=float, metavar="USD", help="The most that the run may cost."),
    click.option("--max-calls", type=int, metavar="N", help="The most calls that the run may make."),
    browser,
)
workflow = _together(
    seats,
    click.option("--immutable-goal", metavar="TEXT", help="What must be true of any acceptable answer."),
    click.option("--option", "options", metavar="TEXT", multiple=True, help="An option to vote on. Repeats."),
    click.option(
        "--attach-file", "attach_files", metavar="PATH", multiple=True, help="A file, folder, glob or `-`. Repeats."
    ),
    synthesizer,
    settings,
    click.option("--repo", metavar="NAME", help="The repository that the record names."),
    click.option("--target", metavar="NAME", help="The subject that the record names."),
    root,
    as_json,
)


def take_settings(flags: dict[str, Any]) -> "Settings":
    """Remove the flags that are settings, and give them as one."""
    from ask.api.compiling import settings_of

    given = {name: flags.pop(name, None) for name in _SETTINGS}
    return settings_of(**given | {"headless": given["headless"] or None})
