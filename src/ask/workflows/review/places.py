"""Checks where a finding says it is, against the code that the seats were given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ask.panel.finding_text import Raised
from ask.records.request import Request
from ask.records.review import CodeLine
from ask.workflows.review import context, diff
from ask.workflows.review.diff import Hunk, Line

_NUMBER_AND_SIGN = re.compile(r"\s*(?:\d+(?: [-+ ]|[:|] )|[-+](?![-+]))")
_SHORTEST_QUOTE, _SHORTEST_QUOTE_ALONE = 4, 12  # characters: with a file's name, and without
_AROUND, _MOST_LINES, _LINE_CHARS = 3, 16, 300


class Place(NamedTuple):
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    located: bool = False


@dataclass
class _File:
    lines: dict[int, str] = field(default_factory=dict)  # all that the seats saw of its new side
    in_hunks: dict[int, tuple[Hunk, int]] = field(default_factory=dict)  # where in the diff each of those is
    searchable: list[tuple[int, str, str]] = field(default_factory=list)  # number, sign, and text without spaces

    def add(self, hunk: Hunk) -> None:
        last = max((line.number for line in hunk.lines if line.number), default=max(hunk.start - 1, 1))
        number = hunk.start
        for index, line in enumerate(hunk.lines):  # a removed line is placed where it would have stood
            self.searchable.append((min(number, last), line.sign, _squeezed(line.text)))
            if line.number:
                self.lines[number], self.in_hunks[number] = line.text, (hunk, index)
                number += 1


class Code:
    """The diff and the excerpts of one review."""

    def __init__(self, request: Request) -> None:
        assert request.review
        attached = {file.path: file.text for file in request.attachments}
        self.diff = diff.parse(attached[request.review.diff]).files
        self._counts = request.review.line_counts
        self._files: dict[str, _File] = {}
        self._renamed = {file.old_path: file.path for file in self.diff if file.old_path}
        for file in self.diff:
            known = self._files.setdefault(file.path, _File())
            for hunk in file.hunks if file.new_path else ():
                known.add(hunk)
        for excerpt in request.review.excerpts:
            known = self._files.setdefault(excerpt.path, _File())
            more = {
                n: text for n, text in context.lines_in(attached[excerpt.attachment]).items() if n not in known.lines
            }
            known.lines |= more
            known.searchable += [(number, " ", _squeezed(text)) for number, text in more.items()]
        self._deleted = {file.path for file in self.diff if not file.new_path and not self._files[file.path].lines}

    def locate(self, raised: Raised) -> Place:
        """Quoted code beats a line number, since models miscount."""
        line, end = raised.line, max(raised.end_line or 0, raised.line or 0) or None
        paths = self._named(raised)
        if quoted := self._quoted(raised, paths):
            path, first, last = quoted
            if line and end and line <= first <= end and path in paths and self._has(path, line):
                return Place(path, line, end if self._has(path, end) else max(last, line), located=True)
            return Place(path, first, last, located=True)
        fitting = [path for path in paths if line is None or path in self._deleted or self._has(path, line)]
        if len(fitting) != 1:
            return Place(paths[0] if len(paths) == 1 and raised.path else raised.path, line, end)
        if line is None or end is None or fitting[0] in self._deleted:
            return Place(fitting[0], located=True)
        return Place(fitting[0], line, end if self._has(fitting[0], end) else line, located=True)

    def _has(self, path: str, line: int) -> bool:
        return line in self._files[path].lines or 1 <= line <= self._counts.get(path, 0)

    def _named(self, raised: Raised) -> list[str]:
        """The files that the finding may mean."""
        spaced = (path for path in self._files if " " in path and path.endswith(raised.path or ""))
        if whole_name := next((path for path in spaced if path in raised.whole[:300]), None):
            return [whole_name]  # of which the finding's path is only the part after the last space
        if raised.path is None:
            return [self.diff[0].path] if raised.line and len(self.diff) == 1 else []
        given = raised.path.replace("\\_", "_").replace("\\", "/").removeprefix("./")
        for name in (raised.path, given, re.sub("^[ab]/", "", given)):
            if name in self._files or name in self._renamed:
                return [name if name in self._files else self._renamed[name]]
        is_absolute = given.startswith("/")
        return [
            path for path in self._files if path.endswith(f"/{given}") or (is_absolute and given.endswith(f"/{path}"))
        ]

    def _quoted(self, raised: Raised, paths: list[str]) -> tuple[str, int, int] | None:
        """The file and the lines of the quoted code. Of several, the nearest to the line that was given."""
        if raised.path and not paths:
            return None
        quotes = [(_squeezed(line), _squeezed(_NUMBER_AND_SIGN.sub("", line, count=1))) for line in raised.code]
        shortest = _SHORTEST_QUOTE if paths else _SHORTEST_QUOTE_ALONE
        for offset, forms in enumerate(quotes):
            if not (found := list(self._matches([form for form in forms if len(form) >= shortest], paths))):
                continue
            found = [each for each in found if each[2] != "-"] or found
            if raised.line and paths:
                path, number, _ = min(found, key=lambda each: (abs(each[1] - (raised.line or 0)), each[2] != "+"))
            elif len(changed := {each[:2] for each in found if each[2] != " "} or {each[:2] for each in found}) == 1:
                path, number = changed.pop()
            else:
                continue
            last, lines = number, self._files[path].lines
            for below in quotes[offset + 1 :]:
                last += any(form and form in _squeezed(lines.get(last + 1, "")) for form in below)
            return path, number, last
        return None

    def _matches(self, forms: list[str], paths: list[str]) -> Iterator[tuple[str, int, str]]:
        for path in (paths or self._files) if forms else ():
            for number, sign, text in self._files[path].searchable:
                if forms[0] in text or forms[-1] in text:
                    yield path, number, sign

    def in_diff(self, place: Place) -> bool:
        known = self._files[place.path].in_hunks if place.located and place.path else {}
        first, last = known.get(place.line or 0), known.get(place.end_line or 0)
        return bool(first and last and first[0] is last[0])

    def around(self, place: Place) -> list[CodeLine]:
        """The lines at a place, as the diff has them if it does."""
        if not (place.located and place.path and place.line):
            return []
        file, first, last = self._files[place.path], place.line - _AROUND, (place.end_line or place.line) + _AROUND
        lines = [
            Line(n, " ", file.lines[n]) for n in range(first, min(last, first + _MOST_LINES) + 1) if n in file.lines
        ]
        if place.line in file.in_hunks:
            hunk, at = file.in_hunks[place.line]
            near = hunk.lines[max(at - _MOST_LINES // 2, 0) : at + _MOST_LINES]
            index = {line.number: n for n, line in enumerate(near)}
            lines = near[index.get(first, 0) : index.get(last, len(near)) + 1]
        return [
            CodeLine.model_validate({"number": number, "sign": sign, "text": text[:_LINE_CHARS].rstrip()})
            for number, sign, text in lines[:_MOST_LINES]
            if sign != "\\"
        ]


def _squeezed(text: str) -> str:
    return "".join(text.split())
