"""Seats that are named in words: at the start of a brief, or in its Handlers field."""

import re
from collections.abc import Callable

from ask.panel.markdown import LIST_MARKER, one_line

_NAME = r"(?:chutes[ \t]+)?\$?[\w][\w./:@+-]*(?<![:.])"
_AND = r"(?:[ \t]*,[ \t]*(?:and[ \t]+)?|[ \t]+(?:and|&)[ \t]+)"
_NAMES = rf"({_NAME}(?:{_AND}{_NAME})*)"
_ROUNDTABLE = re.compile(
    rf"\s*roundtable[ \t]+(?:with[ \t]+)?{_NAMES},?[ \t]+concurrently(?:[ \t]+on\b:?|:)\s*", re.IGNORECASE
)
_CONCURRENTLY = re.compile(rf"\s*concurrently[ \t]+{_NAMES}[:.,]?(?:\s+|$)", re.IGNORECASE)


def leading_seats(text: str, is_seat: Callable[[str], bool]) -> tuple[list[str], str]:
    """The seats that the text opens with, and the rest of it. "Concurrently running jobs…" names none."""
    if match := _ROUNDTABLE.match(text):
        return split_names(match[1]), text[match.end() :]
    if (match := _CONCURRENTLY.match(text)) and any(map(is_seat, (names := split_names(match[1]))[:5])):
        return names, text[match.end() :]
    return [], text


def split_names(text: str) -> list[str]:
    lines = (
        line[marker.end() :] if (marker := LIST_MARKER.match(line)) else line
        for line in map(one_line, text.splitlines())
    )
    names = (
        name.strip(" \t`[]").rstrip(".") for line in lines for name in re.split(rf"{_AND}|;", line, flags=re.IGNORECASE)
    )
    return [name for name in names if name and name.lower() not in ("none", "not stated", "n/a")]
