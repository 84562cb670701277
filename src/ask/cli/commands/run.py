"""`ask run` executes a compiled run."""

from typing import Any

import click

from ask.api import history
from ask.api.children import retried
from ask.cli import help_layout, options
from ask.cli.execute import execute_and_report
from ask.cli.flag_values import take_settings
from ask.request.seats import Seating
from ask.workflows.shared.children import Retry

HELP_HEADING = "Execute and steer"
HELP_ORDER = 310

_REPLACE = "--replace takes SEAT=SPEC, such as --replace skeptic=openai:gpt-5.5."


@help_layout.command(example="run latest --retry")
@click.argument("name", metavar="RUN")
@options.detach
@click.option("--retry", is_flag=True, help="Ask again the seats that did not count.")
@click.option("--replace", metavar="SEAT=SPEC", multiple=True, help="Put another model in a seat. Repeats.")
@options.synthesizer
@options.yes
@options.attendance
@options.settings
@options.roster
@options.gateway
@options.always_keeps_transcript("the run is already on disk. Remove it afterwards with `runs --delete`")
@options.root
@options.as_json
def run(
    name: str, detach: bool, retry: bool, replace: tuple[str, ...], synthesizers: tuple[str, ...], **flags: Any
) -> int:
    """Execute a previewed run, or what a stopped one has left.

    --retry, --replace and --synthesizer make a new run that keeps the other answers, so only what changes is paid
    for. RUN is a run's id, its path, or `latest`.
    """
    settings = take_settings(flags)
    found = history.find_ours(name, flags["root"], executed=False)
    foreign, child = not history.is_own(found, flags["root"]), bool(retry or replace or synthesizers)
    if child:
        seating, pairs = Seating.load(flags["roster"], flags["scillm_base_url"]), options.pairs(replace, _REPLACE)
        found = retried(found, flags["root"], seating, settings, Retry(retry, dict(pairs), synthesizers))
    return execute_and_report(
        found,
        settings,
        as_json=flags["as_json"],
        preview=child or (foreign and not found.seal()),
        confirm=foreign and not flags["yes"] and not found.seal(),
        detach=detach,
    )
