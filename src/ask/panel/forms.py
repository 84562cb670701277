"""What code reads from each form of reply: five sections, free text, or a critique with its verdict."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from ask.panel import answer
from ask.panel.answer import POSITION, PREAMBLE, Answer
from ask.panel.markdown import with_fences
from ask.panel.packet import without_check_words
from ask.records.dag import Node

# The tasks of the nodes in which a seat speaks.
ANSWER, CRITIQUE = "answer", "critique"
PASS = "pass"

_LEAD = r"[ *_#-]{0,12}"
_VERDICT = re.compile(rf"{_LEAD}VERDICT[*_]{{0,3}} ?[:：][ *_`]{{0,8}}(PASS|FAIL)\b(?! ?(?:/|or\b))", re.IGNORECASE)
_STANCE = re.compile(
    rf"{_LEAD}(?:(?i:stance){_LEAD}:{_LEAD})?(?:(HOLD|REVISE)\b(?! ?(?:/|or\b))|(Hold|Revise)[*_]{{0,3}}(?:[:.]|$))"
)


def read(node: Node, text: str, options: Mapping[str, str]) -> Answer:
    """Free text is all position. A critique's vote is its verdict."""
    if node.task == ANSWER:
        return answer.parse(text, node.letter or "", options)
    verdicts = {match[1].lower() for match in _lines(_VERDICT, text)} if node.task == CRITIQUE else set()
    return Answer([], [], without_check_words(text) or None, verdicts.pop() if len(verdicts) == 1 else None, [], None)


def stance(read: Answer) -> Literal["HOLD", "REVISE"] | None:
    """What a seat says of its earlier position. Lines that conflict say nothing."""
    opening = (each.text for each in read.statements if each.section in (PREAMBLE, POSITION))
    said = {(match[1] or match[2]).upper() for text in opening for match in _lines(_STANCE, text)}
    return "HOLD" if said == {"HOLD"} else "REVISE" if said == {"REVISE"} else None


def _lines(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Those that open with the pattern, outside quotes and code."""
    matches = (pattern.match(line) for line, in_code in with_fences(text.split("\n")) if not in_code)
    return filter(None, matches)
