"""Lays out `--help`: commands and flags under headings, and an example."""

import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import click

from ask.cli import completion
from ask.cli.program import program_name

# By the name of its parameter. A flag that is not listed is its command's own, and comes first.
_HEADINGS = {
    "What is asked": "immutable_goal options attach_files evidence researcher research_query",
    "Who sits": "handlers panel synthesizers roster scillm_base_url cdp_url headless",
    "Rounds": "rounds answer_timeout unattended",
    "Limits": "max_spend max_calls seat_timeout grace execution_timeout_seconds",
    "The run": "yes dry_run no_transcript detach as_json root ask_id repo target",
}
_FEW_FLAGS = 10  # so few need no headings


class Command(click.Command):
    def __init__(self, *args: Any, example: str = "", unfit: Collection[str] = (), **settings: Any) -> None:
        """`unfit` has the shared flags that it takes but has no use for."""
        super().__init__(*args, **settings)
        self.example, self._unfit = example, unfit
        for each in self.params:
            each.type = completion.Text() if each.type is click.STRING else each.type

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shown = (each for each in self.params if isinstance(each, click.Option) and each.opts[0] not in self._unfit)
        # The flag's own help, without the range that click would add to it.
        rows = {each.name: (row[0], each.help or "") for each in shown if (row := each.get_help_record(ctx))}
        sections = {
            heading: [rows.pop(name) for name in names.split() if name in rows]
            for heading, names in (_HEADINGS if len(rows) > _FEW_FLAGS else {}).items()
        }
        _write({"Options": list(rows.values()), **sections}, formatter)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.example:
            with formatter.section("Example"):
                formatter.write(f"  {shlex.quote(program_name())} {self.example}\n")


class Group(click.Group):
    command_class = Command

    def sections(self) -> Mapping[str, Sequence[click.Command]]:
        """The commands that its help lists, under their headings."""
        return {"Commands": list(self.commands.values())}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {
            heading: [(each.name or "", each.get_short_help_str(80)) for each in commands]
            for heading, commands in self.sections().items()
        }
        _write(sections, formatter)


def command(name: str | None = None, **settings: Any) -> Callable[[Callable[..., Any]], Command]:
    return click.command(name, cls=Command, **settings)


def explained(error: click.UsageError) -> str:
    message, context = error.format_message(), error.ctx
    if message.startswith("Got unexpected extra"):
        message += ". Put text of several words in quotes."
        if context and context.command.name == "QUESTION":  # which is what `ask --yes roundtable "…"` is taken for
            message += " A command goes before its flags."
    elif context and context.command.name == "check" and isinstance(error, click.NoSuchOption):
        message += " Put -- before your command."
    return f"{message} See `{context.command_path if context else program_name()} --help`."


def _write(sections: Mapping[str, list[tuple[str, str]]], formatter: click.HelpFormatter) -> None:
    width = max((len(name) for rows in sections.values() for name, _ in rows if len(name) <= 30), default=0)
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), words) for name, words in rows])
