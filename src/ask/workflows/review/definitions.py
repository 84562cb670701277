"""Finds definitions in source code of any usual language, by their keywords and their indentation."""

import re
from collections.abc import Iterator

_KEYWORDS = "def|function|func|fn|fun|sub|class|struct|interface|trait|enum|module|type"
_DEFINITION = re.compile(
    rf"\s*+(?:[\w()]++ ){{0,4}}?(?P<keyword>{_KEYWORDS})\*? (?:\([^()]*\) |self\.)?(?P<name>\w+)"
    # A function that is assigned to a name, then one that has only its type before it.
    r"|\s*+(?:export )?(?:const|let|var) (?P<assigned>\w+)[^=]{0,80}= (?:async )?(?:function|\(|\w+ =>)"
    r"|\s*+(?!(?:if|for|while|switch|catch|return|else|do|try|new|await|with)\b)"
    r"(?:[\w<>\[\],.:*&?]++ ++){0,6}[*&]?(?P<typed>\w+) ?\([^;]*\{\s*$"
)
_CONSTANT = re.compile(r"(?:export |pub )?(?:const |static )?(?P<name>_?[A-Z][A-Z0-9_]{2,})(?::[^=]+)? ?=")
_HOLDERS = ("class", "struct", "interface", "trait", "module")
_LONGEST_LINE = 300
_FARTHEST, _NEARBY = 120, 12  # lines each way: within a function, and outside any


def defined(line: str) -> str | None:
    """The name that a line defines."""
    if found := _DEFINITION.match(line[:_LONGEST_LINE]):
        return found["name"] or found["assigned"] or found["typed"]
    return constant["name"] if (constant := _CONSTANT.match(line)) else None


def enclosing(lines: list[str], number: int, farthest: int = _FARTHEST) -> tuple[range, str | None]:
    """The numbers of the function that holds this line, and its name. Outside one, the lines nearby."""
    number = min(max(number, 1), len(lines))
    for start in _openers(lines, number):
        found = _DEFINITION.match(lines[start - 1][:_LONGEST_LINE])
        if found and found["keyword"] not in _HOLDERS:
            first, last = max(start, number - farthest), min(_end(lines, start), number + farthest)
            return range(first, max(last, number) + 1), defined(lines[start - 1])
    reach = min(_NEARBY, farthest)
    holder = next(filter(None, (defined(lines[start - 1]) for start in _openers(lines, number))), None)
    return range(max(number - reach, 1), min(number + reach, len(lines)) + 1), holder


def _openers(lines: list[str], number: int) -> Iterator[int]:
    """The line itself, then each line above it that is indented less than all between."""
    depth = None
    for at in range(number, max(number - 10 * _FARTHEST, 0), -1):
        line = lines[at - 1]
        if _counts(line) and (depth is None or _indent(line) < depth):
            yield at
            if not (depth := _indent(line)):
                return


def _end(lines: list[str], start: int) -> int:
    depth, last = _indent(lines[start - 1]), start
    for at in range(start + 1, min(start + 10 * _FARTHEST, len(lines)) + 1):
        line = lines[at - 1]
        if _counts(line) and _indent(line) <= depth:
            break
        last = at if line.strip() else last
    return last


def _counts(line: str) -> bool:
    """A blank line, or one that only closes something or opens a body, says nothing of how deep the code is."""
    return bool(line.strip()) and not re.match(r"\s*(?:[)\]}{]|end\b)", line)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
