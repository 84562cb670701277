"""YAML and JSON as people write them: every value stays the text that was typed, and every key knows its line."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from ask.panel.markdown import wrapped
from ask.records.call import well_formed
from ask.records.errors import BadInput
from ask.records.limits import MAX_YAML_BYTES, MAX_YAML_DEPTH
from ask.request.text import as_typed

_TOO_BIG = "is past the limit of 1 MiB of YAML, counting what its aliases expand to"
_COMMENT = re.compile(r"[ \t]+(#\S{0,40})")
_TOO_DEEP = f"is nested past the limit of {MAX_YAML_DEPTH} levels"


class Bare(str):
    """A value without quotes. It is text unless its field wants a number, so `No` and `3.10` are kept."""

    comment = ""  # the start of one that follows it on its line
    line = 0


class Map(dict[str, Any]):
    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


class Seq(list[Any]):
    def __init__(self) -> None:
        self.lines: list[int] = []


def line_of(data: Any, path: Sequence[str | int]) -> int | None:
    """The line of the deepest key on this path."""
    line = None
    for key in path:
        if not isinstance(data, Map) or key not in data:
            break
        line, data = data.lines.get(str(key), line), data[str(key)]
    return line


def typed(value: Any) -> Any:
    """For free-form data, where nothing else says which bare values are numbers or booleans."""
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, Bare):
        try:
            return json.loads(value.lower(), parse_constant=str)
        except ValueError:
            return str(value)
    return value


def refuse_cut_text(value: Any, source: str, like_text: str) -> None:
    """YAML ends `Refund order #42` at the #. `like_text` is a pattern for comments that were likely meant as text."""
    if isinstance(value, Bare) and re.match(like_text, value.comment):
        raise BadInput(
            f"{source}, line {value.line}: YAML would drop the text from {value.comment!r} on, as a comment. "
            "Put the whole value in quotes or, if that is a comment, put a space after the #."
        )
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        refuse_cut_text(each, source, like_text)


def load(text: str, source: str) -> Any:
    if len(text.encode()) > MAX_YAML_BYTES:
        raise BadInput(f"{source} {_TOO_BIG}. Make it smaller.")
    text = as_typed(text)
    if inside := wrapped(text):
        text = "\n" * text.count("\n", 0, inside[1]) + text[inside[1] : inside[2]]
    if text.lstrip().startswith("{"):
        text = text.replace("\t", " ")  # JSON may be indented with tabs, and YAML may not
    builder = _Builder(source, text)
    try:
        for event in yaml.parse(text, yaml.SafeLoader):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = (
            "Indent with spaces."
            if "\\t" in str(error.problem)
            else "Check its indentation, and quote text that holds `: `."
        )
        raise BadInput(f"{source}, line {line}, is not valid YAML or JSON: {error.problem}. {hint}") from error
    except yaml.YAMLError as error:
        raise BadInput(f"{source} holds a character that YAML does not allow: {str(error).splitlines()[0]}.") from error
    return builder.documents[0] if builder.documents else None


@dataclass
class _Value:
    data: Any
    anchor: str | None
    line: int
    size: int = 1
    depth: int = 0
    key: "_Value | None" = None  # in a mapping, the key that waits for its value


class _Builder:
    """Builds from the parser's events, so that a limit stops it at once and nothing recurses."""

    def __init__(self, source: str, text: str) -> None:
        self.source, self._text = source, text
        self.documents: list[Any] = []
        self._open: list[_Value] = []
        self._anchors: dict[str, _Value] = {}
        self._size = 0

    def take(self, event: Any) -> None:
        line, end = event.start_mark.line + 1, event.end_mark
        if isinstance(event, yaml.CollectionStartEvent):
            self._open.append(
                _Value(Map() if isinstance(event, yaml.MappingStartEvent) else Seq(), event.anchor, line, 1, 1)
            )
            self._count(1, 0)
        elif isinstance(event, yaml.CollectionEndEvent):
            self._place(self._open.pop())
        elif isinstance(event, yaml.ScalarEvent):
            text = well_formed(event.value)  # JSON writes an emoji as two escapes
            data = text if event.style else None if text in ("", "~", "null") else Bare(text)
            if isinstance(data, Bare) and (comment := _COMMENT.match(self._text, end.index)):
                data.comment, data.line = comment[1], end.line + 1
            self._count(len(text) + 1, 0)
            self._place(_Value(data, event.anchor, line, len(text) + 1))
        elif isinstance(event, yaml.AliasEvent):
            if (target := self._anchors.get(event.anchor or "")) is None:
                raise self._error(line, f"*{event.anchor} refers to nothing above it. Quote the value if it is text")
            self._count(target.size, target.depth)
            self._place(_Value(target.data, None, line, target.size, target.depth))

    def _count(self, size: int, depth: int) -> None:
        self._size += size
        if self._size > MAX_YAML_BYTES + 1 or len(self._open) + depth > MAX_YAML_DEPTH:
            raise BadInput(f"{self.source} {_TOO_BIG if self._size > MAX_YAML_BYTES else _TOO_DEEP}. Simplify it.")

    def _place(self, value: _Value) -> None:
        if value.anchor:
            self._anchors[value.anchor] = value
        if not self._open:
            if self.documents and value.data is not None:
                raise self._error(value.line, "a second document begins. Keep one")
            self.documents += [] if value.data is None else [value.data]
            return
        parent = self._open[-1]
        parent.size += value.size
        parent.depth = max(parent.depth, value.depth + 1)
        if isinstance(parent.data, Seq):
            parent.data.append(value.data)
            parent.data.lines.append(value.line)
        elif parent.key is None:
            parent.key = value
        else:
            self._set(parent.data, parent.key, value.data)
            parent.key = None

    def _set(self, mapping: Map, key: _Value, data: Any) -> None:
        if not isinstance(key.data, str):
            raise self._error(key.line, "a key is not text. Quote a value that begins with a bracket")
        if key.data == "<<":
            for other in data if isinstance(data, list) else [data]:
                if not isinstance(other, Map):
                    raise self._error(key.line, "`<<` takes a mapping")
                mapping.update({name: item for name, item in other.items() if name not in mapping})
        elif key.data in mapping.lines:
            raise self._error(
                key.line, f"the key {str(key.data)!r} is already on line {mapping.lines[key.data]}. Keep one"
            )
        else:
            mapping[str(key.data)], mapping.lines[str(key.data)] = data, key.line

    def _error(self, line: int, problem: str) -> BadInput:
        return BadInput(f"{self.source}, line {line}: {problem}.")
