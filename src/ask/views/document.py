"""A page, before it is drawn as Markdown or on a terminal. Text in it is only text: each renderer escapes it."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from textwrap import dedent
from typing import Literal, NamedTuple

from ask.panel.markdown import cells, is_table_rule, lines_of, one_line, with_fences
from ask.records.request import HEADING_MARK

Style = Literal["plain", "strong", "faint", "good", "warn", "bad", "code"]

# Control codes, and the marks that reorder text, could make a terminal show what nobody wrote.
_UNPRINTABLE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Chinese and Japanese put no space around emphasis, so only Latin letters and digits keep `2**8` from being some.
_INLINE = re.compile(
    r"(?<!`)`([^`\n]+)`(?!`)|(?<![\w*])\*\*(?=\S)([^*\n]+)(?<=\S)\*\*(?![\w*])"
    r"|(?<![^\s(])\*(?=[A-Za-z])([^*`\n]+)(?<=\w)\*(?![\w*/])",
    re.ASCII,
)
_FENCE_ALONE = re.compile(r"[^`~]*+[`~]++\s*+[\w+#.-]{0,20}\s*")  # with at most the name of a language
_MOST_COLUMNS = 8  # more do not fit a terminal
# Styles and tables take many times the memory of their text. Past these limits all the text is kept, but drawn plain.
_MOST_SPANS = 100
_MOST_LINES = 5000
_STATUS_STYLES: dict[str, Style] = {
    "PASS": "good",
    "READY": "good",
    "RUNNING": "warn",
    "DEGRADED": "warn",
    "STOPPED": "warn",
    "SKIPPED": "faint",
    "NO_RECEIPT": "faint",
}


class Span(NamedTuple):
    text: str
    style: Style = "plain"


Line = Sequence[Span | str]

LINE_END = Span(" ⏎ ", "faint")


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
    indent: int = 0  # how far a terminal sets in the further lines of a row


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
    typed: bool = False  # a person typed it, so a page does not take it for Markdown


@dataclass(frozen=True)
class Table:
    head: list[str]
    rows: list[list[Span | str]]
    numbers: int = 0  # how many of the last columns are set to the right


@dataclass(frozen=True)
class Verbatim:
    """Lines that must not be wrapped: a chart or a command."""

    text: str


@dataclass(frozen=True)
class Annotated:
    """Lines of a diff, and what someone says of them."""

    lines: list[tuple[int | None, str, str]]  # a line's number, its sign and its text
    marked: range  # the numbers that it is about
    said: Quotation

    @property
    def code(self) -> Verbatim:
        width = max(len(str(number or "")) for number, _, _ in self.lines)
        rows = (f"{'>' if n in self.marked else ' '} {n or '':>{width}} {sign}{text}" for n, sign, text in self.lines)
        return Verbatim("\n".join(rows))


Block = Title | Heading | Paragraph | Rows | Items | Quotation | Table | Verbatim | Annotated
Document = list[Block]
Blocks = Iterator[Block]


def section(title: str, items: list[Item], level: int = 3) -> Document:
    """A list under its heading, or nothing if the list is empty."""
    return [Heading(title, level), Items(items)] if items else []


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def joined(pieces: Iterable[str]) -> str:
    """Unlike `str.join`, this does not hold all the pieces at once."""
    whole = io.StringIO()
    whole.writelines(pieces)
    return whole.getvalue()


def spans(line: Line) -> list[Span]:
    parts = (Span(part) if isinstance(part, str) else part for part in line)
    return [
        part if part.text.isprintable() else Span(printable(part.text).replace("\n", " "), part.style)
        for part in parts
        if part.text
    ]


def plain(line: Line) -> str:
    return "".join(span.text for span in spans(line))


def inline(text: str) -> list[Span]:
    """One line of a model's or a user's text, of whose Markdown only code and emphasis are kept as such."""
    return _limited(_marked(text, "plain"))


def _marked(text: str, style: Style) -> Iterator[Span]:
    if style == "plain" and (heading := HEADING_MARK.match(text)):
        text, style = text[heading.end() :], "strong"
    start = 0
    for match in _INLINE.finditer(text):
        yield Span(text[start : match.start()], style)
        yield from [Span(match[1], "code")] if match[1] else _marked(match[2] or match[3], "strong")
        start = match.end()
    yield Span(text[start:], style)


def _limited(parts: Iterator[Span]) -> list[Span]:
    styled = list(islice(parts, _MOST_SPANS))
    return styled if len(styled) < _MOST_SPANS else [*styled, Span(joined(part.text for part in parts))]


def passages(text: str) -> Iterator[Verbatim | Table | str]:
    """Someone's text as its code, its tables and its other lines. One of very many lines is left as it was typed."""
    if text.count("\n") >= _MOST_LINES:
        yield Verbatim(printable(text))
        return
    marked = with_fences(printable(text).split("\n"))
    for (in_code, is_row), run in groupby(marked, lambda pair: (pair[1], not pair[1] and bool(cells(pair[0])))):
        lines = [line for line, _ in run]
        if in_code:
            opening = [] if _FENCE_ALONE.fullmatch(lines[0]) else lines[:1]
            closed = len(lines) > 1 and not lines[-1].strip(" `~")
            yield Verbatim(dedent("\n".join([*opening, *(lines[1:-1] if closed else lines[1:])])))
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


def words(text: str, *, line_ends: bool = False) -> list[Span]:
    """The text on one line. Code keeps a mark where its lines end, and with `line_ends` all of the text does."""
    return _limited(_words(text, line_ends))


def _words(text: str, line_ends: bool) -> Iterator[Span]:
    begun = False
    for in_code, run in groupby(with_fences(lines_of(text)), lambda pair: pair[1]):
        lines = (one_line(line) for line, _ in run)
        for index, line in enumerate(line for line in lines if line and not _is_frame(line, in_code)):
            if begun:
                yield LINE_END if line_ends or (in_code and index) else Span(" ")
            begun = True
            if in_code:
                yield Span(line, "code")
            else:
                yield from _marked(line[1:-1].strip() if cells(line) else line, "plain")


def _is_frame(line: str, in_code: bool) -> bool:
    return bool(re.fullmatch(r"(`{3,}+|~{3,}+)\w{0,20}", line)) if in_code else is_table_rule(line)


def quoted(text: str, *, line_ends: bool = False) -> list[Span]:
    return [Span("“"), *words(text, line_ends=line_ends), Span("”")]


def as_typed(text: str) -> list[Span]:
    """A person's words in quotes, of which none is taken for Markdown."""
    marked = (span for line in map(one_line, lines_of(text)) if line for span in (LINE_END, Span(line)))
    return [Span("“"), *_limited(islice(marked, 1, None)), Span("”")]


def strong(text: str) -> Span:
    return Span(text, "strong")


def faint(text: str) -> Span:
    return Span(text, "faint")


def status_style(status: str) -> Style:
    """A title may also open with a label, such as "Answer", which is not in capitals."""
    return _STATUS_STYLES.get(status, "bad" if status.isupper() else "strong")


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or usd == 0 else f"${max(usd, 0.0001):.4f}"
