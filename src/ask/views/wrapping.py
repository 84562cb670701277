"""Breaks text to fit a terminal, a line at a time. Rich's own wrapping holds all of a text's lines at once."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from rich.cells import cell_len

from ask.views.document import Line, Span, spans

_WORD = re.compile(r"(\s*+\S+)(\s*)")
_SHORT = 500  # rich needs many times a text's size to measure it


def cells_in(text: str) -> int:
    """How many of a terminal's columns the text takes."""
    if text.isascii():
        return len(text)
    return sum(cell_len(text[start : start + _SHORT]) for start in range(0, len(text), _SHORT))


def wrapped(line: Line, width: int) -> Iterator[list[Span]]:
    """At least one line, and none ends in a space."""
    parts = [Span(span.text.expandtabs(), span.style) if "\t" in span.text else span for span in spans(line)]
    text = "".join([span.text for span in parts])
    if not text[-1:].isspace() and cells_in(text) <= width:
        yield parts
        return
    index = offset = 0  # the part that the next line starts in, and where in the text that part starts
    for start, end in pairwise(chain([0], _breaks(text, width), [len(text)])):
        row, stop = [], start + len(text[start:end].rstrip())
        while offset < end:
            part = parts[index]
            if piece := part.text[max(start - offset, 0) : max(stop - offset, 0)]:
                row.append(Span(piece, part.style))
            if offset + len(part.text) > end:
                break
            index, offset = index + 1, offset + len(part.text)
        yield row


def _breaks(text: str, width: int) -> Iterator[int]:
    """Where each line but the first starts: before a word, or inside one that is wider than a line."""
    used = 0
    for word in _WORD.finditer(text, 0, len(text.rstrip())):
        size = cells_in(word[1])
        if used and used + size > width:
            yield word.start()
            used = 0
        if size <= width:
            used += size
        else:
            for place, cells in enumerate(map(cell_len, word[1]), word.start()):
                if used and used + cells > width:
                    yield place
                    used = 0
                used += cells
        used += len(word[2])
