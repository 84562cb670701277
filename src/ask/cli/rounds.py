"""The commands that add a round to a run, as a new run that names its parent."""

from typing import Any

import click

from ask.cli import convene, helping, options
from ask.cli.run import carry_out
from ask.records.errors import BadInput

_FOR_A_LATER_ROUND = ("evidence", "researcher", "synthesizers", "roster", "scillm_base_url", "root", "as_json", "yes")


@helping.command(example="revise latest 'Settle whether long jobs block vacuum.'")
@click.argument("name", metavar="RUN")
@click.argument("focus", default="", required=False)
@options.yes
@options.detach
@options.evidence
@options.synthesizer
@options.attendance
@options.settings
@options.roster
@options.gateway
@options.root
@options.as_json
def revise(name: str, focus: str, **flags: Any) -> int:
    """Hold another round, in which each seat sees the others.

    Every seat gets the earlier answers, the last reading, your checks, and FOCUS: what you want settled. On a
    critique this is another pass.
    """
    return _go_on(name, focus, 0, flags)


@helping.command(example="discuss latest --turns 1")
@click.argument("name", metavar="RUN")
@click.argument("focus", default="", required=False)
@click.option("--new", is_flag=True, help="RUN is a brief: hold its blind round first.")
@click.option("--turns", type=click.IntRange(1), default=2, metavar="N", help="Turns for each seat. Default: 2.")
@options.yes
@options.detach
@options.workflow
def discuss(name: str, focus: str, new: bool, turns: int, **flags: Any) -> int:
    """Let the seats take turns in one thread, then vote again.

    FOCUS is what you want settled. The flags that describe a brief or a panel are for --new.
    """
    if not new:
        return _go_on(name, focus, turns, flags)
    if focus:
        raise BadInput("--new takes one BRIEF. Put it in quotes, with what you want settled inside it.")
    return convene.convene(name, flags | {"rounds": max(flags["rounds"], 2), "turns": turns})


def _go_on(name: str, focus: str, turns: int, flags: dict[str, Any]) -> int:
    from ask.api import children, history
    from ask.request.seats import Seating

    settings, detach, context = options.take_settings(flags), flags.pop("detach"), click.get_current_context()
    for flag in context.command.params:
        given = context.get_parameter_source(flag.name or "") == click.core.ParameterSource.COMMANDLINE
        if given and flag.name in flags and flag.name not in _FOR_A_LATER_ROUND:
            raise BadInput(f"{flag.opts[0]} is for --new. A run keeps its brief and its seats.")
    run = children.continued(
        history.find_ours(name, flags["root"]),
        flags["root"],
        Seating.load(flags["roster"], flags["scillm_base_url"]),
        settings,
        focus=focus,
        turns=turns,
        synthesizers=flags["synthesizers"],
        researcher=flags["researcher"],
        evidence=flags["evidence"],
    )
    return carry_out(run, as_json=flags["as_json"], preview=True, confirm=not flags["yes"], detach=detach)
