"""Finds the commands by listing the folder `commands/`, and imports each one only when it is used."""

import ast
import math
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import click

from ask.cli import help_layout

_FOLDER = Path(__file__).with_name("commands")
_FILES = {path.stem.replace("_", "-"): path for path in sorted(_FOLDER.glob("[a-z]*.py"))}


class FolderGroup(help_layout.Group):
    """The group of all the commands in the folder."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(*args, **settings)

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
