"""Finds the commands by listing the folder `commands/`, and imports each one only when it is used."""

import ast
import math
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.shell_completion import CompletionItem

from ask.cli import help_layout, question

_FOLDER = Path(__file__).with_name("commands")
_FILES = {path.stem.replace("_", "-"): path for path in sorted(_FOLDER.glob("[a-z]*.py"))}


class FolderGroup(help_layout.Group):
    """The group of all the commands in the folder."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(*args, **settings)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A question's flags may stand before it, where they would be taken for the group's own."""
        own = {name for flag in self.get_params(ctx) for name in flag.opts}
        leads = bool(args) and args[0].startswith("-") and args[0] not in (*own, "--")
        asks = leads and any(question.is_question(each, _FILES) for each in args)
        return super().parse_args(ctx, ["--", *args] if asks else args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0].startswith("-") or question.is_question(args[0], _FILES):
            return question.question.name, question.question, args
        try:
            return super().resolve_command(ctx, args)
        except click.UsageError as error:
            raise click.UsageError(f"{error.format_message()} {question.advice(args[0])}", ctx) from error

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Click's own would import every command."""
        listed = (each for commands in self.sections().values() for each in commands)
        summaries = {each.name or "": each.get_short_help_str(80) for each in listed}
        found = [CompletionItem(name, help=words) for name, words in summaries.items() if name.startswith(incomplete)]
        return found + click.Command.shell_complete(self, ctx, incomplete)

    def sections(self) -> Mapping[str, Sequence[click.Command]]:
        sections: dict[str, list[click.Command]] = {}
        for entry in sorted(map(_help_entry, _FILES)):
            if entry.heading:
                sections.setdefault(entry.heading, []).append(click.Command(entry.name, help=entry.docstring))
        return sections


class _Commands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        module = _FILES[name].stem
        command: click.Command = getattr(import_module(f"ask.cli.commands.{module}"), module)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_FILES)

    def __len__(self) -> int:
        return len(_FILES)


class _HelpEntry(NamedTuple):
    order: float
    name: str
    heading: str | None
    docstring: str | None


def _help_entry(name: str) -> _HelpEntry:
    """What `ask --help` shows of a command. It is read from the source, since importing that would be slow."""
    path, docstring = _FILES[name], None
    constants: dict[str, Any] = {"HELP_HEADING": "Other commands", "HELP_ORDER": math.inf}
    for statement in ast.parse(path.read_bytes()).body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=constant)]) if constant in constants:
                constants[constant] = ast.literal_eval(statement.value)
            case ast.FunctionDef(name=path.stem):
                docstring = ast.get_docstring(statement)
    return _HelpEntry(constants["HELP_ORDER"], name, constants["HELP_HEADING"], docstring)
