"""Finds the line on which a seat votes. A wrong vote is far worse than a missing one, so a doubt means no vote."""

import re
from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import cache
from itertools import takewhile

from ask.panel.choices import CHOOSES, UNCLEAR, Named, ids_in, mentioned, opening
from ask.panel.markdown import LIST_MARKER, UNSEEN, cells, is_table_rule
from ask.panel.reasoning import unopened_tags

_MARKS = rf"(?></?(?:b|i|em|strong|code|p|h\d)>|[*_`{UNSEEN}])*+"
_EMOJI = r"(?![❌✖✗✘🚫⛔👎])[\u2190-\u2bff\U0001f000-\U0001faff]\ufe0f?\s?"
_LEAD = rf"[ {UNSEEN}]{{0,3}}(?:\|\s*+|(?:[-*+•]|\d[.)])\s++|#{{1,6}}\s*+)?(?:{_EMOJI})?"
_QUALIFIER = rf"(?:(?:my|our|final|revised|updated|new|(?:hold|revise){_MARKS}\s?[:.—–-]?){_MARKS}\s{_MARKS}){{0,3}}"
_NEXT_LINE = re.compile(r"(?>[^\S\n]*+\n)++([^\n]++)")
# "and opt-2" goes on with the vote above it, but "And opt-2 loses jobs" is a sentence of its own.
_CONTINUES = re.compile(
    r"(?!(?-i:And) opt-\d+ (?:is|would|can|cannot|\w{2,}s) )\W*?(?:or\b|and\b|→|->|=>|/)\W*+opt", re.IGNORECASE
)
_INTRODUCES_A_QUOTE = re.compile(
    r"\b(?:says?|said|reads?|contains?|holds?|has|wrote|states?|quot\w++|instruct\w++|demands?|asks?|attach\w++|lines?"
    r"|file|example|draft|seat \w{1,2})\b[^.!?]{0,120}[:：][*_]*+$"
    r"|^\s*+>|^\s*+(?:[\"“«']{1,3}$|[“«][^”»]*+$|\"[^\"]*+$)",
    re.IGNORECASE,
)
_SOURCE = re.compile(
    r"\b(?:notes?|attach\w++|files?|brief|packet|documents?|logs?|quot\w++|seat \w{1,2}|(?:last|previous) round)\b",
    re.I,
)
_SAYS = re.compile(r"\b(?:says?|said|reads?|wrote|contains?)[*_]*+[:：]\W*+$", re.IGNORECASE)
_ANSWER = r"(?:answer|vote|choice|position|decision|recommendation|verdict)"
# All that may stand above a vote: a heading or a clause that announces it, a stance, a rule or the check words.
_ANNOUNCES = re.compile(
    rf"[\W_]*+(?:(?:(?:after|having|based on|given|on balance)\b[^,:]{{0,120}}, |so,? |here is |here['’]s )?"
    rf"(?:my |our )?(?:final )?{_ANSWER}(?: is)?(?: as follows)?|(?:stance\W++)?(?:hold|revise)|check:[\w ]++)[\W_]*+"
    rf"|[\s*_=|:{UNSEEN}-]*+",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"(?>[^.!?…]|[.!?](?=\w))++")
_STANCE = re.compile(r"\W*+(?:HOLD|REVISE)\b")
_LEAD_IN = r"[\s#*_(\[-]*+"
_TAKES_BACK = re.compile(
    rf"{_LEAD_IN}(?:(?:(?:no|but|oh),? )?(?:wait|actually|hmm+|oops|sorry)[*_]*+(?:[,:]| ?[—–]| -| no\b|$)"
    r"|(?:correction|edit)[*_]*+(?::|$)|(?:scratch|strike) that|on (?:reflection|second thought))",
    re.IGNORECASE,
)
_RETRACTS = re.compile(
    r"\bI(?:['’]ve| have| am|['’]m| now)? "
    rf"(?:meant|take (?:that|it) back|(?:chang|retract|withdraw)(?:e|ed|ing)? my (?:mind|{_ANSWER}))\b",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(
    rf"{_LEAD_IN}(?:my |the )?(?:final|revised|updated|corrected|actual) {_ANSWER}(?:[*_]*+\s?(?:[:：(—–-]|$)| is\b)",
    re.I,
)
_DECLARES = re.compile(
    rf"\b(?:{CHOOSES}|my (?:own |real )?{_ANSWER}(?:[*_]*+:| is| to)|I(?: am|['’]m)? switch(?:ing)? to)"
    rf"|^{_LEAD_IN}(?:(?:answer|vote|decision|recommendation|update)[*_]*+:|actually)",
    re.IGNORECASE,
)
# "If it fails, I choose opt-2" only says what would change the seat's mind.
_SUPPOSES = re.compile(
    r"\b(?:if|unless|when|once|otherwise|(?:would|could|might|d) (?:change|switch|move))\b|^\W*+should\b"
    r"|[\"“«](?:I|my) ",
    re.IGNORECASE,
)
# Most lines have none of these, and need not be cut into sentences.
_MAY_REVISE = re.compile(
    rf"wait|actually|hmm|oops|sorry|correction|edit|update|that|reflection|thought|meant|back|mind|switch|{_ANSWER}"
    rf"|{CHOOSES.lower()}"
)
_COMMENT = re.compile(r"\s*+<!--(?>(?!-->).)*+-->")
_SPOKEN_OF = re.compile(r"[^`]*+`[^`]{9,}+`\s++(?!because|since)\w")  # as in "`CHOICE: opt-2` stands in the notes"
_MOST_LINES = 50  # of a model that is stuck in a loop
_SENTENCE_CHARS = 400  # of each sentence, in which second thoughts are looked for


class Place(Enum):
    """Where a line stands in an answer."""

    VOTING = auto()
    DOUBTFUL = auto()  # a vote here can contradict another, but is not one by itself
    LATER = auto()  # the same, but a line that names no option clearly is passed over
    EVIDENCE = auto()  # seats repeat here what the packet says, so only the seat's own voice can contradict its vote


@cache
def _label(word: str) -> re.Pattern[str]:
    joint = rf"(?:\s?[:：=]|\s[—–-]\s|\s*+\||\sis\b:?|\s*+#*+$|(?<=[A-Z*])\s(?={_MARKS}opt))"
    gloss = rf"(?:\s?\((?:final|revised|updated|my vote)\){_MARKS})?"
    return re.compile(rf"{_LEAD}{_MARKS}{_QUALIFIER}(?P<word>{word}){_MARKS}{gloss}{joint}", re.IGNORECASE)


class Ballot:
    """The lines of one answer that bear on its vote. `read` says what the words after the label name.

    With `options`, a seat can be asked again, so its vote must open its position and nothing may revise it later.
    Without them, as for a critic's verdict, the line may stand anywhere in the seat's own words.
    """

    def __init__(self, text: str, word: str, read: Callable[[str], Named | None], options: Mapping[str, str]) -> None:
        self._text, self._word, self._read, self._options = text, word, read, options
        self.lines: list[tuple[int, int]] = []  # the spans that hold a vote and nothing else
        self._votes: set[str] = set()
        self._rivals: set[str] = set()  # named where they are no vote, but cannot be passed over either
        self._mentioned: set[str] = set()
        self._unclear: str | None = None
        self._revision: str | None = None
        self._prose: list[str] = []  # the first lines of the section that do more than announce a vote
        self._concluding = 0  # how many more sentences are read as part of a closing answer
        self._above, self._opens, self._labels, self._conclusions = "", False, 0, 0

    @property
    def attempted(self) -> bool:
        return bool(self._votes or self._rivals or self._unclear)

    def begin_section(self, place: Place) -> None:
        if place is Place.VOTING and self._options and self._prose:
            # A vote that is followed by words, and only then by POSITION, may have been a first guess.
            self._rivals, self._votes, self.lines = self._rivals | self._votes, set(), []
        is_quoted = _SOURCE.search(self._above[-300:]) and _SAYS.search(self._above[-300:])
        self._above, self._prose = "", [self._above] if is_quoted else []
        self._concluding = _MOST_LINES if place is Place.DOUBTFUL else 0

    def take(self, start: int, line: str, place: Place) -> int | None:
        """Note one line of the answer. If it is a clear vote, give where in the answer that vote ends."""
        if not line.strip() or _COMMENT.fullmatch(line) or self._labels > _MOST_LINES:
            return None
        above, self._above, end = self._above[-300:], line, None
        label = _label(self._word).match(line)
        if label and not (label[0].count("`") == 1 and _SPOKEN_OF.match(line)):
            end = self._cast(start, line, label, above, place)
        elif place in (Place.VOTING, Place.DOUBTFUL):
            self._note_mention(line)
        self._note_revision(line if end is None else line[end - start :], above)
        if end is None and len(self._prose) < _MOST_LINES:
            is_row = line.lstrip().startswith("|") and not _SOURCE.search(line)
            if not (is_row or _ANNOUNCES.fullmatch(line)):
                self._prose.append(line)
        return end

    def result(self) -> tuple[str | None, str | None]:
        """The vote, or else why the lines that were taken give none."""
        if self._unclear:
            return None, f"its line “{self._unclear}” does not name exactly one option"
        if len(rivals := self._votes | self._rivals | (set() if self._opens else self._mentioned)) > 1 and self._votes:
            return None, f"its {self._word} lines conflict ({', '.join(sorted(rivals)[:5])})"
        if self._revision:
            return None, f"its words “{self._revision}” may change its vote"
        if self._labels > _MOST_LINES:
            return None, f"it has over {_MOST_LINES} {self._word} lines"
        if self._votes and any(unopened_tags(self._text)):
            return None, f"its {self._word} line may be part of its reasoning"
        if self._options and self._rivals and not self._votes:
            return None, f"its {self._word} line does not open its POSITION"
        return next(iter(self._votes), None), None

    def _cast(self, start: int, line: str, label: re.Match[str], above: str, place: Place) -> int | None:
        """Note a line that has the label, and give where its vote ends if it counts as one."""
        is_own = self._concluding or re.search("(?i)my|final|revised|updated", label[0])
        if place in (Place.LATER, Place.EVIDENCE) and not (self._votes and (is_own or place is Place.LATER)):
            return None
        self._labels += 1
        found, end = self._value(start, line, label)
        announced = bool(above and _ANNOUNCES.fullmatch(above))
        quoted = not announced and bool(_INTRODUCES_A_QUOTE.search(above))
        if found is None or (quoted and self._opens and (_SOURCE.search(above) or not above.endswith(":"))):
            return None
        if found.vote is None:
            if is_own or place is not Place.LATER:
                self._unclear = self._unclear or _excerpt(self._text[start : end or start + len(line)])
        elif quoted or place is not Place.VOTING or not self._belongs(found.vote, announced=announced):
            self._rivals.add(found.vote)
        else:
            self._opens = self._opens or not self._prose
            self._votes.add(found.vote)
            self.lines.append((start, end))
            return end
        return None

    def _belongs(self, vote: str, *, announced: bool) -> bool:
        """Whether a vote may stand here. Below other words it may be a quotation, however those words are put.

        The exception is a vote that is announced, below words that speak of that option alone and quote nothing.
        """
        if not self._options or not self._prose or vote in self._votes:
            return True
        if not announced or any(_SOURCE.search(line) or line.rstrip("*_").endswith(":") for line in self._prose):
            return False
        return len(self._prose) < _MOST_LINES and mentioned(" ".join(self._prose), self._options) == {vote}

    def _note_revision(self, line: str, above: str) -> None:
        """Words below a vote that take it back, or that give another option as the seat's answer."""
        if not (self._options and self._votes) or self._revision or line.lstrip().startswith(">"):
            return
        if not (self._concluding or _MAY_REVISE.search(line.lower())) or (
            above.endswith(":") and _SOURCE.search(above)
        ):
            return
        of_last_round = bool(_STANCE.match(line))
        for found in _SENTENCE.finditer(line):
            if self._revises(sentence := found[0][:_SENTENCE_CHARS], of_last_round=of_last_round):
                self._revision = _excerpt(sentence)
                return

    def _revises(self, sentence: str, *, of_last_round: bool) -> bool:
        if _CONCLUDES.match(sentence):
            self._concluding, self._conclusions = _MOST_LINES, self._conclusions + 1
        if self._concluding:
            self._concluding -= 1
            if self._conclusions > _MOST_LINES or mentioned(sentence, self._options) - self._votes:
                return True
        if _TAKES_BACK.match(sentence) and not of_last_round:
            return True
        declared = {opening(sentence[found.end() :], self._options) for found in _DECLARES.finditer(sentence)}
        changes = declared - {None, *self._votes} or (_RETRACTS.search(sentence) and not of_last_round)
        return bool(changes) and not _SUPPOSES.search(sentence)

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
            following = LIST_MARKER.sub("", below[1][1].strip(), count=1) if below[1:] else ""
            if (marker and self._read(following)) or opening(following, self._options):  # a list of the options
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


def _excerpt(words: str) -> str:
    return " ".join(words[:120].split())
