"""The one place that says what a seat's reply holds: five sections, findings, free text, or a critique's verdict."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from ask.panel import choices, format1
from ask.panel.answer import POSITION, PREAMBLE, Answer, Parser
from ask.panel.markdown import lines_of, with_fences
from ask.panel.packet import without_check_words
from ask.panel.reasoning import with_asides
from ask.panel.votes import Ballot, Place
from ask.records.base import FORMAT_VERSION
from ask.records.dag import Node

# The tasks of the nodes in which a seat speaks.
ANSWER, CRITIQUE, FIND = "answer", "critique", "findings"
PASS = "pass"

_LEAD = r"[ *_#-]{0,12}"
_STANCE = re.compile(
    rf"{_LEAD}(?:(?i:stance){_LEAD}:{_LEAD})?(?:(HOLD|REVISE)\b(?! ?(?:/|or\b))|(Hold|Revise)[*_]{{0,3}}(?:[:.]|$))"
)


def read(
    node: Node, text: str, options: Mapping[str, str], restatement: str = "", format_version: int = FORMAT_VERSION
) -> Answer:
    """What a reply says, once its reasoning is gone. Judging it, reporting it and auditing it all come here.

    `restatement` is the seat's reply when it was asked for its vote again. It supplies a vote and never changes one.
    """
    answer = _read(node.task, node.letter or "", text, tuple(options.items()), format_version)
    if answer.vote or not restatement or not (again := read(node, restatement, options)).vote:
        return answer
    position, condition = answer.position or without_check_words(text), answer.condition or again.condition
    return replace(answer, position=position, vote=again.vote, vote_problem=None, restated=True, condition=condition)


@lru_cache(maxsize=64)  # each step of a run reads the same answers, and a batch has several runs under way
def _read(task: str, letter: str, text: str, options: tuple[tuple[str, str], ...], format_version: int) -> Answer:
    if task == FIND:
        from ask.panel.findings import FindingsParser  # its patterns are slow to compile, and few runs need them

        return FindingsParser.parse(text, letter, dict(options))
    if task == ANSWER:
        return (format1.Format1Parser if format_version == 1 else Parser).parse(text, letter, dict(options))
    verdict = None if task != CRITIQUE else format1.verdict(text) if format_version == 1 else _verdict(text)
    return Answer([], [], without_check_words(text) or None, verdict, [], None)


def _verdict(text: str) -> str | None:
    """A critique's vote, which may stand anywhere in the critic's own words."""
    ballot, start = Ballot(text, "VERDICT", choices.verdict, {}), 0
    for line, aside in with_asides(text):
        if not aside:
            ballot.take(start, line.rstrip(), Place.VOTING)
        start += len(line) + 1
    return ballot.result()[0]


def stance(read: Answer) -> Literal["HOLD", "REVISE"] | None:
    """What a seat says of its earlier position. Lines that conflict say nothing."""
    opening = (each.text for each in read.statements if each.section in (PREAMBLE, POSITION))
    said = {(match[1] or match[2]).upper() for text in opening for match in _stances(text)}
    return "HOLD" if said == {"HOLD"} else "REVISE" if said == {"REVISE"} else None


def _stances(text: str) -> Iterator[re.Match[str]]:
    return filter(None, (_STANCE.match(line) for line, in_code in with_fences(lines_of(text)) if not in_code))
