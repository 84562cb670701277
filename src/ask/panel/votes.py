"""Finds the line on which a seat votes. A wrong vote is far worse than a missing one, so a doubt means no vote."""

import re
from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from itertools import takewhile

from ask.panel.choices import UNCLEAR, Named, ids_in
from ask.panel.markdown import LIST_MARKER, UNSEEN, cells, is_table_rule
from ask.panel.reasoning import unopened_tags

_MARKS = rf"(?:</?(?:b|i|em|strong|code|p|h\d)>|[*_`{UNSEEN}])*+"
_EMOJI = r"[\u2190-\u2bff\U0001f000-\U0001faff]\ufe0f?\s?"
_LEAD = rf"[ {UNSEEN}]{{0,3}}(?:\|\s*+|(?:[-*+•]|\d[.)])\s++|#{{1,6}}\s*+)?(?:{_EMOJI})?"
_QUALIFIER = rf"(?:(?:my|our|final|revised|updated|new|(?:hold|revise){_MARKS}\s?[:.—–-]?){_MARKS}\s{_MARKS}){{0,3}}"
_NEXT_LINE = re.compile(r"(?:[^\S\n]*+\n)++([^\n]++)")
_CONTINUES = re.compile(r"\W*?(?:or\b|and\b|→|->|=>|/)\W*+opt", re.IGNORECASE)
_INTRODUCES_A_QUOTE = re.compile(
    r"\b(?:says?|said|reads?|contains?|holds?|has|wrote|states?|quot\w++|instruct\w++|demands?|asks?|attach\w++|lines?"
    r"|file|example|draft|seat \w{1,2})\b[^.!?]{0,120}[:：][*_]*+$"
    r"|^\s*+>|^\s*+(?:[\"“«']{1,3}$|[“«][^”»]*+$|\"[^\"]*+$)",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"\s*+<!--(?:(?!-->).)*+-->")
_SPOKEN_OF = re.compile(r"[^`]*+`[^`]{9,}+`\s++(?!because|since)\w")  # as in "`CHOICE: opt-2` stands in the notes"
_MOST_LINES = 50  # of a model that is stuck in a loop


class Place(Enum):
    """Where a line stands in an answer."""

    VOTING = auto()
    DOUBTFUL = auto()  # a vote here can contradict another, but is not one by itself
    ELSEWHERE = auto()


@cache
def _label(word: str) -> re.Pattern[str]:
    joint = rf"(?:\s?[:：=]|\s[—–-]\s|\s*+\|(?=.)|\sis\b:?|\s*+#*+$|(?<=[A-Z*])\s(?={_MARKS}opt))"
    gloss = rf"(?:\s?\((?:final|revised|updated|my vote)\){_MARKS})?"
    return re.compile(rf"{_LEAD}{_MARKS}{_QUALIFIER}(?P<word>{word}){_MARKS}{gloss}{joint}", re.IGNORECASE)


class Ballot:
    """The lines of one answer that bear on its vote. `read` says what the words after the label name."""

    def __init__(self, text: str, word: str, read: Callable[[str], Named | None]) -> None:
        self._text, self._word, self._read = text, word, read
        self.lines: list[tuple[int, int]] = []  # the spans that hold a vote and nothing else
        self._votes: set[str] = set()
        self._rivals: set[str] = set()  # named where they are no vote, but cannot be passed over either
        self._mentioned: set[str] = set()
        self._unclear: str | None = None
        self._above, self._opens, self._labels = "", False, 0

    @property
    def attempted(self) -> bool:
        return bool(self._votes or self._rivals or self._unclear)

    def begin_section(self) -> None:
        self._above = ""

    def take(self, start: int, line: str, place: Place) -> int | None:
        """Note one line of the answer. If it is a clear vote, give where in the answer that vote ends."""
        if _COMMENT.fullmatch(line):
            return None
        above, self._above = self._above, line if line.strip() else self._above
        if place is Place.ELSEWHERE or self._labels > _MOST_LINES:
            return None
        if not (label := _label(self._word).match(line)) or (label[0].count("`") == 1 and _SPOKEN_OF.match(line)):
            self._note_mention(line)
            return None
        self._labels += 1
        found, end = self._value(start, line, label)
        quoted = bool(_INTRODUCES_A_QUOTE.search(above[-300:]))
        if found is None or (quoted and self._opens):
            return None
        if found.vote is None:
            self._unclear = self._unclear or " ".join(self._text[start : end or start + len(line)][:120].split())
        elif quoted or place is Place.DOUBTFUL:
            self._rivals.add(found.vote)
        else:
            self._opens = self._opens or not above
            self._votes.add(found.vote)
            self.lines.append((start, end))
            return end
        return None

    def result(self) -> tuple[str | None, str | None]:
        """The vote, or else why the lines that were taken give none."""
        if self._unclear:
            return None, f"its line “{self._unclear}” does not name exactly one option"
        if len(rivals := self._votes | self._rivals | (set() if self._opens else self._mentioned)) > 1 and self._votes:
            return None, f"its {self._word} lines conflict ({', '.join(sorted(rivals)[:5])})"
        if self._labels > _MOST_LINES:
            return None, f"it has over {_MOST_LINES} {self._word} lines"
        if self._votes and any(unopened_tags(self._text)):
            return None, f"its {self._word} line may be part of its reasoning"
        return next(iter(self._votes), None), None

    def _note_mention(self, line: str) -> None:
        """A label in the middle of a line is no vote, but it may be the seat changing its mind."""
        if self._word not in line or line.lstrip().startswith(">"):
            return
        for found in re.finditer(rf"(?<![\"'“‘`]){self._word}\W{{1,6}}(?:is\W+)?(opt[^\s,;]{{1,12}})", line):
            before = line[max(found.start() - 40, 0) : found.start()]
            own = re.search(r"(?:[.!?…]\s|\b(?:my|final|actually|revised|correction|so)\W+)$", before, re.IGNORECASE)
            (self._rivals if own else self._mentioned).update(ids_in(found[1]))

    def _value(self, start: int, line: str, label: re.Match[str]) -> tuple[Named | None, int]:
        """What the label's line names, or the line below it if it has nothing more, and where that ends."""
        at, words, end = start + label.end(), line[label.end() :], start + len(line)
        below = self._below(end)
        if cells(line) and below and is_table_rule(below[0][1]) and not self._read(words.rstrip("| ")):
            rows = list(takewhile(lambda row: cells(row[1]), below[1:]))
            if len(rows) != 1:  # a table that compares the choices
                return None, end
            at, words = rows[0].start(1) + rows[0][1].index("|") + 1, rows[0][1].partition("|")[2]
        elif below and not re.sub(_MARKS, "", words).strip():
            marker = LIST_MARKER.match(words := below[0][1].strip())
            skipped = marker.end() if marker and not marker[0][0].isdigit() else 0
            at, words = below[0].start(1) + below[0][1].index(words) + skipped, words[skipped:]
            if marker and below[1:] and self._read(LIST_MARKER.sub("", below[1][1].strip(), count=1)):
                return UNCLEAR, below[1].end()
        end = at + len(words)
        found = self._read(words.rstrip("| \t"))
        if found is None:  # "Choice: other teams…" and "## Choice of database" are prose
            return UNCLEAR if label["word"].isupper() else None, end
        if found.vote is None or any(_CONTINUES.match(each[1]) for each in self._below(end)[:1]):
            is_prose = not label["word"].isupper() and words.strip().startswith("other ")
            return None if is_prose else UNCLEAR, end
        return found, end if found.length == len(words.rstrip("| \t")) else at + found.length

    def _below(self, end: int) -> list[re.Match[str]]:
        """The next three lines that are not blank."""
        found: list[re.Match[str]] = []
        while len(found) < 3 and (line := _NEXT_LINE.match(self._text, found[-1].end() if found else end)):
            found.append(line)
        return found
