"""Keeps other people's text from acting where it is shown: in a CI log, or in a comment on a pull request."""

import json
import re
from collections.abc import Iterator
from typing import Any

# GitHub's runner obeys a line that begins with `::`, and `##[` anywhere in a line. Azure's obeys `##vso[`.
# The runner compares text as .NET does, which may pass over characters that have no width.
_UNSEEN = "\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f"
_UNSEEN += "\ufeff\U000e0000-\U000e0fff"
_GAP = f"[{_UNSEEN}]*+"
_INDENT = rf"(?>[^\S\r\n]|[{_UNSEEN}])*+"
_COMMAND = re.compile(rf"((?<![^\r\n]){_INDENT}:{_GAP}(?=:)|#{_GAP}#{_GAP}(?:vso)?(?=\[))(.)")
_BEGUN = re.compile(rf"(?:(?<![^\r\n]){_INDENT}(?::{_GAP})?|#{_GAP}(?:#{_GAP}(?:v|vs|vso)?)?)\Z")

# The place after the first character of a mention, a reference to an issue, or an address.
_REFERENCE = r"(?<=@)(?=\S)|(?<=[#!])(?=\d)|(?<=\bGH-)(?=\d)|(?<=:)(?=//)|(?<=www)(?=\.)"
_OUTSIDE_CODE = re.compile(rf"{_REFERENCE}|(?P<kept>\\[\\`]|(?P<fence>`++).*?(?<!`)(?P=fence)(?!`))", re.I | re.DOTALL)
# And that of a tag, a link, or a placeholder in SARIF.
_ANYWHERE = re.compile(_REFERENCE + r"|(?<=<)(?=[a-z/!?])|(?<=\])(?=[(\[:])|(?<=\{)(?=\d)|(?<=&)(?=#|\w+;)", re.I)
_PIECE_CHARS = 65_536
_BREAK = "\N{ZERO WIDTH SPACE}"


class Log:
    """Puts a backslash into each command for a CI runner, in text that arrives a piece at a time."""

    def __init__(self) -> None:
        self._begun = ""  # the end of the text so far, if a command could go on from it

    def __call__(self, piece: str) -> str:
        text = self._begun + piece
        safe = in_log(text)[len(self._begun) :]
        begun = _BEGUN.search(text, max(text.rfind("\n"), 0))
        self._begun = begun[0] if begun else "."
        return safe


def in_log(text: str) -> str:
    return _COMMAND.sub(r"\1\\\2", text)


def in_html(text: str) -> str:
    """The same page, spelled so that a log finds no command in it."""
    return _COMMAND.sub(lambda found: f"{found[1]}&#{ord(found[2])};", text)


def as_json(data: Any) -> Iterator[str]:
    """The same data, spelled so that a log finds no command in it. No line of JSON begins with a colon."""
    for piece in json.JSONEncoder(indent=2).iterencode(data):
        safe = piece.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b")
        for start in range(0, len(safe), _PIECE_CHARS):  # a stream copies what it is given, and a value can be a page
            yield safe[start : start + _PIECE_CHARS]
    yield "\n"


def in_comment(markdown: str) -> str:
    """What `to_markdown` wrote, in which nothing mentions a person or links to anything. Code is left as it is."""
    return in_log(_OUTSIDE_CODE.sub(lambda found: found["kept"] or _BREAK, markdown))


def in_message(line: str) -> str:
    """A line of plain text that looks the same, and stays text even if its reader takes it for Markdown."""
    return _ANYWHERE.sub(_BREAK, line)
