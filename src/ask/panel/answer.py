"""Reads a seat's answer: its sections, its numbered statements and its vote. Nothing is inferred from prose."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest

from ask.panel.markdown import LIST_MARKER, cells, is_table_rule, with_fences, wrapped

SECTIONS = ("POSITION", "EVIDENCE", "RISKS", "QUESTIONS", "EXECUTABLE_SLICES")
POSITION, EVIDENCE, RISKS, QUESTIONS, SLICES = SECTIONS
PREAMBLE = "PREAMBLE"
OTHER, ABSTAIN = "other", "abstain"

_STATEMENT_CHARS = 500
_REASONING = re.compile(r"\s*<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_EMOJI = r"[\u2190-\u2bff\U0001f000-\U0001faff\ufe0f\u200d]{1,4}\s?"
_HEADING = re.compile(
    rf"\s{{0,3}}(?P<hash>#{{1,6}}\s*)?[*_]{{0,3}}(?:{_EMOJI})?(?:\d[.)]\s*)?[*_]{{0,3}}"
    r"(?P<name>POSITION|EVIDENCE|RISKS|QUESTIONS|EXECUTABLE\\?[_ -]SLICES)[*_]{0,3}"
    r"(?:\s?[(（][^):：）]{1,60}[)）][*_]{0,3})?(?:\s*(?:[:：][*_]{0,3}\s*|#*$)|(?P<more>\s+(?P<dash>[—–-]\s+)?))",
    re.IGNORECASE,
)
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
_CHECK = re.compile(r"[\s*_`#-]*CHECK\W[\W_]*[a-z]+\d{4}(?:(?:[\W_]+and)?[\W_]+[a-z]+\d{4})?[\W_]*$", re.IGNORECASE)
_RULE = re.compile(r"\s*([-*_=]\s*){3,}$")
_SUBHEADING = re.compile(r"#{1,6}\s|\*\*[^*]+\*\*:?\s*$")
_NUMBERED = re.compile(r"[#*\s]*(?:[^\W\d]+ ?)?\d{1,2}\b")
_SLICE_FIELD = re.compile(r"[*_]*(owner|artifact|command|acceptance|proof)[\w /]{0,20}[*_]*:", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\s\d\.)(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])\s*")
_NOTHING = re.compile(r"\W*(?:(?:none|n/?a|no position|nothing|tbd)\W*)?", re.IGNORECASE)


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

    def under(self, section: str) -> list[Statement]:
        return [s for s in self.statements if s.section == section and not s.is_filler]


def without_reasoning(reply: str) -> str:
    """The reply less any reasoning that opens it. A tag further on is part of what the seat says."""
    start = 0
    while block := _REASONING.match(reply, start):
        start = block.end()
    return reply[start:].replace("\r\n", "\n").strip("\ufeff").strip()


def parse(text: str, letter: str, options: Mapping[str, str]) -> Answer:
    answer = _Parser(text, options).read(letter, 0, len(text))
    if answer.position is None and answer.vote is None:
        body, _, last = text.rstrip().rpartition("\n")
        wrapper = wrapped(body if _CHECK.match(last) else text)
        if wrapper and wrapper[0] in ("", "md", "markdown", "text", "txt", "plaintext"):
            return _Parser(text, options).read(letter, *wrapper[1:])
    return answer


@dataclass
class _Block:
    section: str
    start: int
    end: int
    uncut: bool = False  # code or a table's row
    is_title: bool = False
    is_numbered: bool = False  # a risk or slice under a title such as "Slice 2", which holds all up to the next
    leads: bool = False


class _Parser:
    def __init__(self, text: str, options: Mapping[str, str]) -> None:
        self.text, self.options = text, options
        self.section = PREAMBLE
        self.sections: list[str] = []
        self.in_capitals: set[str] = set()
        self.blocks: list[_Block] = []
        self.open: _Block | None = None  # the block that the next line may continue
        self.after_gap = False
        self.votes: set[str] = set()
        self.vote_lines: list[tuple[int, int]] = []

    def read(self, letter: str, start: int, end: int) -> Answer:
        lines = list(with_fences(self.text[start:end].split("\n")))
        headings = (_heading(line.rstrip()) for line, in_code in lines if not in_code)
        self.in_capitals = {_section(heading) for heading in headings if heading and heading["name"].isupper()}
        for line, in_code in lines:
            if in_code:
                self._add(start, line, continues=True, code=True)
            else:
                self._line(start, line.rstrip())
            start += len(line) + 1
        statements: list[Statement] = []
        for block, below in zip_longest(self.blocks, self.blocks[1:]):
            leads = block.leads and below is not None and below.section == block.section
            for a, b in self._sentences(block):
                statements.append(Statement(f"{letter}{len(statements) + 1}", block.section, self.text[a:b], leads))
        vote, problem = self._vote()
        return Answer(statements, self.sections, self._position(vote), vote, self.vote_lines, problem)

    def _line(self, start: int, line: str) -> None:
        gloss = False
        if (heading := _heading(line)) and self._opens_section(heading, line):
            gloss = bool(heading["hash"] and heading["more"])
            self.open, start, line = None, start + heading.end(), line[heading.end() :]
        if (used := self._choice(line)) is not None:
            self.vote_lines.append((start, start + used))
            self.open, start, line = None, start + used, line[used:]
        if not line.strip():
            self.after_gap = True
        elif _CHECK.match(line) or _RULE.match(line):
            self.open = None
        elif cells(line) and line[0] == "|" and not (self.open and self.open.is_numbered):
            self._row(start, line)
        else:
            self._prose(start, line)
            if gloss:
                self.open, self.blocks[-1].leads = None, True

    def _row(self, start: int, line: str) -> None:
        if not is_table_rule(line):
            self.blocks.append(_Block(self.section, start, start + len(line), uncut=True))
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

    def _opens_section(self, heading: re.Match[str], line: str) -> bool:
        name = _section(heading)
        # "Risks: …" in running text is a heading only the first time, and never where RISKS has its own.
        runs_on = heading.end() < len(line)
        if not heading["name"].isupper() and (name in self.in_capitals or (runs_on and name in self.sections)):
            return False
        self.section = name
        self.sections.append(name)
        return True

    def _choice(self, line: str) -> int | None:
        """Record the vote if this is a vote's line, and give how much of the line it takes."""
        if not (label := _CHOICE.match(line)):
            return None
        rest = line[label.end() :]
        named = [name for name, text in self.options.items() if _same_words(rest, text)]
        if len(named) == 1 and not re.match(_OPTION_ID, rest, re.IGNORECASE):
            self.votes.add(named[0])
            return len(line)
        # "Choice: other teams…" is prose, and "CHOICE: abstain until…" is not.
        if not (value := _VALUE.match(rest) or ("CHOICE" in label[0] and _WORD_VALUE.match(rest))):
            return None
        word = (value[1] or value[2]).lower()
        self.votes.add(vote := f"opt-{int(word)}" if word.isdecimal() else word)
        if second := _SECOND_VALUE.match(rest, value.end()):
            self.votes.add(f"opt-{int(second[1])}")
        rest = _TRIMMINGS.sub("", rest[value.end() :], count=1)
        if _same_words(rest, self.options.get(vote, "")):
            return len(line)
        if vote in self.options:  # one option's id beside another's text could mean either
            self.votes.update(name for name, text in self.options.items() if _same_words(rest, text))
        return len(line) - len(rest)

    def _same_slice(self, item: str) -> bool:
        """A slice's owner, artifact, check and boundary stay together, even as separate list items."""
        if self.section != SLICES or self.open is None or not (field := _SLICE_FIELD.match(item)):
            return False
        so_far = self.text[max(self.open.start, self.open.end - 4 * _STATEMENT_CHARS) : self.open.end]
        return not re.search(rf"\b{field[1]}[\w /]{{0,20}}[*_]*:", so_far, re.IGNORECASE)

    def _add(self, start: int, line: str, *, continues: bool, code: bool = False, title: bool = False) -> _Block:
        if self.open is None or not continues:
            self.open = _Block(self.section, start, start)
            self.blocks.append(self.open)
        self.open.end = start + len(line)
        self.open.uncut |= code
        self.open.is_title = title
        self.after_gap = False
        return self.open

    def _sentences(self, block: _Block) -> Iterator[tuple[int, int]]:
        limit = _STATEMENT_CHARS * (3 if block.section == SLICES else 1)
        start, last = block.start, None
        if not block.uncut and block.end - block.start > limit:
            for gap in _SENTENCE_END.finditer(self.text, block.start, block.end):
                if last and gap.start() - start > limit:
                    yield start, last.start()
                    start = last.end()
                last = gap
            if last and start < last.start() and last.end() < block.end and block.end - start > limit:
                yield start, last.start()
                start = last.end()
        yield start, block.end

    def _vote(self) -> tuple[str | None, str | None]:
        if len(self.votes) > 1:
            return None, f"its CHOICE lines conflict ({', '.join(sorted(self.votes)[:5])}), so it has no vote"
        vote = next(iter(self.votes), None)
        if vote is None or vote == ABSTAIN or vote in self.options or (vote == OTHER and self.options):
            return vote, None
        return None, f"it chose {vote}, which is not an option, so it has no vote" if self.options else None

    def _position(self, vote: str | None) -> str | None:
        run: list[_Block] = []
        for block in self.blocks:
            if block.section == POSITION:
                run.append(block)
            elif run:
                break
        if run and not _NOTHING.fullmatch(words := self.text[run[0].start : run[-1].end]):
            return words
        if vote is None:
            return None
        # A vote with no POSITION section: what the seat said next, or failing that the vote's own line.
        start, end = self.vote_lines[0]
        start, end = next(((b.start, b.end) for b in self.blocks if b.start >= end), (start, end))
        return self.text[start:end].strip()


def _heading(line: str) -> re.Match[str] | None:
    """Words may follow the name without a colon only where it is plainly a heading: `## RISKS of this plan`."""
    found = _HEADING.match(line)
    if found and found["more"] and not (found["name"].isupper() and (found["hash"] or found["dash"])):
        return None
    return found


def _section(heading: re.Match[str]) -> str:
    return SLICES if heading["name"].upper().endswith("SLICES") else heading["name"].upper()


def _same_words(text: str, other: str) -> bool:
    words = re.findall(r"\w+", text.casefold())
    return bool(words) and words == re.findall(r"\w+", other.casefold())
