"""What the shell offers for a flag's or an argument's value. Click completes the names of commands and flags."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import click
from click.shell_completion import CompletionItem

from ask.records.errors import BadInput

VARIABLE = "_ASK_COMPLETE"

_PATHS = {"FILE": "file", "PATH": "file", "BRIEF": "file", "DIR": "dir"}
_RUNS_OFFERED = 20


class Text(click.types.StringParamType):
    """Text that is completed by the word which stands for it in the help, such as RUN or FILE."""

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        kind = param.metavar or (param.name or "").upper()
        if kind in _PATHS:
            return [CompletionItem(incomplete, type=_PATHS[kind])]
        with suppress(BadInput, OSError):  # the command itself will say what is wrong
            return [CompletionItem(each) for each in _names(ctx, param, kind) if each.startswith(incomplete)]
        return []


def _names(ctx: click.Context, param: click.Parameter, kind: str) -> Iterable[str]:
    from ask.api import history
    from ask.request.seats import SUBSCRIPTIONS, Seating

    if kind == "RUN":
        rows = islice(history.listing(ctx.params.get("root")), _RUNS_OFFERED)
        return [history.LATEST, *(row.run_id for row in rows)]
    seating = Seating.load(ctx.params.get("roster"))
    if param.name == "panel":
        return dict.fromkeys([*seating.roster.panels, *seating.builtin.panels, SUBSCRIPTIONS])
    return dict.fromkeys([*seating.roster.seats, *seating.builtin.seats]) if kind == "SPEC" else []
