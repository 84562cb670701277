"""What a seat and a reader are asked in a roundtable, and when their replies count."""

import re
from dataclasses import replace
from functools import lru_cache

from ask.engine.tasks import Verdict
from ask.panel import answer, forms, non_answers, reading
from ask.panel.choices import ABSTAIN
from ask.panel.reasoning import without_reasoning
from ask.records.call import Reply
from ask.records.dag import Node
from ask.records.reading import Reading
from ask.rundir import RunDir
from ask.workflows.roundtable.prompts import reader_text, round_text
from ask.workflows.shared.questions import ONLY_THE_PROMPT, LinkQuestion, QuestionOnAnswers, SeatQuestion, excused
from ask.workflows.templates import render

_OWN_WORDS = 0.7  # the share of a repaired position that must already stand in the first reply


class AnswerQuestion(SeatQuestion):
    headings: tuple[str, ...] = answer.SECTIONS
    templates = "workflows/roundtable"  # where its grammar is

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.options = run.request.brief.choices
        self.grammar = _grammar(self.templates, tuple(self.options.items()), later=node.round > 1)

    def read(self, text: str, end_proven: bool, restatement: str = "") -> Verdict:
        read = forms.read(self.node, text, self.options, restatement)
        if verdict := self._no_answer(read, text):
            return verdict
        if not end_proven and not self.is_whole(read):
            return Verdict("cut_off", "it stops before its last section, and this route does not report a cut reply")
        kept = restatement if read.restated else ""
        if read.vote == ABSTAIN:
            return Verdict("abstained", "it said that it cannot judge", restatement=kept)
        if read.position is None:
            return Verdict(
                "malformed", "its reply has neither a position nor a vote", repair=self._again("repair", text)
            )
        if self.options and not read.vote:
            why = f"it has no vote, since {read.vote_problem or 'its POSITION has no CHOICE line'}"
            return Verdict(
                "responded", "answered, with no vote", text + "\n", warnings=(why,), repair=self._again("restate", text)
            )
        detail = f"voted {read.vote}" if read.vote else "answered"
        detail += " on a condition" if read.vote_condition else ""
        if self.node.round > 1 and (stance := forms.stance(read)):
            detail += f" ({stance})"
        warnings = (f"its vote could not be read from its answer, so it was asked again and gave {read.vote}",)
        return Verdict("responded", detail, text + "\n", read.vote, warnings=warnings if kept else (), restatement=kept)

    def is_whole(self, read: answer.Answer) -> bool:
        return answer.SLICES in read.sections

    def _no_answer(self, read: answer.Answer, text: str) -> Verdict | None:
        if read.position is None:
            return excused(non_answers.excuse(text), text)
        if read.vote == ABSTAIN:
            return None
        written = [each.text for each in read.statements if each.section == answer.POSITION]
        if written and all(map(non_answers.is_blank, written)):
            return Verdict("empty", "its position has only invisible characters")
        if not read.vote and non_answers.same_words(read.position, self.run.request.brief.objective):
            return ONLY_THE_PROMPT
        return excused(non_answers.excuse_in_form(read.position), read.position)

    def _again(self, template: str, reply: str) -> str:
        values = {"question": self.run.request.brief.title, "options": self.options, "headings": self.headings}
        return render("workflows/roundtable", f"{template}.md", reply=reply, **values)

    def judge_repair(self, first: Verdict, original: Reply, reply: Reply) -> Verdict:
        """A second reply may give the answer its headings and its vote. It cannot give it another position."""
        text, second = self.words_of(original), without_reasoning(reply.text, self.packet)
        again = forms.read(self.node, second, self.options)
        rewritten = first.outcome == "malformed" and answer.POSITION in again.sections and again.statements
        if rewritten:
            text = self._without_votes(second)
            position = forms.read(self.node, text, self.options).position
            if position and _share(position, original.text) < _OWN_WORDS:
                return Verdict("malformed", "it states a position that the first reply does not")
        elif not self.options:
            return first
        elif not again.vote:
            return Verdict("malformed", again.vote_problem or "its second reply has no CHOICE line")
        verdict = self.read(text, reply.end_proven or not rewritten, second if self.options else "")
        repaired = ("its format was repaired by a second call",) if rewritten else ()
        return self.delivered(original, replace(verdict, warnings=(*repaired, *verdict.warnings)))

    def _without_votes(self, text: str) -> str:
        while lines := forms.read(self.node, text, self.options).vote_lines:
            for start, end in reversed(lines):
                text = text[:start] + text[end:]
        return text.strip()


@lru_cache(maxsize=1)  # the seats of a round ask for it one after another
def _grammar(templates: str, options: tuple[tuple[str, str], ...], *, later: bool) -> str:
    return render(templates, "answer.lark", options=dict(options), later=later)


def _share(part: str, whole: str) -> float:
    """How much of `part` occurs in `whole`, by runs of four characters, which works in any script."""
    part, whole = (re.sub(r"[\W_]+", " ", text.casefold()).strip() for text in (part, whole))
    known = {whole[start : start + 4] for start in range(len(whole))}
    runs = [part[start : start + 4] for start in range(len(part) - 3)]
    return sum(run in known for run in runs) / len(runs) if runs else float(part in whole)


class TurnQuestion(LinkQuestion):
    def packet_text(self) -> str:
        return round_text(self.run, self.node)


class ReaderQuestion(QuestionOnAnswers):
    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.schema = reading.schema(self.round_state.answers, self.round_state.options)

    def text(self, fault: str = "", reply: str = "") -> str:
        return reader_text(self.run.request, self.round_state.answers, self.node.round, fault, reply)

    def accept(self, reply: str) -> tuple[Reading, str]:
        return reading.accept(reply, self.round_state.answers, self.round_state.options), "read the answers"
