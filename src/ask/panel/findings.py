"""Reads a reviewer's answer, which lists findings where another answer has evidence, risks and slices."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from ask.panel import finding_text
from ask.panel.answer import (
    EVIDENCE,
    PREAMBLE,
    QUESTIONS,
    RISKS,
    SLICES,
    Answer,
    Parser,
    Statement,
    is_frame,
    section_of,
)
from ask.panel.finding_text import Raised
from ask.panel.markdown import LIST_MARKER, cells, is_table_rule, wrapped

FINDINGS = "FINDINGS"

_HEADING = re.compile(
    r"\s{0,3}(?P<hash>#{1,6}\s*+)?[*_]{0,3}(?:[^\w\s*#`>|-]{1,4}\s?)?(?:\d[.)]\s*)?[*_]{0,3}"
    r"(?:(?:my|key|main|review|new|updated) )?(?P<name>FINDINGS)[*_]{0,3}(?:\s?\([^):]{1,60}\)[*_]{0,3})?"
    r"(?:\s*[:：][*_]{0,3}\s*|\s+[—–-]\s+|\s*#*$)",
    re.IGNORECASE,
)
_TITLE = re.compile(r"#{1,6}\s|\*\*(?>(?!\*\*).)++\*\*:?$|[^\W\d][\w -]{0,30}:$")
_NO_HEADING = re.compile("(?P<hash>)(?=(?P<name>FINDINGS))").match(FINDINGS)  # it opens the section and takes no text
_SUCH = (
    "real|new|other|further|more|additional|major|significant|serious|blocking|obvious|clear|concrete|actual"
    "|correctness|functional|critical|high-severity"
)
_PROBLEMS = rf"(?:(?:{_SUCH}) )*(?:findings?|issues?|problems?|bugs?|defects?|concerns?|regressions?)(?![a-z])"
_FINDS_NOTHING = re.compile(
    rf"[\W_]*+(?:(?:none|n/?a|nothing|lgtm|无|なし)(?: (?:{_SUCH}|else|found|to report|identified|that i .*))?"
    r"[*_)\]]*(?:$|[.,;:!(。]| [—–(-])"
    rf"|(?:(?:i|we|there|the change|this change) (?:\w+ ){{1,2}})?no {_PROBLEMS}(?! (?:is|are) (?!found|introduced))"
    rf"|(?:i|we) (?:did|do|could|can) ?(?:not|n?['’]t) (?:find|see|identify) any {_PROBLEMS}"
    r"|(?:the|all) (?:\w+ ){0,2}findings stand|looks good|$)",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"\b(?:but(?! I\b)|except|however|apart from|other than)\b", re.IGNORECASE)
_MOST_LINES = 10_000
_SHORTEST_FINDING = 12  # characters


@dataclass
class _Item:
    start: int
    end: int
    above: Raised | None  # the title of its group, such as "High" or a file's name
    kind: str  # bullet, number, line, title, row or prose
    indent: int
    opening: Raised
    field: str | None  # the label that it opens with

    def takes(self, line: "_Item", text: str) -> bool:
        """Whether the line is a part of this finding, and does not begin the next."""
        is_inside = line.indent >= self.indent + 2
        if self.kind in ("prose", "row"):
            return line.kind == "prose" and line.field in (None, "code")
        if line.field:
            return is_inside or line.field != self.field
        if line.opening.stance or line.kind == "title":
            return False
        if line.opening.severity and (line.opening.line or not is_inside):
            may_rate_it = is_inside or self.kind == "title"
            return may_rate_it and not finding_text.read(text[self.start : self.end], None).severity
        return is_inside or line.kind != self.kind or (line.kind == "line" and not self.opening.line)


class FindingsParser(Parser):
    def title(self, line: str) -> re.Match[str] | None:
        heading = _HEADING.match(line)
        if heading and (heading["name"].isupper() or heading.end() == len(line) or FINDINGS not in self.sections):
            return heading
        return super().title(line)

    def section_heading(self, line: str) -> re.Match[str] | None:
        """A finding may have parts such as "Evidence:" and "Risk:", which open no section."""
        heading = super().section_heading(line)
        if not heading and self._is_stray_finding(line):
            return _NO_HEADING
        if not heading or self.section != FINDINGS or heading[0].isupper():
            return heading
        return None if line[0].isspace() or section_of(heading) in (EVIDENCE, RISKS) else heading

    def _is_stray_finding(self, line: str) -> bool:
        """One that stands under some other heading, such as "Bugs", or under none."""
        if self.section in (FINDINGS, QUESTIONS, EVIDENCE, RISKS) or len(line) < 2 * _SHORTEST_FINDING:
            return False
        if len(self.sections) >= self.most_headings:
            return False
        if FINDINGS not in self.sections and (self.section == SLICES or self._has_heading):
            return False
        opening = _as_item(0, line, None).opening
        return bool(opening.stance or (opening.severity and (opening.path or opening.whole.startswith("["))))

    @cached_property
    def _has_heading(self) -> bool:
        return any(not aside and _HEADING.match(line.rstrip()) for line, aside in self.lines(self.text))

    def position_without_section(self, vote: str | None) -> str | None:
        """Findings are worth keeping from a seat that took no position. It is asked for its vote."""
        found = super().position_without_section(vote)
        return found or (self.words_under(FINDINGS) and (self.words_under(PREAMBLE) or self.words_under(FINDINGS)))

    def read(self, letter: str, start: int, end: int) -> Answer:
        """Each finding is one statement, however long it is."""
        answer = super().read(letter, start, end)
        ends = [*(begins for _, begins, _ in self.openings), end][1:]
        spans = [(body, to) for (name, _, body), to in zip(self.openings, ends, strict=True) if name == FINDINGS]
        raised = [each for span in spans for each in self._findings(*span, self.most_blocks / len(spans))]
        first = next((n for n, each in enumerate(answer.statements) if each.section == FINDINGS), 0)
        rest = [each for each in answer.statements if each.section != FINDINGS]
        ordered = [*rest[:first], *(Statement("", FINDINGS, each.whole) for each in raised), *rest[first:]]
        answer = replace(answer, statements=[replace(each, id=f"{letter}{n}") for n, each in enumerate(ordered, 1)])
        listed = [replace(each, statement=f"{letter}{n}") for n, each in enumerate(raised, first + 1)]
        return replace(answer, findings=[*listed, *_among_statements(answer)])

    def _findings(self, start: int, end: int, most: float) -> list[Raised]:
        if fence := wrapped(self.text[start:end]):
            start, end = start + fence[1], start + fence[2]
        items = self._items(start, end, most)
        has_list = any(item.kind != "prose" for item in items)
        found, said_none = list[Raised](), False
        for item in items:
            raised = finding_text.read(self.text[item.start : item.end].rstrip(), item.above)
            if _finds_nothing(item.opening, raised):  # what follows an opening "None." says what the seat checked
                said_none = said_none or bool(not (found or item.above) and re.match(r"\W*None", raised.whole))
            elif item.opening.is_marked if said_none else item.kind != "prose" or raised.is_marked or not has_list:
                found.append(raised)
        return found

    def _items(self, start: int, end: int, most: float) -> list[_Item]:
        """Past `most` items, or very many lines, text joins the last one."""
        items: list[_Item] = []
        open_: _Item | None = None
        above: Raised | None = None
        lines = self._placed(start, end)
        for at, line, aside in islice(lines, _MOST_LINES):
            new = _as_item(at, "" if aside else line, above)
            if not aside and is_frame(line):
                open_ = None
            elif items and (len(items) >= most or (aside and not open_)):
                items[-1].end = at + len(line)
            elif open_ and open_.kind == "row" and is_table_rule(line):
                open_ = items.pop() and None  # it was the table's head
            elif not (open_ and new.field) and (title := self._group_title(new, open_, end)):
                open_, above = None, title
            else:
                if not (open_ and (aside or open_.takes(new, self.text))):
                    items.append(open_ := new)
                open_.end = at + len(line)
        for at, line, _ in lines:
            items = items or [_as_item(at, line, above)]
            items[-1].end = at + len(line)
        return items

    def _placed(self, start: int, end: int) -> Iterator[tuple[int, str, bool]]:
        for line, aside in self.lines(self.text[start:end]):
            if line.strip():
                yield start, line.rstrip(), aside
            start += len(line) + 1

    def _group_title(self, line: _Item, open_: _Item | None, end: int) -> Raised | None:
        """The line, if it stands over findings and is not one itself, as "Minor" and "Security" do."""
        is_listed = line.kind in ("bullet", "number") and line.opening.is_bare
        if not (is_listed or _TITLE.match(line.opening.whole)) or line.indent >= (open_.indent if open_ else 0) + 2:
            return None
        title = finding_text.read(line.opening.whole, None)
        if title.line or title.stance or re.match(r"\W*+(?:finding|issue|bug)?\W*+\d", title.whole, re.IGNORECASE):
            return None
        below = next(filter(str.strip, self.text[line.end : min(end, line.end + 400)].split("\n")), "")
        first = _as_item(0, below, None)
        is_list = first.kind in ("bullet", "number") and not first.field
        if is_listed:
            return title if is_list and first.indent > line.indent else None
        if open_ and line.kind == "prose" and not (title.is_bare or first.opening.is_marked):
            return None  # as with "To reproduce:", the list belongs to the finding above
        return title if title.is_bare or (is_list and not title.severity) or below.startswith("#") else None


def _as_item(at: int, line: str, above: Raised | None) -> _Item:
    """The line as the start of a finding."""
    words = line.lstrip()
    indent, marker = len(line[: len(line) - len(words)].expandtabs(4)), LIST_MARKER.match(words)
    words = words[marker.end() :] if marker else words
    opening, field = finding_text.opening(words), finding_text.field_name(words)
    if marker:
        kind = "number" if re.search(r"\d", marker[0]) else "bullet"
    elif indent < 2 and cells(words):
        kind = "row"
    elif indent < 2 and words.startswith(("#", "*")) and _TITLE.match(words) and not field:
        kind = "title"
    else:
        kind = "line" if opening.is_marked or field not in (None, "code") else "prose"
    return _Item(at + len(line) - len(words), at + len(line), above, kind, indent, opening, field)


def _finds_nothing(opening: Raised, raised: Raised) -> bool:
    """As "None." and "High: none found" do, and "[high] None, as an amount, crashes" does not."""
    words = raised.prose or raised.whole
    if opening.line or opening.stance or not (found := _FINDS_NOTHING.match(words)) or _GOES_ON.search(words):
        return False
    return not (opening.severity or opening.path) or len(words) - found.end() < _SHORTEST_FINDING


def _among_statements(answer: Answer) -> Iterator[Raised]:
    """Under a roundtable's headings, a statement is a finding only if it gives a severity or a line."""
    for statement in (*answer.under(EVIDENCE), *answer.under(RISKS)):
        raised = finding_text.read(statement.text, None)
        if raised.severity or (raised.line and statement.section == RISKS):
            yield replace(raised, statement=statement.id)
