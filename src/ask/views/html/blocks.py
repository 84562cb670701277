"""Any block of a Document as HTML. It comes in pieces, and text enters only through `escaped`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from markupsafe import Markup, escape

from ask.views import document as d
from ask.views.html.prose import escaped, prose

Links = Mapping[str, str]  # a seat's name or a statement's id, to the place that it opens

Pieces = Iterator[str]  # of HTML

_TAGS = {"strong": "strong", "code": "code"}


def line(parts: d.Line, links: Mapping[str, str] = {}) -> Markup:
    return Markup("".join(_line(parts, links)))


def _line(parts: d.Line, links: Links) -> Pieces:
    for span in d.spans(parts):
        if span == d.LINE_END:
            yield "<br>"
            continue
        html: Pieces = escaped(span.text)
        if span.style != "plain":
            html = _in(_TAGS.get(span.style, f'span class="{span.style}"'), html)
        place = links.get(span.text.strip()) if span.style in ("strong", "faint") else None
        yield from _in(f'a class="cite" href="#{escape(place)}"', html) if place else html


def grouped(rows: Iterable[tuple[str, d.Line]]) -> list[tuple[str, list[d.Line]]]:
    """Each label once, with its lines and their details."""
    groups: list[tuple[str, list[d.Line]]] = []
    for label, each in rows:
        if not groups or label not in ("", groups[-1][0]):
            groups.append((label, []))
        groups[-1][1].append(each)
    return groups


def draw(document: Iterable[d.Block], links: Links) -> Iterator[Markup]:
    for block in document:
        yield from map(Markup, chain(_block(block, links), "\n"))


def _block(block: d.Block, links: Links) -> Pieces:
    def each(tag: str, lines: Iterable[d.Line]) -> Pieces:
        return _joined(_in(tag, _line(parts, links)) for parts in lines)

    match block:
        case d.Title():
            return _in("h2", _line([d.Span(block.status, d.status_style(block.status)), ": ", block.text], {}))
        case d.Heading():
            return _in(f"h{block.level}", _line(d.inline(block.text), {}))
        case d.Paragraph():
            return each("p", [block.line])
        case d.Rows():
            rows = (_in("div", each("dt", [[label]]), each("dd", lines)) for label, lines in grouped(block.rows))
            return _in('dl class="rows"', _joined(rows))
        case d.Items():
            items = (
                _in("li", _line(item.line, links), _in("ul", each("li", item.children)) if item.children else ())
                for item in block.items
            )
            return _in('ul class="items"', _joined(items))
        case d.Quotation():
            text = _in('p class="typed"', escaped(d.printable(block.text))) if block.typed else prose(block.text)
            return _in("figure", each("figcaption", [block.by]), _in('blockquote class="prose"', text))
        case d.Table():
            sides = [""] * (len(block.head) - block.numbers) + [' class="right"'] * block.numbers

            def row(tag: str, cells: Iterable[d.Span | str]) -> Pieces:
                pairs = zip(sides, cells, strict=True)
                return _in("tr", _joined(_in(tag + side, _line([cell], {})) for side, cell in pairs))

            body = _joined(row("td", cells) for cells in block.rows)
            return _in('div class="scroll"', _in("table", _in("thead", row("th", block.head)), _in("tbody", body)))
        case d.Annotated():
            code = _joined(_code_line(*each, marked=each[0] in block.marked) for each in block.lines)
            return _in('div class="annotated"', _in('pre class="diff"', code), _block(block.said, links))
        case d.Verbatim():
            return _in('pre class="verbatim"', escaped(d.printable(block.text)))


def _code_line(number: int | None, sign: str, text: str, *, marked: bool) -> Pieces:
    kind = {"+": "added", "-": "removed"}.get(sign, "kept") + " marked" * marked
    return _in(f'span class="{kind}"', _in("i", str(number or "")), escaped(d.printable(f"{sign}{text}\n")))


def _in(tag: str, *inside: Iterable[str]) -> Pieces:
    """`tag` is ours, and may have attributes."""
    return chain([f"<{tag}>"], *inside, [f"</{tag.split()[0]}>"])


def _joined(parts: Iterable[Pieces]) -> Pieces:
    return chain.from_iterable(parts)
