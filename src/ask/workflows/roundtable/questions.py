"""What a seat and a reader are asked in a roundtable, and when their replies count."""

import re
from dataclasses import replace

from ask.engine.tasks import Verdict
from ask.panel import answer, forms, reading
from ask.records.call import Reply
from ask.records.dag import Node
from ask.records.reading import Reading
from ask.rundir import RunDir
from ask.workflows.roundtable.prompts import reader_text, round_text
from ask.workflows.shared.questions import LinkQuestion, SeatQuestion, WeighingQuestion, brush_off
from ask.workflows.templates import render

_OWN_WORDS = 0.7  # the share of a repaired position that must already stand in the first reply


class AnswerQuestion(SeatQuestion):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.options = run.request.brief.choices
        self.grammar = render("workflows/roundtable", "answer.lark", options=self.options, later=node.round > 1)

    def read(self, text: str, end_proven: bool) -> Verdict:
        read = answer.parse(text, "", self.options)
        if read.position is None and (verdict := brush_off(text)):
            return verdict
        if not end_proven and answer.SLICES not in read.sections:
            return Verdict("cut_off", "it stops before its last section, and this route does not report a cut reply")
        if read.vote == answer.ABSTAIN:
            return Verdict("abstained", "it said that it cannot judge")
        if read.position is None:
            repair = render("workflows/roundtable", "repair.md", reply=text)
            return Verdict("malformed", "its reply has neither a position nor a vote", repair=repair)
        detail = f"voted {read.vote}" if read.vote else "answered, with no vote" if self.options else "answered"
        if self.node.round > 1 and (stance := forms.stance(read)):
            detail += f" ({stance})"
        return Verdict("responded", detail, text + "\n", read.vote, warnings=tuple(filter(None, [read.vote_problem])))

    def judge_repair(self, first: Verdict, original: Reply, reply: Reply) -> Verdict:
        text = answer.without_reasoning(reply.text)
        # The first reply had no vote, and a repair cannot add one.
        while lines := answer.parse(text, "", self.options).vote_lines:
            for start, end in reversed(lines):
                text = text[:start] + text[end:]
        verdict = self.read(text.strip(), reply.end_proven)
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


class TurnQuestion(LinkQuestion):
    def packet_text(self) -> str:
        return round_text(self.run, self.node)


class ReaderQuestion(WeighingQuestion):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.schema = reading.schema(self.sitting.answers, self.sitting.options)

    def text(self, fault: str = "", reply: str = "") -> str:
        return reader_text(self.run.request, self.sitting.answers, self.node.round, fault, reply)

    def accept(self, reply: str) -> tuple[Reading, str]:
        return reading.accept(reply, self.sitting.answers, self.sitting.options), "read the answers"
