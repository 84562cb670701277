"""A page, before it is drawn as Markdown or on a terminal. Text in it is only text: each renderer escapes it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from textwrap import dedent
from typing import Literal, NamedTuple

from ask.panel.markdown import cells, is_table_rule, one_line, with_fences

Style = Literal["plain", "strong", "faint", "good", "warn", "bad", "code"]

# Control codes, and the marks that reorder text, could make a terminal show what nobody wrote.
_UNPRINTABLE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Chinese and Japanese put no space around emphasis, so only Latin letters and digits keep `2**8` from being some.
_INLINE = re.compile(
    r"(?<!`)`([^`\n]+)`(?!`)|(?<![\w*])\*\*(?=\S)([^*\n]+)(?<=\S)\*\*(?![\w*])"
    r"|(?<![^\s(])\*(?=[A-Za-z])([^*`\n]+)(?<=\w)\*(?![\w*/])",
    re.ASCII,
)
_HEADING = re.compile(r" {0,3}#{1,6} +(?=\S)")
_MOST_COLUMNS = 8  # more do not fit a terminal
_STATUS_STYLES: dict[str, Style] = {
    "PASS": "good",
    "READY": "good",
    "Preview": "strong",
    "RUNNING": "warn",
    "DEGRADED": "warn",
    "SKIPPED": "faint",
    "NO_RECEIPT": "faint",
}


class Span(NamedTuple):
    text: str
    style: Style = "plain"


Line = Sequence[Span | str]


@dataclass(frozen=True)
class Title:
    status: str
    text: str


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Rows:
    """Labelled lines. A row with no label is a detail of the one above."""

    rows: list[tuple[str, Line]]
    repeats: bool = False  # whether a terminal shows a label again on the next row


@dataclass(frozen=True)
class Item:
    line: Line
    children: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Items:
    items: list[Item]


@dataclass(frozen=True)
class Quotation:
    """Someone's own words, whole, with their line breaks and code."""

    by: Line
    text: str


@dataclass(frozen=True)
class Table:
    head: list[str]
    rows: list[list[Span | str]]
    numbers: int = 0  # how many of the last columns are set to the right


@dataclass(frozen=True)
class Verbatim:
    """Lines that must not be wrapped: a chart or a command."""

    text: str


Block = Title | Heading | Paragraph | Rows | Items | Quotation | Table | Verbatim
Document = list[Block]


def section(title: str, items: list[Item], level: int = 3) -> Document:
    """A list under its heading, or nothing if the list is empty."""
    return [Heading(title, level), Items(items)] if items else []


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def spans(line: Line) -> list[Span]:
    parts = (Span(part) if isinstance(part, str) else part for part in line)
    return [Span(printable(part.text).replace("\n", " "), part.style) for part in parts if part.text]


def inline(text: str, style: Style = "plain") -> list[Span]:
    """One line of a model's or a user's text, of whose Markdown only code and emphasis are kept as such."""
    if style == "plain" and (heading := _HEADING.match(text)):
        return inline(text[heading.end() :], "strong")
    found, start = [], 0
    for match in _INLINE.finditer(text):
        found.append(Span(text[start : match.start()], style))
        found += [Span(match[1], "code")] if match[1] else inline(match[2] or match[3], "strong")
        start = match.end()
    return [*found, Span(text[start:], style)]


def passages(text: str) -> Iterator[Verbatim | Table | str]:
    """Someone's text as its code, its tables and its other lines."""
    marked = with_fences(printable(text).split("\n"))
    for (in_code, is_row), run in groupby(marked, lambda pair: (pair[1], not pair[1] and bool(cells(pair[0])))):
        lines = [line for line, _ in run]
        if in_code:
            closed = len(lines) > 1 and not lines[-1].strip(" `~")
            yield Verbatim(dedent("\n".join(lines[1:-1] if closed else lines[1:])))
        elif is_row and (table := _table(lines)):
            yield table
        else:
            yield from lines


def _table(lines: list[str]) -> Table | None:
    head, *rows = (cells(line) or [] for line in lines)
    if not rows or not is_table_rule(lines[1]) or len(head) > _MOST_COLUMNS or any(len(r) != len(head) for r in rows):
        return None

    def bare(cell: str) -> str:
        return "".join(span.text for span in inline(cell))

    return Table([*map(bare, head)], [[*map(bare, row)] for row in rows[1:]])


def words(text: str) -> list[Span]:
    """The text on one line. Code keeps a mark where its lines end, since that changes what a command does."""
    found: list[Span] = []
    marked = ((one_line(line), in_code) for line, in_code in with_fences(text.split("\n")))
    for in_code, run in groupby(marked, lambda pair: pair[1]):
        for index, line in enumerate(line for line, _ in run if line and not _is_frame(line, in_code)):
            found += [faint(" ⏎ ") if in_code and index else Span(" ")] if found else []
            found += [Span(line, "code")] if in_code else inline(line[1:-1].strip() if cells(line) else line)
    return found


def _is_frame(line: str, in_code: bool) -> bool:
    return bool(re.fullmatch(r"(`{3,}|~{3,})\w*", line)) if in_code else is_table_rule(line)


def quoted(text: str) -> list[Span]:
    return [Span("“"), *words(text), Span("”")]


def strong(text: str) -> Span:
    return Span(text, "strong")


def faint(text: str) -> Span:
    return Span(text, "faint")


def status_style(status: str) -> Style:
    return _STATUS_STYLES.get(status, "bad")


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or usd == 0 else f"${max(usd, 0.0001):.4f}"
