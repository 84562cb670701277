"""Reads a JSON Lines or CSV file of briefs, a row at a time. A row is data: it names no file and no seat."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any, TextIO

from ask.panel.markdown import one_line
from ask.records.errors import BadInput, did_you_mean
from ask.records.limits import MAX_INPUT_BYTES
from ask.records.request import Brief
from ask.request import brief as briefs
from ask.request.text import as_typed

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")

_ID, _BRIEF, _QUESTION = "id", "brief", "question"
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # in a file of one column, a comma is part of the text
_HEADER_LINES = 10  # a title may stand above the header
_MOST_PASSED_OVER = 8 * MAX_INPUT_BYTES  # of a line that is too long, to reach the rows below it
_MOST_SUGGESTED = 100  # the columns among which a misspelt one is looked for
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_FENCE = re.compile(r"```\w*\s*")  # as around text that is pasted from a chat
_TOO_LONG = "It is past the limit of 8 MiB for a brief. Send less."
_NOT_UTF8 = "It is not UTF-8 text, or holds a NUL. Save the file as UTF-8."


@dataclass(frozen=True)
class Row:
    line: int  # where it begins
    id: str | None = None
    brief: Brief | None = None
    problem: str = ""  # why it has no brief
    unknown: tuple[str, ...] = ()  # its columns that are no field of a brief
    expected: str = ""  # the right option, as the user wrote it
    plain: Brief | None = None  # the brief, if it has a goal only by reading a label such as `Goal` as one

    def with_plain_goal(self) -> "Row":
        """The row as it is read when no goal is given for all of them."""
        unknown = tuple(key for key in self.unknown if not briefs.is_plain_goal(key))
        return replace(self, brief=self.plain, unknown=unknown) if self.plain else self


class _Expected:
    """The column that has the right answers, if there is one. It is taken out of each row before a brief is made."""

    def __init__(self, given: str | None) -> None:
        self._given, self._column = given, None if given is None else _column(given)
        self._found, self._others = given is None, set[str]()
        if given is not None and (self._column in ("", _ID, _BRIEF) or briefs.field_named(given)):
            raise BadInput(f"--expected {given!r}: name a column that holds nothing but each row's right option.")

    def split(self, data: Mapping[str, Any]) -> tuple[dict[str, Any], list[Any]]:
        """The row without that column, and whatever it had there."""
        kept, taken = {}, []
        for key, value in data.items():
            if _column(key) == self._column:
                taken.append(value)
            elif _column(key) == _BRIEF and isinstance(value, dict):
                kept[key] = {name: item for name, item in value.items() if _column(name) != self._column}
                taken += [item for name, item in value.items() if name not in kept[key]]
            else:
                kept[key] = value
        self._found = self._found or bool(taken)
        self._others.update(islice(kept, 0 if self._found else _MOST_SUGGESTED - len(self._others)))
        return kept, taken

    def require(self, name: str) -> None:
        """Were the name only misspelt, the real column would go to the seats."""
        if not self._found:
            near = did_you_mean(self._given or "", self._others)
            raise BadInput(f"--expected: {name} has no column {self._given!r}.{near} Nothing was sent.")


def read(source: IO[bytes], name: str, expected: str | None = None) -> Iterator[Row]:
    """Raises BadInput only if the file as a whole cannot be used. `name` is the file's, as the user gave it.

    `expected` names the column of right answers. That JSON Lines has none is known only after its last row.
    """
    column = _Expected(expected)
    with open(source.fileno(), encoding="utf-8-sig", errors="surrogateescape", closefd=False) as file:
        file.seek(0)
        lines = _Lines(file, name)
        head = list(islice(lines, _HEADER_LINES))
        lines.again.extend(head)
        lines.number = 0
        if "\0" in "".join(head[:1]):
            raise BadInput(f"{name} is not UTF-8 text, as UTF-16 and workbooks are not. Save it as CSV UTF-8.")
        if not head:
            return
        is_json = Path(name).suffix.lower() in JSON_SUFFIXES
        yield from (_json_rows if is_json else _csv_rows)(lines, head, name, column)


class _Lines(Iterator[str]):
    """Counts lines, takes them back, and keeps no more of one than shows it to be too long."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self.number = 0
        self.again: deque[str] = deque()

    def __next__(self) -> str:
        if self.again:
            line = self.again.popleft()
        else:
            line = rest = self._file.readline(MAX_INPUT_BYTES + 1)
            passed = len(line)
            while rest and not rest.endswith("\n"):
                if passed > _MOST_PASSED_OVER:
                    raise BadInput(f"{self._name}, line {self.number + 1}: {_TOO_LONG}")
                passed += len(rest := self._file.readline(MAX_INPUT_BYTES))
        if not line:
            raise StopIteration
        self.number += 1
        return line if len(line) > MAX_INPUT_BYTES else as_typed(line)  # files that were joined each bring a mark


def _json_rows(lines: _Lines, head: list[str], name: str, expected: _Expected) -> Iterator[Row]:
    if (start := "".join(head).lstrip().partition("\n")[0].strip()) == "{" or start.startswith("["):
        raise BadInput(f"{name} is not JSON Lines, which has one object on each line. `jq -c '.[]'` converts a list.")
    for line in lines:
        if not line.strip() or _FENCE.fullmatch(line):
            continue
        try:
            if len(line) > MAX_INPUT_BYTES:
                raise BadInput(_TOO_LONG)
            data = _as_text(
                json.loads(line, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_once)
            )
            if not isinstance(data, dict):
                raise BadInput('It is not a JSON object. Write it as {"brief": "…"}.')
            yield _row(lines.number, data, expected)
        except json.JSONDecodeError as error:
            yield Row(lines.number, problem=f"It is not valid JSON: {error.msg} (column {error.pos + 1}).")
        except RecursionError:
            yield Row(lines.number, problem="It is nested too deeply. Simplify it.")
        except BadInput as error:
            yield Row(lines.number, problem=str(error))
    expected.require(name)


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise BadInput(f"The key {key[:80]!r} is given twice. Keep one.")
        data[key] = value
    return data


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return json.dumps(value) if isinstance(value, bool) else re.sub(r"\r\n?", "\n", value or "")


def _csv_rows(lines: _Lines, head: list[str], name: str, expected: _Expected) -> Iterator[Row]:
    csv.field_size_limit(MAX_INPUT_BYTES)
    above, separator, header = _header(head, name)
    expected.split(dict.fromkeys(header))
    expected.require(name)
    for _ in range(above):  # the header, and any title over it
        next(lines)
    taken: list[str] = []

    def take() -> str:
        taken.append(next(lines))
        if len(taken[-1]) > MAX_INPUT_BYTES:
            raise csv.Error("limit")
        return taken[-1]

    while True:
        number = lines.number + 1
        taken.clear()
        try:
            cells = next(csv.reader(iter(take, None), delimiter=separator, skipinitialspace=True, strict=True), None)
        except csv.Error as error:
            if "limit" in str(error) and (len(taken) > 1 or taken[0].count('"') % 2):
                # Where the cell ends is unknown, and its lines must not be paid for as briefs.
                way = "Close its quote, or send less."
                raise BadInput(f"{name}, line {number}: a quoted cell runs past the limit of 8 MiB. {way}") from error
            # A quote that is never closed must not swallow the rows below it.
            lines.again.extendleft(reversed(taken[1:]))
            lines.number = number
            quotes = 'Its quotes do not pair up. Close each quoted cell, and write a quote inside one as "".'
            yield Row(number, problem=_TOO_LONG if "limit" in str(error) else quotes)
            continue
        if cells is None:
            return
        filled = [(column, cell) for column, cell in zip_longest(header, cells, fillvalue="") if cell.strip()]
        if not filled or _FENCE.fullmatch(taken[0]) or [cell.strip() for cell in cells] == header:
            continue
        row = _row(number, dict(filled), expected)
        if not all(column for column, _ in filled):
            problem = f"It has a cell that the header does not name. Name its column, or quote text with {separator!r}."
            row = Row(number, row.id, problem=problem)
        yield row


def _lines_with(head: list[str], columns: set[str]) -> list[tuple[int, str, list[str]]]:
    """Each way to read a line so that one of these is a cell: where it ends, its separator and its cells."""
    found = []
    for separator in _SEPARATORS:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            found += [
                (reader.line_num, separator, [cell.strip() for cell in cells])
                for cells in reader
                if any({_column(cell), cell.strip().casefold()} & columns for cell in cells)
            ]
    return found


def _header(head: list[str], name: str) -> tuple[int, str, list[str]]:
    """The line on which the header ends, the separator that it shows, and its columns."""
    if not (found := _lines_with(head, {_BRIEF, "objective"}) or _lines_with(head, {_QUESTION})):
        raise BadInput(
            f"{name} has no header with a `brief`, `objective` or `question` column. Add one; "
            "or, if it is JSON Lines, end its name in .jsonl."
        )
    line, separator, header = min(found, key=lambda each: (each[0], -len(each[2])))
    columns = [_column(cell) for cell in header if cell]
    if twice := next((column for column in columns if columns.count(column) > 1), None):
        raise BadInput(f"{name}, line {line}: two columns mean {twice!r}. Keep one.")
    return line, separator if len(header) > 1 else _NO_SEPARATOR, header


def _column(key: str) -> str:
    return briefs.field_named(key) or key.strip().casefold()


def _row(line: int, whole_row: Mapping[str, Any], expected: _Expected) -> Row:
    data, answers = expected.split(whole_row)
    if not {_BRIEF, "objective"} & set(map(_column, data)):
        data = {"objective" if key.strip().casefold() == _QUESTION else key: value for key, value in data.items()}
    own = {_column(key): value for key, value in data.items() if _column(key) in (_ID, _BRIEF)}
    fields = {key: value for key, value in data.items() if value and _column(key) not in own}
    label, given = own.get(_ID, ""), own.get(_BRIEF) or ""
    name = (one_line(_NOT_TEXT.sub("\ufffd", label)) or None) if isinstance(label, str) else None
    try:
        if _NOT_TEXT.search(json.dumps(whole_row, ensure_ascii=False).replace("\\\\", "").replace("\\u0000", "\0")):
            raise BadInput(_NOT_UTF8)
        if len(own) < sum(_column(key) in own for key in data):
            raise BadInput("Its `id` or its `brief` is given twice. Keep one.")
        if not isinstance(label, str) or isinstance(given, list):
            raise BadInput("Its `id` must be text or a number, and its `brief` text or an object.")
        if len(answers) > 1 or not all(isinstance(each, str) for each in answers):
            raise BadInput("Its expected answer must be given once, as one option's id or text.")
        brief = _brief(given, fields, has_goal=True)
        plain = None if brief.immutable_goal else _brief(given, fields, has_goal=False)
    except BadInput as error:
        return Row(line, name, problem=str(error))
    unknown = tuple(key for key in fields if not briefs.field_named(key))
    return Row(line, name, brief, unknown=unknown, expected=_tidy("".join(answers)), plain=plain)


def _brief(given: str | Mapping[str, Any], fields: Mapping[str, Any], *, has_goal: bool) -> Brief:
    """From a row's `brief` and its other columns."""
    if isinstance(given, str):
        whole = briefs.parse(given.strip(), None, has_goal=has_goal)
    else:
        whole = briefs.of_fields(given, has_goal=has_goal)
    parts = briefs.of_fields({key: _tidy(value) for key, value in fields.items()}, has_goal=has_goal)
    joined = {key: "\n\n".join(filter(None, [text, getattr(parts, key)])) for key, text in whole if key != "options"}
    return Brief(options=[*whole.options, *parts.options], **joined)


def _tidy(value: Any) -> Any:
    return as_typed(value).strip() if isinstance(value, str) else value
