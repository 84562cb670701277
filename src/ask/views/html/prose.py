"""Someone's Markdown as HTML, with raw HTML and images off, and an address for each statement in it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup, escape

from ask.views.document import printable

# Put around a statement once the blocks are known. They are punctuation, so emphasis beside them still holds.
_OPEN, _CLOSE = "\u2e1c", "\u2e1d"
_SIGN = re.compile(rf"{_OPEN}(\d{{1,9}}){_OPEN}|{_CLOSE}")
_OUTWARD = re.compile(r"https?://", re.IGNORECASE)
_LEAVES = ("inline", "fence", "code_block")
# Parsing takes over a thousand bytes for each mark, so a text past either limit is shown as it was typed.
_MOST_CHARS, _MOST_MARKS = 100_000, 15_000
_MARK = re.compile(r"[!-/:-@\[-`{-~\n]")
_BLOCK_MARKS = re.compile(rf"[\s\d>#*+=|:.)`~_\\{_OPEN}{_CLOSE}-]+")
_LANGUAGE_CHARS = 20
_PIECE_CHARS = 10_000

Statements = tuple[tuple[str, str], ...]  # the id and the exact words of each, in order


def anchor(statement: str) -> str:
    return f"said-{statement}"


def escaped(text: str) -> Iterator[Markup]:
    """In pieces, since escaping can make a text five times as long."""
    return (escape(text[start : start + _PIECE_CHARS]) for start in range(0, len(text), _PIECE_CHARS))


def prose(text: str, statements: Statements = ()) -> Iterator[Markup]:
    text = _clean(text)
    html = _formatted(text, statements) if len(text) <= _MOST_CHARS else None
    yield from _as_typed(text, statements) if html is None else [html]


@lru_cache(maxsize=512)  # the board draws a live page several times a second
def _formatted(text: str, statements: Statements) -> Markup | None:
    """None if it has too many marks, or if parsing would lose words, as it does in very deep nesting."""
    rows = text.split("\n")
    cells = len(rows) * max(row.count("|") for row in rows)  # a table's short rows are filled up with empty cells
    if len(_MARK.findall(text)) + cells > _MOST_MARKS:
        return None
    env = {"ids": [name for name, _ in statements], "places": list(_places(text, statements)), "seen": set()}
    tokens = _parser().parse(text, env)
    kept = "".join(token.content + token.info[:_LANGUAGE_CHARS] for token in tokens if token.type in _LEAVES)
    if len(_BLOCK_MARKS.sub("", kept)) < len(_BLOCK_MARKS.sub("", text)):
        return None
    return Markup(_parser().renderer.render(tokens, _parser().options, env))


def _as_typed(text: str, statements: Statements) -> Iterator[Markup]:
    yield Markup('<p class="typed">')
    at = 0
    for index, start, end in _found(text, statements):
        name = statements[index][0]
        yield from escaped(text[at:start])
        yield Markup('<span data-said="{}" id="{}">').format(name, anchor(name))
        yield from escaped(text[start:end])
        yield Markup("</span>")
        at = end
    yield from escaped(text[at:])
    yield Markup("</p>")


def _clean(text: str) -> str:
    return printable(text).replace(_OPEN, "\u2e0c").replace(_CLOSE, "\u2e0d")


def _found(text: str, statements: Statements) -> Iterator[tuple[int, int, int]]:
    """Each statement's index, and where in the text it starts and ends."""
    at = 0
    for index, (_, said) in enumerate(statements):
        if (words := _clean(said).strip()) and (start := text.find(words, at)) >= 0:
            at = start + len(words)
            yield index, start, at


def _places(text: str, statements: Statements) -> Iterator[tuple[int, int, int, str, str]]:
    """Each statement's index, its first and last line, and its words on those lines."""
    at = line = 0
    for index, start, end in _found(text, statements):
        first, rows = line + text.count("\n", at, start), text[start:end].split("\n")
        at, line = end, first + len(rows) - 1
        yield index, first, line, rows[0].strip(), rows[-1].strip()


def _sign(state: StateCore) -> None:
    places = state.env["places"]
    first_lines, last_lines = [place[1] for place in places], [place[2] for place in places]
    for token in state.tokens:
        if token.type not in _LEAVES or not token.map:
            continue
        (top, bottom), text, at, pieces = token.map, token.content, 0, []
        within = places[bisect_left(last_lines, top) : bisect_left(first_lines, bottom)]
        for index, first, last, head, tail in within:
            # Words that are not found as they were written, such as a table's row, take all that is left.
            start = max(text.find(head, at), at) if first >= top else at
            row = start
            for _ in range(min(last, bottom) - max(first, top + (token.type == "fence"))):
                row = text.find("\n", row) + 1 or len(text)
            found = text.find(tail, row) if last < bottom else -1
            end = len(text) if found < 0 else found + len(tail)
            pieces += [text[at:start], f"{_OPEN}{index}{_OPEN}", text[start:end], _CLOSE]
            at = end
        token.content = "".join([*pieces, text[at:]])


def _text(content: str, env: dict[str, Any]) -> str:
    """The text, escaped, each part of a statement in a span of its own so that no span crosses another tag."""
    html = []
    for place, part in enumerate(_SIGN.split(content)):
        if place % 2:
            env["open"] = env["ids"][int(part)] if part and int(part) < len(env["ids"]) else None
        elif part and (name := env.get("open")):
            address = Markup("") if name in env["seen"] else Markup(' id="{}"').format(anchor(name))
            env["seen"].add(name)
            html.append(Markup('<span data-said="{}"{}>{}</span>').format(name, address, part))
        else:
            html.append(escape(part))
    return "".join(html)


def _restyle(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):  # below every heading of the page
            token.tag = "h4" if token.tag in ("h1", "h2") else "h5"
        if style := token.attrs.pop("style", None):  # the content security policy allows no inline style
            token.attrSet("class", str(style).removeprefix("text-align:"))
        for link in (child for child in token.children or () if child.type == "link_open"):
            link.attrs |= {"title": link.attrs["href"], "rel": "noopener noreferrer", "target": "_blank"}


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_OUTWARD.match(url))


@cache
def _parser() -> MarkdownIt:
    # A reference's definition is drawn as nothing, and no words of an answer may be hidden.
    parser = _Parser("js-default", {"html": False, "breaks": True}).disable(["image", "reference"])
    parser.core.ruler.after("block", "sign", _sign)
    parser.core.ruler.push("restyle", _restyle)
    code = "<pre><code>{}</code></pre>\n"
    for kind, frame in {"text": "{}", "code_inline": "<code>{}</code>", "fence": code, "code_block": code}.items():

        def draw(_: object, tokens: Sequence[Token], at: int, __: object, env: Any, frame: str = frame) -> str:
            return frame.format(_text(tokens[at].content, env))

        parser.add_render_rule(kind, draw)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll"><table>\n')
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser
