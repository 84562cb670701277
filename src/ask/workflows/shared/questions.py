"""How any seat is addressed, and what any reply must pass before its form is looked at."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property, lru_cache

from ask import rundir
from ask.engine.tasks import Question, Verdict
from ask.panel import forms, non_answers, packet
from ask.panel.markdown import one_line
from ask.panel.reading import BadReading
from ask.panel.reasoning import without_reasoning
from ask.panel.round_state import RoundState
from ask.records.base import Record, sha256
from ask.records.call import Outcome, Reply
from ask.records.dag import Node
from ask.records.seat import Seat
from ask.rundir import RunDir, node_file
from ask.workflows.templates import render

ONLY_THE_PROMPT = Verdict("empty", "the reply only repeats what the seat was sent")
ONLY_REASONING = Verdict("empty", "the reply holds no text outside its reasoning")

_DETAIL_CHARS = 160
_REFUSED_REPLY_CHARS = 8000


def excused(outcome: Outcome | None, text: str) -> Verdict | None:
    """For a reply that only says why there is no answer."""
    return outcome and Verdict(outcome, f"it said only: {one_line(text)}")


@lru_cache(maxsize=1)
def _shared_packet(run: RunDir, node: str) -> tuple[str, str]:
    """The seats of a round share one copy."""
    text = run.text(node_file(node, rundir.PACKET))
    return text, sha256(text)


class SeatQuestion(Question):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.packet, self.packet_sha256 = self.find_packet()

    def find_packet(self) -> tuple[str, str]:
        return _shared_packet(self.run, self.node.needs[0])

    def prompt(self, seat: Seat) -> str:
        return self.packet + packet.addressing(self.run.dag, self.node, seat)

    def words_of(self, reply: Reply) -> str:
        """What is the seat's own in a reply: neither its reasoning, nor the packet said back."""
        after_echo = non_answers.without_echo(without_reasoning(reply.text, self.packet), self.packet)
        return without_reasoning(after_echo, self.packet)

    def judge(self, reply: Reply) -> Verdict:
        if non_answers.is_blank(without_reasoning(reply.text, self.packet)):
            return ONLY_REASONING
        text = self.words_of(reply)
        if not text or non_answers.same_words(packet.without_check_words(text), self.run.request.brief.objective):
            return ONLY_THE_PROMPT
        return self.delivered(reply, self.read(text, reply.end_proven))

    def delivered(self, reply: Reply, verdict: Verdict) -> Verdict:
        """The verdict, with what the reply shows of whether the whole packet arrived."""
        delivery, doubt = packet.delivery(self.packet, reply)
        if delivery == "truncated":
            return Verdict("truncated", doubt, delivery=delivery)
        return replace(verdict, delivery=delivery, warnings=(*verdict.warnings, *filter(None, [doubt])))

    @abstractmethod
    def read(self, text: str, end_proven: bool) -> Verdict: ...


class FreeQuestion(SeatQuestion):
    """The reply is text of any form."""

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.grammar = render("workflows/shared", "free.lark", verdict=node.task == forms.CRITIQUE)

    def read(self, text: str, end_proven: bool) -> Verdict:
        read = forms.read(self.node, text, {})
        if read.position is None or non_answers.is_blank(read.position):
            return Verdict("empty", "the reply holds only the check words")
        followed_the_packet = read.position != text or read.vote
        excuse = non_answers.excuse_in_form(read.position) if followed_the_packet else non_answers.excuse_in_text(text)
        if verdict := excused(excuse, read.position):
            return verdict
        if read.position == text and not end_proven:
            return Verdict("cut_off", "it stops before the check words, and this route does not report a cut reply")
        if self.node.task == forms.CRITIQUE and not read.vote:
            return Verdict("malformed", "it has no clear line `VERDICT: PASS` or `VERDICT: FAIL`, or has both")
        words = one_line(read.position[: 2 * _DETAIL_CHARS])
        opening = words if len(words) <= _DETAIL_CHARS else f"{words[:_DETAIL_CHARS]}…"
        return Verdict("responded", f"“{opening}”", text + "\n", read.vote)


class LinkQuestion(FreeQuestion):
    """A turn or a link, which is in no round and so has a packet of its own."""

    @abstractmethod
    def packet_text(self) -> str: ...

    def find_packet(self) -> tuple[str, str]:
        return (text := self.packet_text()), sha256(text)

    def prompt(self, seat: Seat) -> str:
        self.run.write(node_file(self.node.id, rundir.PACKET), self.packet)
        return super().prompt(seat)


class JsonQuestion(Question):
    """The reply is JSON, which code checks."""

    deed = "reading"

    @abstractmethod
    def text(self, fault: str = "", reply: str = "") -> str:
        """With `fault` and `reply`, the prompt that asks again."""

    @abstractmethod
    def accept(self, reply: str) -> tuple[Record, str]:
        """The record in the reply, and a few words on it. Raises BadReading."""

    @cached_property
    def _first_text(self) -> str:
        return self.text()

    def prompt(self, seat: Seat) -> str:
        return self._first_text

    def judge(self, reply: Reply) -> Verdict:
        if not (text := without_reasoning(reply.text, self._first_text)):
            return ONLY_REASONING
        if reply.delivery == "truncated":
            return Verdict("truncated", "what was read back differs from the prompt", delivery="truncated")
        if cut := packet.cut_by_count(self._first_text, reply):
            return Verdict("truncated", cut, delivery="truncated")
        try:
            accepted, detail = self.accept(text)
        except BadReading as fault:
            repair = self.text(str(fault), text[:_REFUSED_REPLY_CHARS])
            return Verdict("malformed", f"its {self.deed} was refused: {fault}", delivery=reply.delivery, repair=repair)
        return Verdict("responded", detail, accepted.to_json(), delivery=reply.delivery)


class QuestionOnAnswers(JsonQuestion):
    """A model weighs a round's answers."""

    closing = True

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.round_state = RoundState.around(run, node)

    def candidates(self) -> list[Seat]:
        if self.node.tries is None:
            return super().candidates()
        counted = {member.speaker.name for member in self.round_state.counted}
        return [seat for seat in super().candidates() if seat.name in counted]
