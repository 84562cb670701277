"""A unified diff as files, hunks and numbered lines."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ask.panel.markdown import lines_of
from ask.records.errors import BadInput

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_GIT_HEADER = re.compile(r'diff --git ("(?:[^"\\]|\\.)*"|.+?) ("(?:[^"\\]|\\.)*"|[a-z12]/.+|\S+)')
_SAME_NAME = re.compile(r"diff --git (?:[a-z12]/)?(.+) (?:[a-z12]/)?\1")
_ABOUT_A_FILE = re.compile(r"index |(?:old|new|deleted file|new file) mode |(?:dis)?similarity |rename |copy ")
_BINARY = re.compile(r"Binary files (?:(.+) and (.+) )?differ|GIT binary patch")
_CONTEXT_LINES = 3  # blank ones may be trimmed from the end of a saved diff
_MORE_TO_COME = ("diff --git ", "--- ", "+++ ")
_NO_FILE = "/dev/null"


class Line(NamedTuple):
    number: int | None  # on the new side
    sign: str  # a space, + or -, or a backslash for a remark on the line above
    text: str


@dataclass
class Hunk:
    header: str
    start: int  # on the new side
    lines: list[Line] = field(default_factory=list)


@dataclass
class FileDiff:
    header: list[str] = field(default_factory=list)
    old_path: str | None = None  # None for a file that is added
    new_path: str | None = None  # None for a file that is deleted
    hunks: list[Hunk] = field(default_factory=list)
    is_binary: bool = False

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def paths(self) -> set[str]:
        return set(filter(None, (self.old_path, self.new_path)))

    @property
    def lines(self) -> Iterator[Line]:
        return (line for hunk in self.hunks for line in hunk.lines)

    def has_mode(self, mode: str) -> bool:
        return any(_ABOUT_A_FILE.match(line) and line.endswith(f" {mode}") for line in self.header)

    def text(self, *, numbered: bool = False) -> str:
        width = len(str(max((line.number or 0 for line in self.lines), default=0)))
        rows = list(self.header)
        for hunk in self.hunks:
            rows.append(hunk.header)
            rows += [(f"{n or '':>{width}} " if numbered else "") + sign + text for n, sign, text in hunk.lines]
        return "\n".join(rows) + "\n"


class Diff(NamedTuple):
    files: list[FileDiff]
    notes: str  # what stands around them, such as the commit messages of a mailed patch


@lru_cache(maxsize=1)
def parse(text: str) -> Diff:
    """Raises BadInput for a diff that is cut short or damaged."""
    files: list[FileDiff] = []
    notes: list[str] = []
    file: FileDiff | None = None  # the one that the next line may belong to
    lines = enumerate(lines_of(text.removesuffix("\n")), 1)
    for number, line in lines:
        if line.startswith(("diff --cc ", "diff --combined ")):
            raise BadInput(f"Line {number} begins a merge's combined diff. Give the diff against one parent.")
        if header := _GIT_HEADER.fullmatch(line):
            same = _SAME_NAME.fullmatch(line)
            old, new = (same[1], same[1]) if same else (_path(header[1]), _path(header[2]))
            files.append(file := FileDiff([line], old, new))
        elif file and not file.hunks and (_ABOUT_A_FILE.match(line) or line.startswith(("--- ", "+++ "))):
            _take_header(file, line)
        elif line.startswith("+++ ") and notes and notes[-1].startswith("--- "):
            files.append(file := FileDiff([above := notes.pop(), line], _path(above[4:]), _path(line[4:])))
        elif (binary := _BINARY.fullmatch(line)) and ((file and not file.hunks) or binary[1]):
            if not file or file.hunks:
                files.append(file := FileDiff([], _path(binary[1]), _path(binary[2])))
            file.header.append(line)
            file.is_binary, file = True, None
        elif counts := _HUNK.match(line):
            if not file:
                raise _damaged(number)
            file.hunks.append(_hunk(line, counts, lines, number))
        elif file and file.hunks and line.startswith("\\"):
            file.hunks[-1].lines.append(Line(None, "\\", line[1:]))
        elif file and file.hunks and line.startswith(("+", "-")) and not line.startswith("--"):
            raise _damaged(number)
        elif not file or (line and not (file.hunks and line[0] == " ")):  # a change may follow what looks unchanged
            file = None
            notes.append(line)
    if cut := next((each for each in files if not each.hunks and each.header[-1].startswith(_MORE_TO_COME)), None):
        raise BadInput(f"The diff names {cut.path[:200]!r} and lacks its changes. Save it again, as git wrote it.")
    return Diff(files, "\n".join(notes).strip())


def _take_header(file: FileDiff, line: str) -> None:
    file.header.append(line)
    if line.startswith("new file "):
        file.old_path = None
    elif line.startswith("deleted file "):
        file.new_path = None
    elif moved := re.fullmatch(r"(?:rename|copy) from (.+)", line):
        file.old_path = _unquoted(moved[1])
    elif moved := re.fullmatch(r"(?:rename|copy) to (.+)", line):
        file.new_path = _unquoted(moved[1])


def _hunk(header: str, counts: re.Match[str], lines: Iterator[tuple[int, str]], at: int) -> Hunk:
    old, number, new = int(counts[1] or 1), int(counts[2]), int(counts[3] or 1)
    hunk = Hunk(header, number if new else number + 1)
    while old or new:
        at, line = next(lines, (at, None))
        if line is None and old == new <= _CONTEXT_LINES:
            line = ""
        sign = "" if line is None else line[:1] or " "  # an editor may have trimmed a blank line's space
        old, new = old - (sign in " -"), new - (sign in " +")
        if line is None or sign not in " +-\\" or min(old, new) < 0:
            raise _damaged(at)
        hunk.lines.append(Line(number if sign in " +" else None, sign, line[1:]))
        number += sign in " +"
    return hunk


def _damaged(line: int) -> BadInput:
    return BadInput(f"The diff is cut short or damaged at line {line}. Save it again as git wrote it, with no colours.")


def _path(named: str) -> str | None:
    name = _unquoted(named.partition("\t")[0].rstrip(" "))
    return None if name == _NO_FILE else re.sub(r"^(?:[abciow12]/|\./)", "", name)


def _unquoted(name: str) -> str:
    """Git writes an unusual name as a string in C."""
    if not (len(name) > 1 and name[0] == name[-1] == '"'):
        return name
    return (
        codecs.decode(name[1:-1].encode(), "unicode_escape", "replace")
        .encode("latin-1", "replace")
        .decode(errors="replace")
    )
