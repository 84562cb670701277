"""How run format 1 read an answer. Its answers keep their votes and statement ids, and no new one is read this way."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime

from ask.panel.answer import Parser
from ask.panel.choices import ABSTAIN, OTHER
from ask.panel.markdown import lines_of, with_fences
from ask.records.request import Parent, Request
from ask.rundir import Damaged, RunDir

_ASKED_AGAIN = "Asked again after not counting"
_FOLLOWS_UP = "The seats saw an earlier run's result first."
_REASONING = re.compile(r"\s*<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_CHOICE = re.compile(r"\s{0,3}(?:[-*+]\s+|#{1,6}\s*)?[*_]{0,3}CHOICE[*_]{0,3}\s?[:：][\s*_`\"'“\[<]*", re.IGNORECASE)
_OPTION_ID = r"opt(?:ion)?[-‐‑–_ ]?(\d{1,4})(?!\d)"
_VALUE = re.compile(
    rf"{_OPTION_ID}|(other|abstain|\d{{1,4}})(?=[\s*_`\"'”\]>]*(?:$|[(:,;—–（：，；。-]|\.(?!\d)))", re.IGNORECASE
)
_WORD_VALUE = re.compile(rf"{_OPTION_ID}|(other|abstain)\b", re.IGNORECASE)
_SECOND_VALUE = re.compile(
    rf"[\s*_`]*(?:,|/|\||\+|&|or\b|and\b)[\s*_`]*{_OPTION_ID}[\s*_`.]*(?:$|[,/|(]|or\b|and\b)", re.I
)
_TRIMMINGS = re.compile(r"[*_`\"'”\]>.:;,—–：，；。-]*(?:\s+[.:;,—–-]+)*\s*")
_VERDICT = re.compile(r"[ *_#-]{0,12}VERDICT[*_]{0,3} ?[:：][ *_`]{0,8}(PASS|FAIL)\b(?! ?(?:/|or\b))", re.IGNORECASE)


def without_reasoning(reply: str) -> str:
    start = 0
    while block := _REASONING.match(reply, start):
        start = block.end()
    return reply[start:].replace("\r\n", "\n").strip("\ufeff").strip()


def verdict(text: str) -> str | None:
    matches = (_VERDICT.match(line) for line, in_code in with_fences(lines_of(text)) if not in_code)
    verdicts = {match[1].lower() for match in matches if match}
    return verdicts.pop() if len(verdicts) == 1 else None


def asked_again(child: Request, parent: Request | None) -> str | None:
    """The seats that a child of format 1 asked again, which it names only in a sentence."""
    inherited = len(parent.parent.changes) if parent and parent.parent else 0
    changes = child.parent.changes[inherited:] if child.parent and child.format_version == 1 else []
    return next((each[len(_ASKED_AGAIN) :].strip(": .") for each in changes if each.startswith(_ASKED_AGAIN)), None)


def is_follow_up(run: RunDir, parent: Parent, created_at: datetime) -> bool:
    """A follow-up's own children inherit its sentence. Unlike it, they hold a receipt that is older than they are."""
    with suppress(Damaged):
        if parent.changes == [_FOLLOWS_UP]:
            return not any((each := run.receipt(name)) and each.finished_at < created_at for name in run.dag.by_id)
    return False


def step_name(child: Request, parent: Request | None) -> str:
    """What a child of format 1 added to its thread, which it does not record."""
    last, seats = child.rounds[-1], asked_again(child, parent)
    is_new = child.rounds[1:] and not last.optional
    if is_new and not seats and (parent is None or len(child.rounds) > sum(not r.optional for r in parent.rounds)):
        return f"round {len(child.rounds)}{f': {last.focus[:100]}' if last.focus else ''}"
    return f"retried {seats}" if seats else "run again"


class Format1Parser(Parser):
    sentence_end = re.compile(r"(?<=[.!?])(?<!\s\d\.)(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])\s*")
    nothing = re.compile(r"\W*(?:(?:none|n/?a|no position|nothing|tbd)\W*)?", re.IGNORECASE)
    most_blocks = most_headings = math.inf

    def __init__(self, text: str, options: Mapping[str, str]) -> None:
        super().__init__(text, options)
        self.votes: set[str] = set()

    def lines(self, text: str) -> Iterator[tuple[str, bool]]:
        return with_fences(lines_of(text))

    def title(self, line: str) -> None:
        return None

    def choice(self, start: int, line: str) -> int | None:
        if not (label := _CHOICE.match(line)) or (left := self._cast(label, line[label.end() :])) is None:
            return None
        self.ballot.lines.append((start, end := start + len(line) - len(left)))
        return end

    def _cast(self, label: re.Match[str], rest: str) -> str | None:
        """Record the vote, if these words are one, and give what follows it."""
        named = [name for name, text in self.options.items() if _same_words(rest, text)]
        if len(named) == 1 and not re.match(_OPTION_ID, rest, re.IGNORECASE):
            self.votes.add(named[0])
            return ""
        if not (value := _VALUE.match(rest) or ("CHOICE" in label[0] and _WORD_VALUE.match(rest))):
            return None
        word = (value[1] or value[2]).lower()
        self.votes.add(vote := f"opt-{int(word)}" if word.isdecimal() else word)
        if second := _SECOND_VALUE.match(rest, value.end()):
            self.votes.add(f"opt-{int(second[1])}")
        rest = _TRIMMINGS.sub("", rest[value.end() :], count=1)
        if _same_words(rest, self.options.get(vote, "")):
            return ""
        if vote in self.options:
            self.votes.update(name for name, text in self.options.items() if _same_words(rest, text))
        return rest

    def vote(self) -> tuple[str | None, str | None]:
        vote = next(iter(self.votes)) if len(self.votes) == 1 else None
        return vote if vote == ABSTAIN or vote in self.options or (vote == OTHER and self.options) else None, None

    def position_without_section(self, vote: str | None) -> str | None:
        if vote is None:
            return None
        start, end = self.ballot.lines[0]
        start, end = next(((b.start, b.end) for b in self.blocks if b.start >= end), (start, end))
        return self.text[start:end].strip()


def _same_words(text: str, other: str) -> bool:
    words = re.findall(r"\w+", text.casefold())
    return bool(words) and words == re.findall(r"\w+", other.casefold())
