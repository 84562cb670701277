"""Document -> lines for a terminal, in colour where there is one."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from ask.panel.markdown import LIST_MARKER, lines_of
from ask.views import document as d
from ask.views.wrapping import cells_in, wrapped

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
_SEGMENTS_AT_ONCE = 5000

Lines = Iterator[list[d.Span]]


def width_of(console: Console) -> int:
    return max(40, min(console.width, WIDEST))


def label_width(labels: Iterable[str]) -> int:
    return max(10, *(len(label) + 2 for label in labels), 0)


def draw(document: d.Document, console: Console) -> None:
    """It is printed a part at a time, so a long report is never in memory as lines."""
    segments = _segments(_lines(document, width_of(console)))
    while some := list(islice(segments, _SEGMENTS_AT_ONCE)):
        console.print(Segments(some), soft_wrap=True)


def _segments(lines: Lines) -> Iterator[Segment]:
    styles, end = {name: Style.parse(style) if style else None for name, style in STYLES.items()}, Segment.line()
    for line in lines:
        while line and not line[-1].text.strip():
            line.pop()
        for place, (text, style) in enumerate(line, 1):
            yield Segment(text.rstrip() if place == len(line) else text, styles[style])
        yield end


def _lines(document: d.Document, width: int) -> Lines:
    for index, block in enumerate(document):
        above = document[index - 1] if index else None
        if above and not (isinstance(above, d.Title) or (isinstance(above, d.Heading) and above.level > 2)):
            yield []
        yield from _block(block, width)


def height(line: d.Line, width: int) -> int:
    return sum(1 for _ in wrapped(line, width))


def lines_in(document: d.Document, width: int) -> int:
    return sum(1 for _ in _lines(document, width))


def opening(text: str, width: int, most: int) -> str:
    """As much of someone's text as a quotation shows in `most` lines. Where it is cut, it ends in a mark."""

    def fits(start: str) -> bool:
        return sum(1 for _ in islice(_quotation(start, width - 2), most + 1)) <= most

    if len(text) <= 2 * width * most and fits(text):
        return text
    start = text[: width * most]
    while start and not fits(f"{start}\n…"):
        start = start[: -width // 4]
    whole_lines, whole_words = start.rpartition("\n")[0], start.rpartition(" ")[0]
    start = next((each for each in (whole_lines, whole_words) if each and len(start) - len(each) < width), start)
    # On the last row of a table or the fence of some code, the mark would spoil it.
    return start.rstrip() + ("\n…" if start.rstrip().endswith(("|", "```", "~~~")) else " …")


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


def _block(block: d.Block, width: int) -> Lines:
    match block:
        case d.Title():
            yield from wrapped([d.Span(block.status, d.status_style(block.status)), d.strong(f": {block.text}")], width)
        case d.Heading():
            yield from wrapped([d.strong(block.text)], width)
            if block.level == 2:
                yield [d.faint("─" * min(cells_in(block.text), width))]
        case d.Paragraph():
            yield from wrapped(block.line, width)
        case d.Rows():
            above, size = "", label_width(label for label, _ in block.rows)
            for label, line in block.rows:
                lead = "" if label == above and not block.repeats else label
                yield from _hanging(lead.ljust(size), line, width, block.indent)
                above = label or above
        case d.Items():
            for item in block.items:
                yield from _hanging("• ", item.line, width)
                for child in item.children:
                    yield from _hanging("    ", child, width)
        case d.Quotation():
            yield from wrapped(block.by, width)
            yield from ([d.faint("│ "), *line] for line in _quotation(block.text, width - 2))
        case d.Table():
            yield from _table(block, width)
        case d.Annotated():
            yield from _lines([block.code, block.said], width)
        case d.Verbatim():
            for text in lines_of(d.printable(block.text).expandtabs().removesuffix("\n")) if block.text else ():
                if verdict := _VERDICT.search(text):
                    yield [d.Span(text[: verdict.start()]), d.Span(verdict[0], d.status_style(verdict[0]))]
                else:
                    yield [d.Span(text)]


def _quotation(text: str, width: int) -> Lines:
    for line in d.passages(text.expandtabs(4)):
        if isinstance(line, d.Table):
            yield from _table(line, width)
        elif isinstance(line, d.Verbatim):
            for code in lines_of(line.text):
                if cells_in(code) <= width - 4:  # the usual case, and there may be a million of them
                    yield [d.Span(f"    {code}", "code")]
                else:
                    yield from _hanging("    ", [d.Span(code, "code")], width)
        else:
            words = line.lstrip()
            marker = LIST_MARKER.match(words)
            lead = " " * min(len(line) - len(words), 12) + (marker[0].strip() + " " if marker else "")
            yield from _hanging(lead, d.inline(words[marker.end() :] if marker else words), width)


def _table(table: d.Table, width: int) -> Lines:
    rows: list[d.Line] = [[d.faint(name) for name in table.head], *table.rows]
    sizes = [max(1, *(_cells(d.spans([row[column]])) for row in rows)) for column in range(len(table.head))]
    while sum(sizes) + 2 * (len(sizes) - 1) > width and max(sizes) > 8:
        sizes[sizes.index(max(sizes))] = min(max(sizes) - 1, width)
    for row in rows:
        cells = (wrapped([cell], size) for cell, size in zip(row, sizes, strict=True))
        for parts in zip_longest(*cells, fillvalue=list[d.Span]()):
            line: list[d.Span] = []
            for column, (part, size) in enumerate(zip(parts, sizes, strict=True)):
                gap = d.Span(" " * (size - _cells(part)))
                line += [gap, *part] if column >= len(sizes) - table.numbers else [*part, gap]
                line.append(d.Span("  "))
            yield line


def _cells(line: list[d.Span]) -> int:
    return sum(cells_in(span.text) for span in line)


def _hanging(lead: str, line: d.Line, width: int, indent: int = 0) -> Lines:
    for index, row in enumerate(wrapped(line, width - len(lead) - indent)):
        yield [d.faint(" " * (len(lead) + indent) if index else lead), *row] if lead else row
