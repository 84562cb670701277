"""Adds a round to a run, as a new run that names its parent. `revise` and `discuss` both do this."""

from typing import Any

import click

from ask.api import children, history
from ask.cli import options, output
from ask.cli.execute import execute_and_report
from ask.cli.flag_values import take_settings
from ask.records.errors import BadInput
from ask.request.seats import Seating

_FOR_A_LATER_ROUND = (
    "attach_files",
    "evidence",
    "researcher",
    "synthesizers",
    "roster",
    "scillm_base_url",
    "root",
    "as_json",
    "yes",
)


def add_round(name: str, focus: str, turns: int, flags: dict[str, Any], *, vote: bool = False) -> int:
    settings, detach, context = take_settings(flags), flags.pop("detach"), click.get_current_context()
    for flag in context.command.params:
        given = context.get_parameter_source(flag.name or "") == click.core.ParameterSource.COMMANDLINE
        if given and flag.name in flags and flag.name not in _FOR_A_LATER_ROUND:
            raise BadInput(f"{flag.opts[0]} is for --new. A run keeps its brief and its seats.")
    parent = history.find_ours(name, flags["root"])
    if options.keeps_no_transcript():  # the new run is made apart from its thread, so its preview cannot say this
        output.say_if_stale(parent)
    run = children.continued(
        parent,
        flags["root"],
        Seating.load(flags["roster"], flags["scillm_base_url"]),
        settings,
        focus=focus,
        turns=turns,
        synthesizers=flags["synthesizers"],
        researcher=flags["researcher"],
        attach_files=flags["attach_files"],
        evidence=flags["evidence"],
        vote=vote,
        private_root=options.private_root(),
    )
    return execute_and_report(run, as_json=flags["as_json"], preview=True, confirm=not flags["yes"], detach=detach)
