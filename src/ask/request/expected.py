"""Reads the cell in which a row of a batch names its right option."""

import re
import unicodedata

from ask import key_gate
from ask.panel.markdown import one_line
from ask.records.errors import BadInput
from ask.records.request import Brief
from ask.request import brief as briefs

_SHOWN_OPTIONS = 10
_SHOWN_CHARS = 60
_TYPOGRAPHY = str.maketrans("‘’“”–−", "''\"\"--")
# 1.000 is a thousand in much of the world, so three decimals are not read as a number.
_NUMBER = re.compile(r"(-?)(\d+)(?:\.(\d{1,2}|\d{4,}))?(%?)")


def option_named(cell: str, brief: Brief) -> str:
    """The id of the option that the cell names, by its id or its whole text. Nothing is guessed."""
    if not brief.options:
        raise BadInput("It has an expected answer, but no options to vote on. Give it `options`, or pass --option.")
    found = _matching(cell, brief)
    # "B) Rome" is stored as the option "Rome", so a cell that was copied from the list is read as the list was.
    if not found and len(as_listed := briefs.of_fields({"options": cell}).options) == 1:
        found = _matching(as_listed[0], brief)
    if len(found) == 1:
        return found[0]
    if found:
        raise BadInput(f"Its expected answer {_shown(cell)} could be {' or '.join(found)}. Reword those options.")
    options = [f"{name} {_shown(text)}" for name, text in brief.choices.items()]
    listed = ", ".join(options[:_SHOWN_OPTIONS]) + (", …" if len(options) > _SHOWN_OPTIONS else "")
    raise BadInput(f"Its expected answer {_shown(cell)} is none of its options. Give an id or a text from: {listed}.")


def _matching(cell: str, brief: Brief) -> list[str]:
    """The options that the cell is closest to, since `a` and `A` or `2` and `2.0` may both be on offer."""
    for form in (one_line, _plain, _as_a_spreadsheet_holds):
        wanted = form(cell)
        if found := [name for name, text in brief.choices.items() if wanted in (name, form(text))]:
            return found
    return []


def _as_a_spreadsheet_holds(text: str) -> str:
    """A spreadsheet curls quotes, guards text with a ', and saves 2.50 as 2.5, 007 as 7 and 50% as 50.00%."""
    plain = _plain(text).translate(_TYPOGRAPHY).removeprefix("'")
    number = _NUMBER.fullmatch(plain)
    return f"{number[1]}{number[2].lstrip('0')}.{(number[3] or '').rstrip('0')}{number[4]}" if number else plain


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text).casefold())


def _shown(text: str) -> str:
    whole = one_line(key_gate.masked(text))  # before it is cut, since a part of a key may not be recognised
    return repr(whole if len(whole) <= _SHOWN_CHARS else f"{whole[:_SHOWN_CHARS]}…")
