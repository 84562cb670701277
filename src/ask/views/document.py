"""A page, before it is drawn as Markdown or on a terminal. Text in it is only text: each renderer escapes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ask.panel.markdown import one_line

Style = Literal["plain", "strong", "faint", "good", "warn", "bad", "code"]

# Control codes, and the marks that reorder text, could make a terminal show what nobody wrote.
_UNPRINTABLE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_INLINE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)|(?<![\w*])\*\*(?=\S)([^*`\n]+)(?<=\S)\*\*(?![\w*])")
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


def inline(text: str) -> list[Span]:
    """One line of a model's or a user's text, of whose Markdown only code and bold are kept as such."""
    found, start = [], 0
    for match in _INLINE.finditer(text):
        found += [Span(text[start : match.start()]), Span(match[1] or match[2], "code" if match[1] else "strong")]
        start = match.end()
    return [*found, Span(text[start:])]


def words(text: str) -> list[Span]:
    return inline(one_line(text))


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
