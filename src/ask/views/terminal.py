"""Document -> lines for a terminal, in colour where there is one."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ask.panel.markdown import LIST_MARKER
from ask.views import document as d

WIDEST = 100

STYLES: dict[d.Style, str] = {
    "plain": "",
    "strong": "bold",
    "faint": "dim",
    "good": "bold green",
    "warn": "bold yellow",
    "bad": "bold red",
    "code": "cyan",
}
_VERDICT = re.compile(r"\b(PASS|FAIL|NEEDS_ATTENTION|BLOCKED|SKIPPED|NO_RECEIPT)$")


def width_of(console: Console) -> int:
    return max(40, min(console.width, WIDEST))


def label_width(labels: Iterable[str]) -> int:
    return max(10, *(len(label) + 2 for label in labels), 0)


def draw(document: d.Document, console: Console) -> None:
    lines: list[Text] = []
    for index, block in enumerate(document):
        above = document[index - 1] if index else None
        if above and not (isinstance(above, d.Title) or (isinstance(above, d.Heading) and above.level > 2)):
            lines.append(Text())
        lines += _block(block, width_of(console))
    for line in lines:
        line.rstrip()
    console.print(Text("\n").join(lines), soft_wrap=True)


def height(line: d.Line, width: int) -> int:
    return len(_wrapped(line, width))


def clipped(line: d.Line, width: int, most: int) -> list[d.Span]:
    """The line, cut with a mark if it would take more than `most` lines."""
    whole, room = d.spans(line), width * most
    if sum(len(span.text) for span in whole) <= room and height(whole, width) <= most:
        return whole
    mark = d.Span("…”" if whole[-1].text.endswith("”") else "…")
    while True:
        room -= 3
        kept, left = [], room
        for span in whole:
            kept.append(d.Span(span.text[: max(left, 0)], span.style))
            left -= len(span.text)
        kept = [span for span in kept if span.text]
        if left < 0 and kept and " " in (last := kept[-1]).text[-20:]:
            kept[-1] = d.Span(last.text.rpartition(" ")[0], last.style)
        if room <= 0 or (left < 0 and height([*kept, mark], width) <= most):
            return [*kept, mark]


def _block(block: d.Block, width: int) -> Iterator[Text]:
    match block:
        case d.Title():
            yield from _wrapped(
                [d.Span(block.status, d.status_style(block.status)), d.strong(f": {block.text}")], width
            )
        case d.Heading():
            yield from _wrapped([d.strong(block.text)], width)
            if block.level == 2:
                yield Text("─" * min(cell_len(block.text), width), "dim")
        case d.Paragraph():
            yield from _wrapped(block.line, width)
        case d.Rows():
            above, size = "", label_width(label for label, _ in block.rows)
            for label, line in block.rows:
                yield from _hanging(("" if label == above and not block.repeats else label).ljust(size), line, width)
                above = label
        case d.Items():
            for item in block.items:
                yield from _hanging("• ", item.line, width)
                for child in item.children:
                    yield from _hanging("    ", child, width)
        case d.Quotation():
            yield from _wrapped(block.by, width)
            yield from (Text.assemble(("│ ", "dim"), line) for line in _quotation(block.text, width - 2))
        case d.Table():
            yield from _table(block, width)
        case d.Verbatim():
            for text in d.printable(block.text).splitlines():
                yield (drawn := Text(text))
                if verdict := _VERDICT.search(text):
                    drawn.stylize(STYLES[d.status_style(verdict[0])], verdict.start())


def _quotation(text: str, width: int) -> Iterator[Text]:
    for line in d.passages(text.expandtabs(4)):
        if isinstance(line, d.Table):
            yield from _table(line, width)
        elif isinstance(line, d.Verbatim):
            for code in line.text.split("\n"):
                yield from _hanging("    ", [d.Span(code, "code")], width)
        else:
            words = line.lstrip()
            marker = LIST_MARKER.match(words)
            lead = " " * min(len(line) - len(words), 12) + (marker[0].strip() + " " if marker else "")
            yield from _hanging(lead, d.inline(words[marker.end() :] if marker else words), width)


def _table(table: d.Table, width: int) -> Iterator[Text]:
    rows: list[d.Line] = [[d.faint(name) for name in table.head], *table.rows]
    sizes = [max(1, *(_text([row[column]]).cell_len for row in rows)) for column in range(len(table.head))]
    while sum(sizes) + 2 * (len(sizes) - 1) > width and max(sizes) > 8:
        sizes[sizes.index(max(sizes))] = min(max(sizes) - 1, width)
    for row in rows:
        cells = [_wrapped([cell], size) for cell, size in zip(row, sizes, strict=True)]
        for depth in range(max(map(len, cells))):
            parts = [cell[depth] if depth < len(cell) else Text() for cell in cells]
            for column, (part, size) in enumerate(zip(parts, sizes, strict=True)):
                part.align("right" if column >= len(sizes) - table.numbers else "left", size)
            yield Text("  ").join(parts)


def _hanging(lead: str, line: d.Line, width: int) -> Iterator[Text]:
    for index, text in enumerate(_wrapped(line, width - len(lead))):
        yield Text.assemble((" " * len(lead) if index else lead, "dim"), text)


def _text(line: d.Line) -> Text:
    return Text.assemble(*((span.text, STYLES[span.style]) for span in d.spans(line)))


def _wrapped(line: d.Line, width: int) -> list[Text]:
    text = _text(line)
    return [text] if text.cell_len <= width else list(text.wrap(_measure(), width))


@cache
def _measure() -> Console:
    return Console()
