"""Document -> Markdown, in which no text can become a link, an image, HTML or a heading."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, pairwise

from ask.panel.markdown import LIST_MARKER, fence_for, fenced, lines_of
from ask.views import document as d

# Only what could start markup is escaped, so that the source stays readable.
_BEFORE_MARKUP = re.compile(r"(?=[\\`*<~|]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[:]|&#?\w+;)")
_BLOCK_START = re.compile(r"^\s*(?>(?:[-+]|\d+[.)])\s+)*+[#>=]|^[-+\d.)\s]*-(?=\s*$)")
_KINDS: dict[d.Style, d.Style] = {
    "strong": "strong",
    "good": "strong",
    "warn": "strong",
    "bad": "strong",
    "code": "code",
}


def to_markdown(document: d.Document) -> str:
    return "\n\n".join(filter(None, map(_block, document))) + "\n"


def _block(block: d.Block) -> str:
    match block:
        case d.Title():
            return f"# {block.status}: {_line([block.text])}"
        case d.Heading():
            return f"{'#' * block.level} {_line([block.text])}"
        case d.Paragraph():
            return _line(block.line)
        case d.Rows():
            return "\n".join(
                f"- **{label}:** {_line(line)}" if label else f"  - {_line(line)}" for label, line in block.rows
            )
        case d.Items():
            lines = ([f"- {_line(item.line)}", *(f"  - {_line(c)}" for c in item.children)] for item in block.items)
            return "\n".join(line for item in lines for line in item)
        case d.Quotation():
            return f"{_line(block.by)}\n" + d.joined(f"\n> {line}".rstrip() for line in _quotation(block))
        case d.Table():
            rule = ["---"] * (len(block.head) - block.numbers) + ["--:"] * block.numbers
            cells: list[d.Line] = [block.head, *block.rows]
            head, *rows = ([_line([cell]) for cell in row] for row in cells)
            return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))
        case d.Annotated():
            return f"{_block(block.code)}\n\n{_block(block.said)}"
        case d.Verbatim():
            return fenced(d.printable(block.text))


def _quotation(block: d.Quotation) -> Iterator[str]:
    for part, after in pairwise(chain(d.passages(block.text), [""])):
        if isinstance(part, str) and block.typed:
            runs_on = part.strip() and isinstance(after, str) and after.strip() and not LIST_MARKER.match(after.strip())
            yield _line([part]) + ("\\" if runs_on else "")  # which keeps the line break
        elif isinstance(part, str):
            yield _line(d.inline(part))
        else:
            yield from lines_of(f"\n{_block(part)}\n" if isinstance(part, d.Table) else _block(part))


def _line(line: d.Line) -> str:
    text = "".join(map(_span, _merged(line)))
    return _BLOCK_START.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)


def _merged(line: d.Line) -> list[d.Span]:
    """Neighbours are escaped together, so that markup cannot be put together from two of them."""
    plain = (d.Span(span.text, _KINDS.get(span.style, "plain")) for span in d.spans(line) if span.text)
    runs = (list(run) for _, run in groupby(plain, key=lambda span: span.style))
    return [d.Span("".join(span.text for span in run), run[0].style) for run in runs]


def _span(span: d.Span) -> str:
    if span.style == "code":
        fence = fence_for(span.text, 1)
        return f"{fence} {span.text} {fence}" if len(fence) > 1 else f"`{span.text}`"
    text = _BEFORE_MARKUP.sub(r"\\", span.text)
    return text.replace(text.strip(), f"**{text.strip()}**", 1) if span.style == "strong" and text.strip() else text
