"""Fills a review's templates, and says what its seats and its reader are asked."""

from collections.abc import Iterator
from typing import Any

from ask.engine.tasks import Ruling
from ask.panel import answer, reading
from ask.panel.findings import FINDINGS
from ask.panel.markdown import one_line
from ask.records.dag import Node
from ask.records.request import Request
from ask.records.review import CodeLine
from ask.rundir import RunDir
from ask.workflows.review import diff, standing
from ask.workflows.review.findings import Ledger
from ask.workflows.review.places import Code
from ask.workflows.review.synthesis import counted_rounds
from ask.workflows.roundtable.prompts import earlier_rounds, reader_text
from ask.workflows.roundtable.questions import AnswerQuestion, ReaderQuestion, TurnQuestion
from ask.workflows.shared import packets, steps

_CODE_BYTES = 16_000  # for the reader
_LISTED_FINDINGS, _LISTED_CHARS = 40, 200  # in a later round's packet
_LEFT_OUT_NAMED = 20


def _change(request: Request) -> dict[str, Any]:
    """The diff is stored as git wrote it, and sent with its line numbers."""
    assert request.review
    stored, *rest = request.attachments
    numbered = "".join(file.text(numbered=True) for file in diff.parse(stored.text).files)
    return {
        "attachments": [stored.model_copy(update={"text": numbered}), *rest],
        "left_out": request.review.named_as_left_out[:_LEFT_OUT_NAMED],
        "has_context": bool(request.review.excerpts),
    }


def packet_bytes(request: Request, number: int) -> int:
    listed = _LISTED_FINDINGS * 2 * _LISTED_CHARS if number > 1 else 0
    return packets.packet_bytes(request, number, "review", "first.md", **_change(request)) + listed


def reader_bytes(request: Request) -> int:
    """The most code that a reader is shown."""
    return min(_CODE_BYTES, 2 * sum(file.bytes for file in request.attachments) + 1000)


def round_text(run: RunDir, node: Node) -> str:
    if node.round == 1:
        return packets.packet_text(run, node, "review", "first.md", **_change(run.request))
    ledger = Ledger(Code(run.request), counted_rounds(run, before=node.round))
    findings = standing.ranked(ledger.findings(), ledger.voices, run.request.checks_before(node.round))
    listed = [(each, one_line(each.text)[:_LISTED_CHARS]) for each in findings[:_LISTED_FINDINGS]]
    values = earlier_rounds(run, node) | _change(run.request)
    values.update(reading=None, findings=listed)
    package, template = ("roundtable", "turn.md") if node.letter else ("review", "later.md")
    return packets.packet_text(run, node, package, template, **values)


def packet(run: RunDir, node: Node) -> Ruling:
    return steps.packet(round_text(run, node))


class FindingsQuestion(AnswerQuestion):
    headings = (answer.POSITION, FINDINGS, answer.QUESTIONS)
    templates = "workflows/review"

    def is_whole(self, read: answer.Answer) -> bool:
        return answer.QUESTIONS in read.sections if FINDINGS in read.sections else super().is_whole(read)


class ReviewTurnQuestion(TurnQuestion):
    def packet_text(self) -> str:
        return round_text(self.run, self.node)


class FindingsReaderQuestion(ReaderQuestion):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.schema = reading.schema(self.round_state.answers, self.round_state.options, with_doubts=True)

    def text(self, fault: str = "", reply: str = "") -> str:
        request, state = self.run.request, self.round_state
        return reader_text(request, state.answers, state.number, fault, reply, "review", groups=list(self._groups()))

    def _groups(self) -> Iterator[tuple[list[str], str, str]]:
        """Code's groups: each one's statements in this round, its place and, while there is room, its code."""
        number, room = self.round_state.number, reader_bytes(self.run.request)
        ledger = Ledger(Code(self.run.request), counted_rounds(self.run, before=number + 1), last_read=False)
        for group in sorted(ledger.groups, key=lambda group: -len(group.items)):
            finding, names = ledger.finding(group), [i.raised.statement for i in group.items if i.round == number]
            if not names:
                continue
            place = finding.place
            if finding.path and not finding.located:
                place += ", which is not in the reviewed code"
            room -= len(place.encode()) + 8 * len(names) + 40
            if room <= 0:
                return
            code = "\n".join(map(_row, finding.code))
            code = code if len(code.encode()) < room else ""
            room -= len(code.encode())
            yield names, place, code


def _row(line: CodeLine) -> str:
    return f"{line.number or '':>5} {line.sign}{line.text}"
