"""Any block of a Document as HTML. Text enters only through Markup.format, which escapes it."""

from collections.abc import Iterable, Mapping

from markupsafe import Markup

from ask.views import document as d
from ask.views.html.prose import prose

Links = Mapping[str, str]  # a seat's name or a statement's id, to the place that it opens

_TAGS = {"plain": "{}", "strong": "<strong>{}</strong>", "code": "<code>{}</code>"}


def line(parts: d.Line, links: Mapping[str, str] = {}) -> Markup:
    def drawn(span: d.Span) -> Markup:
        html = Markup(_TAGS.get(span.style, f'<span class="{span.style}">{{}}</span>')).format(span.text)
        place = links.get(span.text.strip()) if span.style in ("strong", "faint") else None
        return Markup('<a class="cite" href="#{}">{}</a>').format(place, html) if place else html

    return _joined(map(drawn, d.spans(parts)))


def grouped(rows: Iterable[tuple[str, d.Line]]) -> list[tuple[str, list[d.Line]]]:
    """Each label once, with its lines and their details."""
    groups: list[tuple[str, list[d.Line]]] = []
    for label, each in rows:
        if not groups or label not in ("", groups[-1][0]):
            groups.append((label, []))
        groups[-1][1].append(each)
    return groups


def draw(document: Iterable[d.Block], links: Links) -> Markup:
    return Markup("\n").join(_block(block, links) for block in document)


def _block(block: d.Block, links: Links) -> Markup:
    def each(tag: str, lines: Iterable[d.Line]) -> Markup:
        return _joined(_in(tag, line(parts, links)) for parts in lines)

    match block:
        case d.Title():
            return _in("h2", line([d.Span(block.status, d.status_style(block.status)), " ", block.text]))
        case d.Heading():
            return _in(f"h{block.level}", line(d.inline(block.text)))
        case d.Paragraph():
            return each("p", [block.line])
        case d.Rows():
            rows = (_in("div", each("dt", [[label]]) + each("dd", lines)) for label, lines in grouped(block.rows))
            return _in('dl class="rows"', _joined(rows))
        case d.Items():
            items = ((line(item.line, links), each("li", item.children)) for item in block.items)
            return _in('ul class="items"', _joined(_in("li", it + (sub and _in("ul", sub))) for it, sub in items))
        case d.Quotation():
            said = _in('blockquote class="prose"', prose(block.text))
            return _in("figure", each("figcaption", [block.by]) + said)
        case d.Table():
            sides = [""] * (len(block.head) - block.numbers) + [' class="right"'] * block.numbers

            def row(tag: str, cells: Iterable[d.Span | str]) -> Markup:
                pairs = zip(sides, cells, strict=True)
                return _in("tr", _joined(_in(tag + side, line([cell])) for side, cell in pairs))

            body = _joined(row("td", cells) for cells in block.rows)
            return _in('div class="scroll"', _in("table", _in("thead", row("th", block.head)) + _in("tbody", body)))
        case d.Verbatim():
            return _in('pre class="verbatim"', d.printable(block.text))


def _in(tag: str, inside: str) -> Markup:
    """`tag` is ours, and may have attributes."""
    return Markup(f"<{tag}>{{}}</{tag.split()[0]}>").format(inside)


def _joined(parts: Iterable[Markup]) -> Markup:
    return Markup("").join(parts)
