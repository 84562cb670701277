"""One round as its files show it: who sat, who counted, and what the readers made of it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from ask import rundir
from ask.panel import answer, reading
from ask.panel.answer import Answer
from ask.panel.packet import by_letter
from ask.records.dag import Node, Round
from ask.records.reading import Reading
from ask.records.receipt import CallReceipt
from ask.records.seat import Seat
from ask.rundir import Damaged, RunDir, node_file


@dataclass(frozen=True)
class Member:
    node: Node
    letter: str
    seat: Seat
    speaker: Seat  # the seat itself, or the fallback that answered for it
    receipt: CallReceipt | None
    text: str  # the answer if it counted, and otherwise whatever arrived
    answer: Answer | None  # for a seat that counted or abstained

    @property
    def counted(self) -> bool:
        return self.answer is not None and self.receipt is not None and self.receipt.counted


@dataclass(frozen=True)
class Reader:
    node: Node
    receipt: CallReceipt | None
    reading: Reading | None


class Sitting:
    def __init__(self, run: RunDir, round_: Round) -> None:
        self.run, self.round = run, round_
        self.options = run.request.brief.choices
        self.members = [self._member(run.dag.by_id[name]) for name in round_.seats]
        self.counted = [member for member in self.members if member.counted]

    @cached_property
    def answers(self) -> dict[str, Answer]:
        """The counted answers, in the order of their letters."""
        members = sorted(self.counted, key=lambda member: by_letter(member.letter))
        return {member.letter: member.answer for member in members if member.answer}

    @cached_property
    def readers(self) -> list[Reader]:
        return [self._reader(self.run.dag.by_id[name]) for name in self.round.readers]

    def _member(self, node: Node) -> Member:
        receipt, text, parsed = None, "", None
        # A damaged file unseats its seat here. The audit is what names the file.
        with suppress(Damaged):
            receipt = self.run.call_receipt(node.id)
            counted = receipt is not None and receipt.counted
            text = self.run.text(node_file(node.id, rundir.RESPONSE if counted else rundir.RAW_RESPONSE))
            if receipt and receipt.outcome in ("responded", "abstained"):
                parsed = answer.parse(answer.without_reasoning(text), node.letter or "", self.options)
        seat = self.run.dag.seats[node.seats[0]]
        speaker = self.run.dag.seats.get(receipt.handler, seat) if receipt else seat
        return Member(node, node.letter or "", seat, speaker, receipt, text, parsed)

    def _reader(self, node: Node) -> Reader:
        receipt = self.run.call_receipt(node.id)
        with suppress(Damaged, reading.BadReading):
            if receipt and receipt.counted:
                text = self.run.text(node_file(node.id, rundir.RESPONSE))
                return Reader(node, receipt, reading.accept(text, self.answers, self.options))
        return Reader(node, receipt, None)
