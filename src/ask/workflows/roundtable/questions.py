"""What a seat and a reader are asked, and when their replies count."""

import re
from dataclasses import replace
from functools import lru_cache

from ask import rundir
from ask.engine.tasks import Question, Verdict
from ask.panel import answer, packet, reading
from ask.panel.markdown import one_line
from ask.panel.sitting import Sitting
from ask.records.base import sha256
from ask.records.call import Reply
from ask.records.dag import Node
from ask.records.seat import Seat
from ask.rundir import RunDir, node_file
from ask.workflows.roundtable.prompts import reader_text
from ask.workflows.templates import render

_BRUSH_OFF_CHARS = 600
_REFUSES = re.compile(
    r"\b(can[’']?t|cannot|can not|won[’']t|unable to|not able to|must decline to)\s+"
    r"(help|assist|comply|provide|answer|do that|continue|fulfil)",
    re.IGNORECASE,
)
_OUT_OF_USE = re.compile(
    r"\b(reached|hit|exceeded)\b.{0,40}\b(limit|quota|cap)\b|\b(limit|quota) (reached|exceeded)|too many requests",
    re.IGNORECASE,
)
_OWN_WORDS = 0.7  # the share of a repaired position that must already stand in the first reply
_ONLY_REASONING = Verdict("empty", "the reply holds no text outside its reasoning")


@lru_cache(maxsize=1)
def _packet(run: RunDir, node: str) -> tuple[str, str]:
    """The seats of a round share one copy."""
    text = run.text(node_file(node, rundir.PACKET))
    return text, sha256(text)


class SeatQuestion(Question):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.options = run.request.brief.choices
        self.packet, self.packet_sha256 = _packet(run, node.needs[0])
        self.grammar = render("workflows/roundtable", "answer.lark", options=self.options)

    def prompt(self, seat: Seat) -> str:
        return self.packet + packet.addressing(self.run.dag, self.node, seat)

    def judge(self, reply: Reply) -> Verdict:
        if not (text := answer.without_reasoning(reply.text)):
            return _ONLY_REASONING
        delivery, doubt = packet.delivery(self.packet, reply)
        verdict = Verdict("truncated", doubt) if delivery == "truncated" else self._read(text, reply.end_proven)
        doubts = (doubt,) if doubt and delivery != "truncated" else ()
        return replace(verdict, delivery=delivery, warnings=(*verdict.warnings, *doubts))

    def _read(self, text: str, end_proven: bool) -> Verdict:
        read = answer.parse(text, "", self.options)
        if read.position is None and len(text) < _BRUSH_OFF_CHARS:
            if _OUT_OF_USE.search(text):
                return Verdict("rate_limited", f"its whole reply was: {one_line(text)}")
            if _REFUSES.search(text):
                return Verdict("refused", f"its whole reply was: {one_line(text)}")
        if not end_proven and answer.SLICES not in read.sections:
            return Verdict("cut_off", "it stops before its last section, and this route does not report a cut reply")
        if read.vote == answer.ABSTAIN:
            return Verdict("abstained", "it said that it cannot judge")
        if read.position is None:
            repair = render("workflows/roundtable", "repair.md", reply=text)
            return Verdict("malformed", "its reply has neither a position nor a vote", repair=repair)
        detail = f"voted {read.vote}" if read.vote else "answered, with no vote" if self.options else "answered"
        return Verdict("responded", detail, text + "\n", read.vote, warnings=tuple(filter(None, [read.vote_problem])))

    def judge_repair(self, first: Verdict, original: Reply, reply: Reply) -> Verdict:
        text = answer.without_reasoning(reply.text)
        # The first reply had no vote, and a repair cannot add one.
        while lines := answer.parse(text, "", self.options).vote_lines:
            for start, end in reversed(lines):
                text = text[:start] + text[end:]
        verdict = self._read(text.strip(), reply.end_proven)
        position = answer.parse(text, "", self.options).position
        if verdict.outcome == "responded" and _share(position or "", original.text) < _OWN_WORDS:
            return Verdict("malformed", "it states a position that the first reply does not")
        warnings = (*first.warnings, "its format was repaired by a second call, so it has no vote")
        return replace(verdict, delivery=first.delivery, warnings=warnings)


def _share(part: str, whole: str) -> float:
    """How much of `part` occurs in `whole`, by runs of four characters, which works in any script."""
    part, whole = (re.sub(r"[\W_]+", " ", text.casefold()).strip() for text in (part, whole))
    known = {whole[start : start + 4] for start in range(len(whole))}
    runs = [part[start : start + 4] for start in range(len(part) - 3)]
    return sum(run in known for run in runs) / len(runs) if runs else float(part in whole)


class ReaderQuestion(Question):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.sitting = Sitting(run, next(each for each in run.dag.rounds if node.id in each.readers))
        self.schema = reading.schema(self.sitting.answers, self.sitting.options)
        self.text = reader_text(run.request, self.sitting.answers)

    def candidates(self) -> list[Seat]:
        if self.node.tries is None:
            return super().candidates()
        counted = {member.speaker.name for member in self.sitting.counted}
        return [seat for seat in super().candidates() if seat.name in counted]

    def prompt(self, seat: Seat) -> str:
        return self.text

    def judge(self, reply: Reply) -> Verdict:
        if not (text := answer.without_reasoning(reply.text)):
            return _ONLY_REASONING
        if reply.delivery == "truncated" or (cut := packet.cut_by_count(self.text, reply)):
            detail = "what was read back differs from the prompt" if reply.delivery == "truncated" else cut
            return Verdict("truncated", detail or "", delivery="truncated")
        try:
            read = reading.accept(text, self.sitting.answers, self.sitting.options)
        except reading.BadReading as fault:
            repair = reader_text(self.run.request, self.sitting.answers, fault=str(fault), reply=text[:8000])
            return Verdict("malformed", f"its reading was refused: {fault}", delivery=reply.delivery, repair=repair)
        return Verdict("responded", "read the answers", read.to_json(), delivery=reply.delivery)
