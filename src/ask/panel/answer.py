"""Reads a seat's answer: its sections, its numbered statements and its vote. Nothing is inferred from prose."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

from ask.panel import choices
from ask.panel.conditions import Conditions
from ask.panel.markdown import LIST_MARKER, UNSEEN, cells, is_table_rule, wrapped
from ask.panel.reasoning import with_asides
from ask.panel.votes import Ballot, Place

if TYPE_CHECKING:
    from ask.panel.finding_text import Raised

SECTIONS = ("POSITION", "EVIDENCE", "RISKS", "QUESTIONS", "EXECUTABLE_SLICES")
POSITION, EVIDENCE, RISKS, QUESTIONS, SLICES = SECTIONS
PREAMBLE = "PREAMBLE"

_STATEMENT_CHARS = 500
# Past these, text joins the statement before it, so that no reply makes more than a few thousand statements.
_MOST_BLOCKS_IN_A_SECTION, _MOST_HEADINGS = 400, 100
_EMOJI = r"[\u2190-\u2bff\U0001f000-\U0001faff\ufe0f\u200d]{1,4}\s?"
_HEADING = re.compile(
    rf"\s{{0,3}}(?P<hash>#{{1,6}}\s*+)?[*_]{{0,3}}(?:{_EMOJI})?(?:\d[.)]\s*)?[*_]{{0,3}}"
    r"(?P<name>POSITION|EVIDENCE|RISKS|QUESTIONS|EXECUTABLE\\?[_ -]SLICES)[*_]{0,3}"
    r"(?:\s?[(（][^):：）]{1,60}[)）][*_]{0,3})?(?:\s*(?:[:：][*_]{0,3}\s*|#*$)|(?P<more>\s+(?P<dash>[—–-]\s+)?))",
    re.IGNORECASE,
)
_TITLES = {
    POSITION: "position",
    EVIDENCE: "evidence",
    RISKS: "risks?",
    QUESTIONS: "questions?",
    SLICES: r"(?:executable\\?[_ -])?slices?|next steps",
}
# A section's name with a few words around it: "Key risks", "My position", "Questions for you".
_TITLE = re.compile(
    rf"\s{{0,3}}(?P<hash>#{{1,6}}\s*+)?(?P<bold>[*_]{{2,3}})?(?:{_EMOJI})?(?:\d[.)]\s*+)?[*_]{{0,3}}"
    r"(?:(?:my|our|the|key|main|major|top|open|final|overall|supporting|potential|possible|known|remaining|outstanding"
    r"|clarifying|follow-up|proposed|suggested|recommended|revised|updated|section \d\W?) ){0,2}"
    rf"(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _TITLES.items())})"
    r"(?: (?:(?:and|&|/|for|to|of|i would) [\w' -]{1,40}?|statement|summary|assessment|analysis))?"
    r"(?:\s?\([^):]{1,60}\))?[*_]{0,3}(?:\s*(?P<colon>[:：])[*_]{0,3}\s*|\s*#*$)",
    re.IGNORECASE,
)
_OTHER_HEADING = re.compile(r"\s{0,3}(?:#{1,6}\s|\*\*(?=[^*]{1,60}\*\*:?$)|(?=[A-Z][A-Z _]{3,40}:?$))")
_NOT_THE_ANSWER = re.compile(
    r"think|thought|draft|scratch|quot|attach|appendix|notes|example|alternativ", re.IGNORECASE
)
_CHECK = re.compile(r"[\s*_`#-]*CHECK\W[\W_]*[a-z]+\d{4}(?:(?:[\W_]+and)?[\W_]+[a-z]+\d{4})?[\W_]*$", re.IGNORECASE)
_RULE = re.compile(r"\s*+(?>[-*_=]\s*+){3,}+$")
_SUBHEADING = re.compile(r"#{1,6}\s|\*\*[^*]+\*\*:?\s*$")
_NUMBERED = re.compile(r"[#*\s]*(?:[^\W\d]+ ?)?\d{1,2}\b")
_SLICE_FIELD = re.compile(r"[*_]*(owner|artifact|command|acceptance|proof)[\w /]{0,20}[*_]*:", re.IGNORECASE)
_ABBREVIATIONS = "e.g i.e vs cf approx incl excl esp resp viz ca fig eq sec ver dr mr mrs ms prof st al z.b d.h bzw ggf"
_NOT_SHORT = "".join(rf"(?<!\b{re.escape(each)}\.)" for each in _ABBREVIATIONS.split())
_SENTENCE_END = re.compile(
    rf"(?<=[.!?])(?=\s)(?<!\s\d\.)(?<!\b[A-Za-z]\.)(?i:{_NOT_SHORT})(?!(?<=\bNo\.)\s\d)\s++(?![a-z(])"
    r"|(?<=[。！？])\s*"
)
_NOTHING = re.compile(rf"[\W_{UNSEEN}]*+(?:(?:none|n/?a|no position|nothing|tbd)[\W_{UNSEEN}]*+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    id: str
    section: str
    text: str  # an exact span of the answer
    leads: bool = False  # it only introduces what follows, as a table's head does

    @property
    def is_filler(self) -> bool:
        return self.leads or bool(_NOTHING.fullmatch(self.text))


@dataclass(frozen=True)
class Answer:
    statements: list[Statement]
    sections: list[str]
    position: str | None  # an exact span of the answer
    vote: str | None  # an option's id, OTHER or ABSTAIN
    vote_lines: list[tuple[int, int]]
    vote_problem: str | None
    restated: bool = False  # the vote comes from a second call
    findings: Sequence["Raised"] = ()  # in a reviewer's answer
    condition: str | None = None  # on its vote, in its exact words

    @property
    def vote_condition(self) -> str | None:
        """A condition counts only beside a vote."""
        return self.condition if self.vote else None

    def under(self, section: str) -> list[Statement]:
        return [s for s in self.statements if s.section == section and not s.is_filler]


@dataclass
class _Block:
    section: str
    start: int
    end: int
    uncut: bool = False  # code or a table's row
    is_title: bool = False
    is_numbered: bool = False  # a risk or slice under a title such as "Slice 2", which holds all up to the next
    leads: bool = False


class Parser:
    """Today's rules. Those of run format 1 override some of them, so a change here must leave those as they are."""

    sentence_end, nothing = _SENTENCE_END, _NOTHING
    most_blocks: float = _MOST_BLOCKS_IN_A_SECTION
    most_headings: float = _MOST_HEADINGS

    def __init__(self, text: str, options: Mapping[str, str]) -> None:
        self.text, self.options = text, options
        self.section = PREAMBLE
        self.sections: list[str] = []
        self.openings: list[tuple[str, int, int]] = []  # each section, with where its heading begins and ends
        self.in_capitals: set[str] = set()
        self.blocks: list[_Block] = []
        self.blocks_in: Counter[str] = Counter()
        self.open: _Block | None = None  # the block that the next line may continue
        self.after_gap = False
        self.ballot = Ballot(text, "CHOICE", lambda words: choices.named(words, options), options)
        self.conditions = Conditions(text, options)
        self.place = Place.VOTING
        self.read_to = 0  # a vote may take the lines below its label

    @classmethod
    def parse(cls, text: str, letter: str, options: Mapping[str, str]) -> Answer:
        answer = cls(text, options).read(letter, 0, len(text))
        if answer.position is None and answer.vote is None:
            body, _, last = text.rstrip().rpartition("\n")
            wrapper = wrapped(body if _CHECK.match(last) else text)
            if wrapper and wrapper[0] in ("", "md", "markdown", "text", "txt", "plaintext"):
                return cls(text, options).read(letter, *wrapper[1:])
        return answer

    def lines(self, text: str) -> Iterator[tuple[str, bool]]:
        """Each line, and whether it is set aside, so that it is neither a heading nor a vote."""
        return with_asides(text)

    def title(self, line: str) -> re.Match[str] | None:
        """A heading that says a little more than its section's name. It opens only a section that has not begun."""
        found = _TITLE.match(line)
        if not found or (name := section_of(found)) in self.sections:
            return None
        if name in self.in_capitals and (name != POSITION or self.sections or found.end() < len(line)):
            return None
        stands_alone = found.end() == len(line) and (found["colon"] or len(line.split()) <= 3)
        return (
            found if found["hash"] or found["bold"] or stands_alone or (found["colon"] and name == POSITION) else None
        )

    def choice(self, start: int, line: str) -> int | None:
        """Where the vote ends, if this line has one."""
        end = self.ballot.take(start, line, self.place)
        if self.options and self.place is Place.VOTING:
            self.conditions.take(start, line, end)
        if end is None and self.place is Place.VOTING and _OTHER_HEADING.match(line) and _NOT_THE_ANSWER.search(line):
            self.place = Place.DOUBTFUL
        return end

    def vote(self) -> tuple[str | None, str | None]:
        """The vote, or else what is wrong with the lines that tried to give one."""
        vote, problem = self.ballot.result()
        return vote, problem if self.options else None

    def position_without_section(self, vote: str | None) -> str | None:
        """For a seat that voted, or tried to: what it said ahead of every section, or else what it said next."""
        if not (vote or (self.options and self.ballot.attempted)):
            return None
        start, end = self.ballot.lines[0] if self.ballot.lines else (0, 0)
        later = (self.text[block.start : block.end] for block in self.blocks if block.start >= end)
        said = self.words_under(PREAMBLE) if vote is None else None
        return said or next((each for each in later if not self.nothing.fullmatch(each)), self.text[start:end]).strip()

    def words_under(self, section: str) -> str | None:
        """The section as it first stands, if it says anything."""
        run: list[_Block] = []
        for block in self.blocks:
            if block.section == section:
                run.append(block)
            elif run:
                break
        return words if run and not self.nothing.fullmatch(words := self.text[run[0].start : run[-1].end]) else None

    def read(self, letter: str, start: int, end: int) -> Answer:
        headings = (_heading(line.rstrip()) for line, aside in self.lines(self.text[start:end]) if not aside)
        self.in_capitals = {section_of(heading) for heading in headings if heading and heading["name"].isupper()}
        for line, aside in self.lines(self.text[start:end]):
            if aside:
                self._add(start, line, continues=True, code=True)
            elif start >= self.read_to:
                self._line(start, line.rstrip())
            else:
                self._words(self.read_to, line[self.read_to - start :].rstrip())
            start += len(line) + 1
        statements: list[Statement] = []
        for block, below in zip_longest(self.blocks, self.blocks[1:]):
            leads = block.leads and below is not None and below.section == block.section
            for a, b in self._sentences(block):
                statements.append(Statement(f"{letter}{len(statements) + 1}", block.section, self.text[a:b], leads))
        vote, problem = self.vote()
        position = self.words_under(POSITION) or self.position_without_section(vote)
        condition = self.conditions.result()
        return Answer(statements, self.sections, position, vote, self.ballot.lines, problem, condition=condition)

    def _line(self, start: int, line: str) -> None:
        gloss = False
        if heading := self.section_heading(line):
            self._open_section(heading)
            self.openings.append((self.section, start, start + heading.end()))
            gloss = bool(heading["hash"] and heading.groupdict().get("more"))
            self.open, start, line = None, start + heading.end(), line[heading.end() :]
        if (end := self.choice(start, line)) is not None:
            self.open, self.read_to, start, line = None, end, end, line[end - start :]
        self._words(start, line, gloss=gloss)

    def _words(self, start: int, line: str, *, gloss: bool = False) -> None:
        if not line.strip():
            self.after_gap = True
        elif is_frame(line):
            self.open = None
        elif cells(line) and line[0] == "|" and not (self.open and self.open.is_numbered):
            self._row(start, line)
        else:
            self._prose(start, line)
            if gloss:
                self.open, self.blocks[-1].leads = None, True

    def _row(self, start: int, line: str) -> None:
        if not is_table_rule(line):
            self._add(start, line, continues=False, code=True)
        elif self.blocks and self.blocks[-1].end == start - 1:
            self.blocks[-1].leads = True
        self.open = None

    def _prose(self, start: int, line: str) -> None:
        words = line.lstrip()
        indent = len(line.expandtabs()) - len(words.expandtabs())
        marker, title = LIST_MARKER.match(words), bool(_SUBHEADING.match(words))
        numbered = title and self.section in (RISKS, SLICES) and bool(_NUMBERED.match(words))
        item = words[marker.end() :] if marker else words
        if self.open and self.open.is_numbered:
            continues = not (numbered or words.startswith("#"))
        else:
            fresh = indent < 2 and bool(marker or title or self.after_gap)
            continues = self.open is not None and (not fresh or self.open.is_title or self._same_slice(item))
        title |= not marker and item.rstrip("*").endswith((":", "："))  # "I would ask:" stays with its first item
        self._add(start + len(line) - len(item), item, continues=continues, title=title).is_numbered |= numbered

    def section_heading(self, line: str) -> re.Match[str] | None:
        if len(self.sections) >= self.most_headings:
            return None
        if not (heading := _heading(line)):
            return self.title(line)
        # "Risks: …" in running text is a heading only the first time, and never where RISKS has its own.
        name, runs_on = section_of(heading), heading.end() < len(line)
        if not heading["name"].isupper() and (name in self.in_capitals or (runs_on and name in self.sections)):
            return self.title(line)
        return heading

    def _open_section(self, heading: re.Match[str]) -> None:
        name = section_of(heading)
        # Of two POSITION sections, the second may be a quotation, or the first a draft.
        repeated = POSITION in self.sections and (self.section != POSITION or self.blocks_in[POSITION] > 0)
        if name == POSITION:
            not_its_own = " of " in heading[0] or _NOT_THE_ANSWER.search(heading[0])  # as in "Position of seat B"
            self.place = Place.DOUBTFUL if repeated or not_its_own else Place.VOTING
        else:
            self.place = Place.EVIDENCE if name == EVIDENCE else Place.LATER
        self.section = name
        self.sections.append(name)
        self.ballot.begin_section(self.place)

    def _same_slice(self, item: str) -> bool:
        """A slice's owner, artifact, check and boundary stay together, even as separate list items."""
        if self.section != SLICES or self.open is None or not (field := _SLICE_FIELD.match(item)):
            return False
        so_far = self.text[max(self.open.start, self.open.end - 4 * _STATEMENT_CHARS) : self.open.end]
        return not re.search(rf"\b{field[1]}[\w /]{{0,20}}[*_]*:", so_far, re.IGNORECASE)

    def _add(self, start: int, line: str, *, continues: bool, code: bool = False, title: bool = False) -> _Block:
        if self.open is None or not continues:
            if self.blocks_in[self.section] < self.most_blocks or self.blocks[-1].section != self.section:
                self.blocks.append(_Block(self.section, start, start))
                self.blocks_in[self.section] += 1
            self.open = self.blocks[-1]
        self.open.end = start + len(line)
        self.open.uncut |= code
        self.open.is_title = title
        self.after_gap = False
        return self.open

    def _sentences(self, block: _Block) -> Iterator[tuple[int, int]]:
        limit = _STATEMENT_CHARS * (3 if block.section == SLICES else 1)
        start, last = block.start, None
        if not block.uncut and block.end - block.start > limit:
            for gap in self.sentence_end.finditer(self.text, block.start, block.end):
                if last and gap.start() - start > limit:
                    yield start, last.start()
                    start = last.end()
                last = gap
            if last and start < last.start() and last.end() < block.end and block.end - start > limit:
                yield start, last.start()
                start = last.end()
        yield start, block.end


def is_frame(line: str) -> bool:
    """Whether a line is only a rule, or the check words."""
    return bool(_CHECK.match(line) or _RULE.match(line))


def _heading(line: str) -> re.Match[str] | None:
    """Words may follow the name without a colon only where it is plainly a heading: `## RISKS of this plan`."""
    found = _HEADING.match(line)
    if found and found["more"] and not (found["name"].isupper() and (found["hash"] or found["dash"])):
        return None
    return found


def section_of(heading: re.Match[str]) -> str:
    if heading.re is _TITLE:
        return next(name for name in SECTIONS if heading[name])
    return SLICES if heading["name"].upper().endswith("SLICES") else heading["name"].upper()
