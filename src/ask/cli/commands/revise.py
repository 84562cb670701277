"""`ask revise` adds a round to a run."""

from typing import Any

import click

from ask.cli import help_layout, options
from ask.cli.next_round import add_round

HELP_HEADING = "Start here"
HELP_ORDER = 140


@help_layout.command(example="revise latest 'Settle whether long jobs block vacuum.'")
@click.argument("name", metavar="RUN")
@click.argument("focus", default="", required=False)
@click.option("--vote", is_flag=True, help="Hold a blind vote instead, with the last reading's camps as the options.")
@options.yes
@options.detach
@options.attach_file
@options.evidence
@options.synthesizer
@options.attendance
@options.settings
@options.roster
@options.gateway
@options.no_transcript
@options.root
@options.as_json
def revise(name: str, focus: str, vote: bool, **flags: Any) -> int:
    """Hold another round, in which each seat sees the others.

    Every seat gets the earlier answers, the last reading, your checks, any files that you add, and FOCUS: what you
    want settled. On a critique this is another pass.
    """
    return add_round(name, focus, 0, flags, vote=vote)
