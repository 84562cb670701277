"""Puts one entry into a client's config file, or takes it out, and leaves every other byte as it was.

The entry is spliced into the text, which is then parsed to prove the splice. tomlkit finds and writes a TOML entry.
It is not asked to delete one, since it would take the comments above the next table with it.
"""

import json
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import Table

NAME = "ask"

Entry = dict[str, Any]

_STRING = r'"(?>[^"\\\n]|\\.)*+"'
_JSON_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/|\A\ufeff", re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")


class Config(ABC):
    """A file's text. Every method raises ValueError if that cannot be read, or cannot be changed safely."""

    table: str

    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = "\r\n" if "\r\n" in text else "\n"
        try:
            self.data: dict[str, Any] = self._parsed()
        except ValueError as error:
            raise ValueError(f"it is not valid {type(self).__name__.upper()}: {error}") from error
        if not (isinstance(self.data, dict) and isinstance(self.data.get(self.table, {}), dict)):
            raise ValueError(f"it should be a mapping, and so should its {self.table}")
        self.entry = self.data.get(self.table, {}).get(NAME)

    def with_entry(self, entry: Entry) -> str:
        return self._proven(self._added(entry) if self.entry is None else self._replaced(entry), entry)

    def without_entry(self, *, keep_table: bool) -> str:
        return self._proven(self._removed(keep_table), None)

    def _proven(self, text: str, entry: Entry | None) -> str:
        def rest(config: Config) -> dict[str, Any]:
            servers = config.data.get(self.table, {})
            return config.data | {self.table: {name: each for name, each in servers.items() if name != NAME}}

        with suppress(ValueError):
            if (after := type(self)(text)).entry == entry and rest(after) == rest(self):
                return text
        raise ValueError(f"its {self.table} is written in a way that ask cannot change safely")

    @abstractmethod
    def is_annotated(self) -> bool:
        """Whether someone has written a comment inside the entry."""

    @abstractmethod
    def _parsed(self) -> Any: ...

    @abstractmethod
    def _added(self, entry: Entry) -> str: ...

    @abstractmethod
    def _replaced(self, entry: Entry) -> str: ...

    @abstractmethod
    def _removed(self, keep_table: bool) -> str: ...


class Toml(Config):
    table = "mcp_servers"

    def is_annotated(self) -> bool:
        start, end = self._span()
        return self.text.count("#", start, end) > json.dumps(self.entry, default=str).count("#")

    def _parsed(self) -> Any:
        return tomllib.loads(self.text.removeprefix("\ufeff"))

    def _added(self, entry: Entry) -> str:
        return self.text + (self.newline if self.text else "") + self._written(entry)

    def _replaced(self, entry: Entry) -> str:
        start, end = self._span()
        return self.text[:start] + self._written(entry) + self.text[end:]

    def _removed(self, keep_table: bool) -> str:
        start, end = self._span()
        before, after = self.text[:start], self.text[end:]
        spaced = not after or before.endswith(self.newline * 2)
        return (before.removesuffix(self.newline) if spaced else before) + after

    def _written(self, entry: Entry) -> str:
        return tomlkit.dumps({self.table: {NAME: entry}}).replace("\n", self.newline)

    def _span(self) -> tuple[int, int]:
        """From its header to its last value. A comment after that belongs to whatever follows."""
        document: Any = tomlkit.parse(self.text.removeprefix("\ufeff"))
        table = document[self.table][NAME]
        if isinstance(table, Table) and not any(isinstance(value, Table) for value in table.values()):
            body, trivia = table.value.body, table.trivia
            while body and body[-1][0] is None:  # a blank line or a comment
                body.pop()
            header = f"{trivia.indent}[{table.display_name}]{trivia.comment_ws}{trivia.comment}{trivia.trail}"
            if (start := self.text.find(own := header + table.as_string())) >= 0:
                return start, start + len(own)
        raise ValueError(f"its entry for {NAME} is not a table [{self.table}.{NAME}]")


class _Member(NamedTuple):
    start: int
    value: int
    end: int


class Json(Config):
    """JSON with comments."""

    table = "mcpServers"

    def __init__(self, text: str) -> None:
        text = text if text.strip("\ufeff \t\r\n") else "{}\n"
        # Comments become spaces, so that a place in this is the same place in the text.
        self._bare = _JSON_COMMENT.sub(lambda found: found[1] or " " * len(found[0]), text)
        super().__init__(text)
        self._top = self._bare.index("{")
        self._indent = found[1] if (found := re.search(r'\n([ \t]+)"', self._bare)) else "  "

    def is_annotated(self) -> bool:
        start, _, end = self._member(self._servers().value, NAME)
        return self.text[start:end] != self._bare[start:end]

    def _parsed(self) -> Any:
        try:
            return json.loads(self._bare)
        except json.JSONDecodeError as error:
            raise json.JSONDecodeError(error.msg, self.text, error.pos) from error  # with the file's own line

    def _added(self, entry: Entry) -> str:
        """As the first member, where it needs no comma on anyone else's line."""
        inside = self.table in self.data
        brace, depth = (self._servers().value, 2) if inside else (self._top, 1)
        key, value = (NAME, entry) if inside else (self.table, {NAME: entry})
        member = f'{self.newline}{self._indent * depth}"{key}": {self._written(value, depth)}'
        at = brace + 1
        if rest_of_line := re.compile(r"[ \t]*(?=\r?\n)").match(self._bare, at):
            at = rest_of_line.end()
        if any(self._members(brace)):
            member += ","
        elif not rest_of_line:
            member += self.newline + self._indent * (depth - 1)
        return self.text[:at] + member + self.text[at:]

    def _replaced(self, entry: Entry) -> str:
        _, start, end = self._member(self._servers().value, NAME)
        return self.text[:start] + self._written(entry, 2) + self.text[end:]

    def _removed(self, keep_table: bool) -> str:
        after = Json(self._without(self._servers().value, NAME))
        _, start, end = after._servers()
        return after.text if keep_table or after.text[start:end] != "{}" else after._without(after._top, self.table)

    def _without(self, brace: int, name: str) -> str:
        start, _, end = self._member(brace, name)
        before, after = self.text[:start], self.text[end:]
        if self._bare[end:].lstrip().startswith(","):
            comma = self._bare.index(",", end) - end
            after = after[:comma] + after[comma + 1 :]
        elif (left := self._bare[:start].rstrip()).endswith(","):
            before = before[: len(left) - 1] + before[len(left) :]
        if before.rstrip() == self.text[: brace + 1] and after.lstrip().startswith("}"):
            return before.rstrip() + after.lstrip()
        # Its line goes too, unless what follows would then join a comment.
        if after.startswith(("\n", "\r\n")) or before.rstrip() == self.text[: brace + 1]:
            before = re.sub(r"\r?\n[ \t]*\Z", "", before)
        return before + after

    def _written(self, value: Entry, depth: int) -> str:
        lines = json.dumps(value, indent=self._indent, ensure_ascii=False).split("\n")
        return (self.newline + self._indent * depth).join(lines)

    def _servers(self) -> _Member:
        return self._member(self._top, self.table)

    def _member(self, brace: int, name: str) -> _Member:
        return dict(self._members(brace))[name]

    def _members(self, brace: int) -> Iterator[tuple[str, _Member]]:
        def skip(at: int) -> int:
            return found.end() if (found := _BETWEEN.match(self._bare, at)) else at

        read, end = json.JSONDecoder().raw_decode, brace + 1
        while self._bare[start := skip(end)] != "}":
            key, end = read(self._bare, start)
            _, end = read(self._bare, value := skip(end))
            yield key, _Member(start, value, end)
