"""What a judge or a reviewer is asked, and the checks on its reply."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ask import rundir
from ask.panel import reading
from ask.panel.round_state import SeatState
from ask.panel.schemas import TEXT, maybe, one_of, record
from ask.records.dag import Node
from ask.records.scorecard import BEST_SCORE, Judgement, Score
from ask.rundir import Damaged, RunDir, node_file
from ask.workflows.shared.packets import anonymous_fields
from ask.workflows.shared.questions import QuestionOnAnswers
from ask.workflows.templates import render

JUDGE = "judge"


def criteria(run: RunDir, node: Node) -> dict[str, str]:
    """A judge's, or a reviewer's one, by id."""
    place = run.dag.rounds[0].readers.index(node.id)
    texts = run.request.criteria if node.task == JUDGE else [run.request.reviewers[place][1]]
    return {f"C{number}": text for number, text in enumerate(texts, 1)}


def judgement(run: RunDir, node: Node) -> Judgement | None:
    with suppress(Damaged):
        if (receipt := run.call_receipt(node.id)) and receipt.counted:
            return run.load(node_file(node.id, rundir.RESPONSE), Judgement)
    return None


def scores(run: RunDir, node: Node) -> list[tuple[str, Score]]:
    """Each with its candidate's letter."""
    found, receipt = judgement(run, node), run.call_receipt(node.id)
    if not (found and receipt):
        return []
    return [
        (letter, Score(criterion=text, by=receipt.handler, **marks[name].model_dump()))
        for letter, marks in found.scores.items()
        for name, text in criteria(run, node).items()
        if name in marks
    ]


def reviews(run: RunDir) -> list[tuple[str, Score]]:
    return [score for node in run.dag.nodes if node.task == "review" for score in scores(run, node)]


class JudgeQuestion(QuestionOnAnswers):
    deed = "judgement"

    def __init__(self, run: RunDir, node: Node) -> None:
        super().__init__(run, node)
        self.final, self.criteria = node.task == JUDGE, criteria(run, node)
        packet = run.text(node_file(self.round_state.round.packet, rundir.PACKET)).casefold()
        self.entries = {member.letter: _unsigned(member, packet) for member in self.round_state.in_letter_order}
        mark = record(reason=TEXT, score={"type": "integer", "enum": list(range(BEST_SCORE + 1))})
        marks = record(**dict.fromkeys(self.entries, record(**dict.fromkeys(self.criteria, mark))))
        ruling = {"reason": TEXT, "winner": maybe(one_of(list(self.entries)))} if self.final else {}
        self.schema = record(scores=marks, **ruling)

    def text(self, fault: str = "", reply: str = "") -> str:
        request = self.run.request
        return render(
            "workflows/compete",
            "judge.md",
            final=self.final,
            fields=anonymous_fields(request.brief),
            other=request.brief.other,
            attachments=[*request.attachments, *request.evidence],
            criteria=self.criteria,
            candidates=self.entries,
            reviews=reviews(self.run) if self.final else [],
            best=BEST_SCORE,
            fault=fault,
            reply=reply,
        )

    def accept(self, reply: str) -> tuple[Judgement, str]:
        return reading.checked(reply, Judgement, self._problems), "scored the entries"

    def _problems(self, found: Judgement) -> Iterator[str]:
        named = filter(None, [*found.scores, found.winner])
        yield from (f"there is no candidate {letter}" for letter in named if letter not in self.entries)
        gaps = [(one, name) for one in self.entries for name in self.criteria if name not in found.scores.get(one, {})]
        yield from (f"candidate {letter} has no score for {name}" for letter, name in gaps)
        if gaps or not self.final or found.winner not in self.entries:
            return
        if not found.reason.strip():
            yield "it gives no reason for the winner"
        for letter in self.entries:
            lead = [found.scores[letter][name].score - found.scores[found.winner][name].score for name in self.criteria]
            if min(lead) >= 0 and max(lead) > 0:
                yield f"its own scores put {letter} above the winner {found.winner}, and nowhere below it"


def _unsigned(member: SeatState, packet: str) -> str:
    """A candidate's work less the name of its own model, unless the brief itself speaks of that model."""
    served = member.receipt.served_model if member.receipt else None
    models = (name for model in (served, member.speaker.model) if model for name in (model, model.rpartition("/")[2]))
    text = member.position or ""
    for name in filter(None, [*models, member.speaker.program]):
        if len(name) > 2 and name.casefold() not in packet:
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[name withheld]", text, flags=re.IGNORECASE)
    return text
