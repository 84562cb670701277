"""One round as its files show it: who sat, who counted, and what the readers made of it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from ask import rundir
from ask.panel import format1, forms, reading
from ask.panel.answer import Answer, Statement
from ask.panel.packet import by_letter
from ask.panel.reasoning import without_reasoning
from ask.records.dag import Node, Round
from ask.records.quote import Quote
from ask.records.reading import Reading
from ask.records.receipt import CallReceipt
from ask.records.seat import Seat
from ask.records.synthesis import SeatResult
from ask.rundir import Damaged, RunDir, node_file

_UNCOUNTED_CHARS = 2000


@dataclass(frozen=True)
class SeatState:
    node: Node
    letter: str
    seat: Seat
    speaker: Seat  # the seat itself, or the one that answered for it
    receipt: CallReceipt | None
    text: str  # the answer if it counted, and otherwise whatever arrived, less any reasoning
    answer: Answer | None  # for a seat that counted or abstained
    stays_on_file: bool  # if not, the report is the only place where its reply can be read

    @classmethod
    def of(cls, run: RunDir, node: Node) -> "SeatState":
        receipt, text, parsed = None, "", None
        # A damaged file unseats its seat here. The audit is what names the file.
        with suppress(Damaged):
            receipt = run.call_receipt(node.id)
            text = _words(run, node, receipt)
            if receipt and receipt.outcome in ("responded", "abstained"):
                parsed = read_stored(run, node, receipt, text)
        seat = run.dag.seats[node.seats[0]]
        speaker = run.dag.seats.get(receipt.handler, seat).asked_as(receipt.requested_model) if receipt else seat
        return cls(node, node.letter or "", seat, speaker, receipt, text, parsed, not run.request.no_transcript)

    @property
    def counted(self) -> bool:
        return self.answer is not None and self.receipt is not None and self.receipt.counted

    @property
    def vote(self) -> str | None:
        return self.answer.vote if self.answer and self.counted else None

    @property
    def condition(self) -> str | None:
        return self.answer.vote_condition if self.answer and self.counted else None

    @property
    def restated(self) -> bool:
        return bool(self.vote and self.answer and self.answer.restated)

    @property
    def position(self) -> str | None:
        return self.answer.position if self.answer else None

    def quote(self, statement: Statement) -> Quote:
        name = statement_id(self.node.round, statement.id)
        return Quote(seat=self.seat.name, quote=statement.text, statement=name, section=statement.section)

    def result(self) -> SeatResult:
        receipt = self.receipt
        lost = [f"{name}: {why}" for name, why in receipt.passed_over.items()] if receipt else []
        unanswered = "it has not answered yet" if self.stays_on_file else "the run ended before it answered"
        outcome, detail = (receipt.outcome, receipt.detail) if receipt else ("not_run", unanswered)
        if outcome == "responded" and not self.counted:
            outcome, detail = "failed", "its answer is no longer on disk"
        arrived = self.text[:_UNCOUNTED_CHARS] if self.stays_on_file else self.text
        has_more = self.answer is not None and len(self.answer.sections) > 1  # than its position
        return SeatResult(
            seat=self.seat.name,
            letter=self.letter,
            node_id=self.node.id,
            outcome=outcome,
            counted=self.counted,
            vote=self.vote,
            position=self.position,
            restated=self.restated,
            condition=self.condition,
            detail="; ".join([*lost, f"{self.speaker.name}: {detail}"]) if lost else detail,
            round=self.node.round,
            stance=forms.stance(self.answer) if self.answer and self.node.round > 1 else None,
            role=self.node.label or None,
            answered_by=None if self.speaker.name == self.seat.name else self.speaker.name,
            model=receipt.served_model if receipt else None,
            lens=self.seat.lens,
            mood=self.seat.mood,
            delivery=receipt.delivery if receipt else "unconfirmed",
            warnings=receipt.warnings if receipt else [],
            uncounted_text=None if self.answer else arrived or None,
            whole_text=self.text if has_more and not self.stays_on_file else None,
        )


def _words(run: RunDir, node: Node, receipt: CallReceipt | None) -> str:
    counted = receipt is not None and receipt.counted
    text = run.text(node_file(node.id, rundir.RESPONSE if counted else rundir.RAW_RESPONSE))
    if receipt and receipt.format_version == 1:
        return format1.without_reasoning(text)
    return text.strip() if counted else without_reasoning(text)


def read_stored(run: RunDir, node: Node, receipt: CallReceipt, text: str) -> Answer:
    """A reply that has its receipt, read by the rules under which it was judged."""
    restatement = run.text(node_file(node.id, rundir.RESTATEMENT)) if receipt.restated else ""
    return forms.read(node, text, run.request.brief.choices, restatement, receipt.format_version)


@dataclass(frozen=True)
class Reader:
    node: Node
    receipt: CallReceipt | None
    reading: Reading | None


class RoundState:
    def __init__(self, run: RunDir, round_: Round) -> None:
        self.run, self.round = run, round_
        self.number = run.dag.by_id[round_.packet].round
        self.options = run.request.brief.choices
        self.members = [SeatState.of(run, run.dag.by_id[name]) for name in round_.seats]
        self.counted = [member for member in self.members if member.counted]
        self.has_quorum = len(self.counted) >= run.dag.quorum

    @classmethod
    def around(cls, run: RunDir, node: Node) -> "RoundState":
        return cls(run, run.dag.rounds[node.round - 1])

    @property
    def in_letter_order(self) -> list[SeatState]:
        """The seats that counted, in an order that tells nothing about who they are."""
        return sorted(self.counted, key=lambda member: by_letter(member.letter))

    @cached_property
    def answers(self) -> dict[str, Answer]:
        return {member.letter: member.answer for member in self.in_letter_order if member.answer}

    @cached_property
    def readers(self) -> list[Reader]:
        return [self._reader(self.run.dag.by_id[name]) for name in self.round.readers]

    def _reader(self, node: Node) -> Reader:
        receipt = self.run.call_receipt(node.id)
        with suppress(Damaged, reading.BadReading):
            if receipt and receipt.counted:
                text = self.run.text(node_file(node.id, rundir.RESPONSE))
                return Reader(node, receipt, reading.accept(text, self.answers, self.options))
        return Reader(node, receipt, None)


def statement_id(round_number: int, name: str) -> str:
    """A reader sees B3 in every round. In the report a later round's is r2.B3."""
    return name if round_number == 1 else f"r{round_number}.{name}"


def thread(run: RunDir) -> list[SeatState]:
    """The turns or links that have been taken, or tried."""
    return _ended(run, run.dag.links())


def _ended(run: RunDir, nodes: list[Node]) -> list[SeatState]:
    members = (SeatState.of(run, node) for node in nodes)
    return [member for member in members if member.receipt and member.receipt.status != "SKIPPED"]


def last_round(run: RunDir) -> int:
    """The last round, or pass of a critique, that the run has reached."""
    reached = (node for node in run.dag.calls() if node.letter and run.has(node_file(node.id, rundir.PROMPT)))
    return max((node.round for node in reached), default=1)


def called(run: RunDir) -> list[SeatResult]:
    """The calls that have ended, in a workflow whose seats have roles and reply in JSON."""
    made = _ended(run, run.dag.calls())
    return [member.result().model_copy(update={"position": None, "role": member.node.task}) for member in made]
