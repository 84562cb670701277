"""Reads a reviewer's answer, which lists findings where another answer has evidence, risks and slices."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ask.panel import finding_text
from ask.panel.answer import EVIDENCE, PREAMBLE, RISKS, Answer, Parser, Statement, is_frame, section_of
from ask.panel.finding_text import Raised
from ask.panel.markdown import LIST_MARKER, cells, is_table_rule

FINDINGS = "FINDINGS"

_HEADING = re.compile(
    r"\s{0,3}(?P<hash>#{1,6}\s*+)?[*_]{0,3}(?:[^\w\s*#`>|-]{1,4}\s?)?(?:\d[.)]\s*)?[*_]{0,3}"
    r"(?:(?:my|key|main|review|new|updated) )?(?P<name>FINDINGS)[*_]{0,3}(?:\s?\([^):]{1,60}\)[*_]{0,3})?"
    r"(?:\s*[:：][*_]{0,3}\s*|\s+[—–-]\s+|\s*#*$)",
    re.IGNORECASE,
)
_TITLE = re.compile(r"#{1,6}\s|\*\*(?:(?!\*\*).)++\*\*:?$|[^\W\d][\w -]{0,30}:$")
_SUCH = "real|new|other|further|more|major|significant|blocking|obvious|clear|concrete|actual|correctness|functional"
_FINDS_NOTHING = re.compile(
    r"[\W_]*(?:(?:none|n/?a|nothing|lgtm)(?: new| else| found| to report| identified)?[*_]*(?:$|[.,;:!(]| [—–(-])"
    rf"|(?:(?:i|we|there) (?:\w+ ){{1,2}})?no (?:(?:{_SUCH}) )*(?:findings?|issues?|problems?|bugs?|defects?)"
    r"(?![a-z]| (?:is|are) (?!found|introduced))"
    r"|(?:i|we) (?:did not|didn['’]t|could not|couldn['’]t) find any (?:finding|issue|problem|bug)|looks good|$)",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"\b(?:but|except|however|apart from|other than)\b", re.IGNORECASE)


@dataclass
class _Item:
    start: int
    end: int
    above: Raised | None  # the title of its group, such as "High" or a file's name
    kind: str  # list, title, row or prose


class FindingsParser(Parser):
    def title(self, line: str) -> re.Match[str] | None:
        heading = _HEADING.match(line)
        if heading and (heading["name"].isupper() or heading.end() == len(line) or FINDINGS not in self.sections):
            return heading
        return super().title(line)

    def section_heading(self, line: str) -> re.Match[str] | None:
        """A finding may have parts such as "Evidence:" and "Risk:", which open no section."""
        heading = super().section_heading(line)
        if not heading or self.section != FINDINGS or heading[0].isupper():
            return heading
        return None if line[0].isspace() or section_of(heading) in (EVIDENCE, RISKS) else heading

    def position_without_section(self, vote: str | None) -> str | None:
        """Findings are worth keeping from a seat that took no position. It is asked for its vote."""
        found = super().position_without_section(vote)
        return found or (self.words_under(FINDINGS) and (self.words_under(PREAMBLE) or self.words_under(FINDINGS)))

    def read(self, letter: str, start: int, end: int) -> Answer:
        """Each finding is one statement, however long it is."""
        answer = super().read(letter, start, end)
        if FINDINGS not in answer.sections:
            return replace(answer, findings=list(_among_statements(answer)))
        ends = [*(begins for _, begins, _ in self.openings[1:]), end]
        spans = [(body, to) for (name, _, body), to in zip(self.openings, ends, strict=True) if name == FINDINGS]
        raised = [each for span in spans for each in self._findings(*span, self.most_blocks / len(spans))]
        first = next((n for n, each in enumerate(answer.statements) if each.section == FINDINGS), 0)
        rest = [each for each in answer.statements if each.section != FINDINGS]
        ordered = [*rest[:first], *(Statement("", FINDINGS, each.whole) for each in raised), *rest[first:]]
        return replace(
            answer,
            statements=[replace(each, id=f"{letter}{n}") for n, each in enumerate(ordered, 1)],
            findings=[replace(each, statement=f"{letter}{n}") for n, each in enumerate(raised, first + 1)],
        )

    def _findings(self, start: int, end: int, most: float) -> list[Raised]:
        items = self._items(start, end, most)
        read = [(item, finding_text.read(self.text[item.start : item.end].rstrip(), item.above)) for item in items]
        has_list = any(item.kind != "prose" for item in items)
        return [
            raised
            for item, raised in read
            if raised.line or raised.stance or not _finds_nothing(raised)
            if item.kind != "prose" or raised.is_marked or not has_list
        ]

    def _items(self, start: int, end: int, most: float) -> list[_Item]:
        """Past `most` items, text joins the last one."""
        items: list[_Item] = []
        open_: _Item | None = None
        above: Raised | None = None
        margin = None  # the indent of the outermost list
        for at, line, aside in self._placed(start, end):
            words = line.lstrip()
            if not aside and is_frame(line):
                open_ = None
                continue
            indent, kind, skip = len(line.expandtabs(4)) - len(words.expandtabs(4)), None, 0
            marker = LIST_MARKER.match(words)
            if aside or len(items) >= most:
                open_ = open_ or (items[-1] if items else None)
            elif is_table_rule(line) and open_ and open_.kind == "row":
                open_ = items.pop() and None  # it was the table's head
                continue
            elif indent < 2 and cells(line) and (open_ is None or open_.kind in ("row", "prose")):
                kind = "row"
            elif marker and (margin is None or indent < margin + 2):
                under_title = open_ and open_.kind == "title" and not finding_text.opens(words[marker.end() :])
                if not (under_title or (open_ and finding_text.is_field(words[marker.end() :], open_.kind == "list"))):
                    kind, skip, margin = "list", marker.end(), indent
            elif indent < 2 and _TITLE.match(words) and not (open_ and finding_text.is_field(words)):
                if self._names_a_group(label := finding_text.read(words, None), at + len(line), end):
                    open_, above = None, label
                    continue
                kind = "title" if words[0] in "#*" else None
            elif indent < 2 and finding_text.opens(words):
                kind = "list"
            if kind or open_ is None:
                begins = at + len(line) - len(words) + skip
                items.append(open_ := _Item(begins, begins, above, kind or "prose"))
            open_.end = at + len(line)
        return items

    def _placed(self, start: int, end: int) -> Iterator[tuple[int, str, bool]]:
        for line, aside in self.lines(self.text[start:end]):
            if line.strip():
                yield start, line.rstrip(), aside
            start += len(line) + 1

    def _names_a_group(self, title: Raised, start: int, end: int) -> bool:
        """Whether a title, such as "Minor" or "Security", stands over findings and is not one itself."""
        if title.line or re.match(r"\W*(?:finding|issue|bug)?\W*\d", title.whole, re.IGNORECASE):
            return False
        below = self.text[start : min(end, start + 400)].lstrip().partition("\n")[0]
        marker = LIST_MARKER.match(below)
        is_list = bool(marker and not finding_text.is_field(below[marker.end() :]))
        return title.is_bare or (is_list and not title.severity) or below.startswith("#")


def _finds_nothing(raised: Raised) -> bool:
    return bool(_FINDS_NOTHING.match(words := raised.prose or raised.whole)) and not _GOES_ON.search(words)


def _among_statements(answer: Answer) -> Iterator[Raised]:
    """An answer in a roundtable's five sections has a finding only where it gives a severity or a line."""
    for statement in (*answer.under(EVIDENCE), *answer.under(RISKS)):
        raised = finding_text.read(statement.text, None)
        if raised.severity or (raised.line and statement.section == RISKS):
            yield replace(raised, statement=statement.id)
