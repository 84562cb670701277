"""The little that briefs, answers and reports need to know of Markdown: where code and tables are."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

_FENCE = re.compile(r"\s*(?:[-*+]\s+|\d+[.)]\s+)?(`{3,}(?=[^`]*$)|~{3,})(.*)")
_WRAPPER = re.compile(r"\s*(`{3,}|~{3,})[ \t]*+(\w*)[ \t]*\n")

# Characters that take no room or show nothing, for use inside a pattern's brackets.
UNSEEN = "\xad\u034f\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0"
LIST_MARKER = re.compile(r"(?:[-*+•–]|\(?\d{1,3}[.)])\s+")


def lines_of(text: str) -> Iterator[str]:
    """What `text.split("\\n")` gives, without holding every line at once."""
    start = 0
    while (end := text.find("\n", start)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def with_fences(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a code fence."""
    opened = ""
    for line in lines:
        fence = _FENCE.match(line)
        yield line, bool(opened or fence)
        if fence and not opened:
            opened = fence[1]
        elif fence and fence[1].startswith(opened) and not fence[2].strip():
            opened = ""


def fenced_blocks(text: str) -> Iterator[str]:
    """What stands inside each code fence."""
    for in_code, run in groupby(with_fences(lines_of(text)), lambda pair: pair[1]):
        if in_code:
            yield "\n".join([line for line, _ in run][1:-1])


def cells(line: str) -> list[str] | None:
    """The cells of a table's row, if the line is one."""
    row = line.strip()
    if len(row) < 3 or row[0] != "|" or row[-1] != "|":
        return None
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row[1:-1])]


def is_table_rule(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip(" \t|:-")


def wrapped(text: str) -> tuple[str, int, int] | None:
    """If one fence opens the text and closes it: its language, and where its inside starts and ends."""
    opening = _WRAPPER.match(text)
    body, _, last = text.rstrip().rpartition("\n")
    if opening and last.strip().startswith(opening[1]) and not last.strip(" \t`~") and len(body) >= opening.end():
        return opening[2].lower(), opening.end(), len(body)
    return None


def fence_for(text: str, shortest: int = 3) -> str:
    """A run of backticks that nothing in the text can close."""
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def fenced(text: str) -> str:
    fence = fence_for(text)
    return f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"


def one_line(text: str) -> str:
    return " ".join(text.split())
