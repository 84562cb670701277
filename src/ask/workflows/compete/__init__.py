"""A competition: isolated candidates, judged under letters. Only a candidate that answered can win."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ask import key_gate, panel_compliance
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.engine.tasks import Ruling, Tasks
from ask.panel.markdown import one_line
from ask.panel.round_state import RoundState
from ask.panel.synthesis import assemble, counted_of, missing_research, obstacle
from ask.records.dag import JOIN, Dag, Node
from ask.records.errors import BadInput, NeedsInterview
from ask.records.request import Request
from ask.records.scorecard import Candidate, Score, Scorecard
from ask.records.synthesis import SeatResult, Synthesis
from ask.request import text as texts
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.rundir import RunDir, node_file
from ask.workflows.base import Workflow
from ask.workflows.compete.audit import MIN_ANSWERING, RULE, SCORECARD
from ask.workflows.compete.judge import JUDGE, JudgeQuestion, judgement, reviews, scores
from ask.workflows.compete.report import CompeteView
from ask.workflows.shared import next_steps, steps
from ask.workflows.shared.graph import GraphBuilder
from ask.workflows.shared.next_steps import NextStep
from ask.workflows.shared.packets import packet_bytes, packet_text


def _packet(run: RunDir, node: Node) -> Ruling:
    return steps.packet(packet_text(run, node, "compete", "packet.md", criteria=run.request.criteria))


@dataclass
class Compete(Workflow):
    criteria: Sequence[str] = ()
    reviewers: Sequence[tuple[str, str]] = ()  # a seat's spec, and the criterion that it reviews

    name = "compete"
    view = CompeteView()
    own_tasks = Tasks(steps={"compete-packet": _packet}, questions={JUDGE: JudgeQuestion, "review": JudgeQuestion})
    role_names = {"review": "reviewer"}
    flags = ("--synthesizer",)
    min_answering = MIN_ANSWERING

    def add_inputs(self, request: Request, run_options: RunOptions, seating: Seating) -> Request:
        reviewers = [(seating.seat(spec), criterion) for spec, criterion in self.reviewers]
        given = [one_line(texts.argument(each, "--criterion")) for each in self.criteria] + [c for _, c in reviewers]
        inputs = {
            "criteria": [*dict.fromkeys(filter(None, given))] or [one_line(request.brief.immutable_goal)],
            "reviewers": [(seat.name, criterion) for seat, criterion in reviewers],
        }
        others = [*request.others, *(seat for seat, _ in reviewers)]
        return request.model_copy(update={**key_gate.masked_within(inputs), "others": others})

    def check(self, request: Request) -> None:
        if len(request.seats) < MIN_ANSWERING:
            raise NeedsInterview("`compete` needs two seats. Add one with --handler.", "handlers", "Who else sits?")
        if (judges := request.rounds[0].readers) is not None and len(judges) != 1:
            raise BadInput("A competition has one judge. Name it with --judge-handler, and any others with --reviewer.")

    def graph(self, builder: GraphBuilder) -> Dag:
        request = builder.request
        size = packet_bytes(request, 1, "compete", "packet.md", criteria=request.criteria)
        packet = builder.add("packet", "compete-packet", builder.research([]), label=steps.PACKET_LABEL)
        audit = builder.add_seats(packet, steps.SAY, size, MIN_ANSWERING)
        reviewers = [
            builder.reader(f"reviewer-{number}", "review", seat, [audit], size, images=builder.images)
            for number, (seat, _) in enumerate(request.reviewers, 1)
        ]
        named = next(iter(request.rounds[0].readers or []), None)
        judge = builder.reader(JUDGE, JUDGE, named, reviewers or [audit], size, images=builder.images)
        return builder.join([judge], MIN_ANSWERING)

    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        round_state, node = RoundState(run, run.dag.rounds[0]), run.dag.by_id[JUDGE]
        seats, receipt = [member.result() for member in round_state.members], run.call_receipt(JUDGE)
        blocked = unfinished or obstacle(run)
        found = None if blocked else judgement(run, node)
        winner = next((seat for seat in seats if found and seat.counted and seat.letter == found.winner), None)
        unread = [name for name in round_state.round.readers if not judgement(run, run.dag.by_id[name])]
        gap = f"{unread[0]} is missing" if unread else missing_research(run)

        status = "NEEDS_ATTENTION"
        if blocked or not round_state.has_quorum:
            headline = blocked or f"{counted_of(seats)}, and {run.dag.quorum} must"
        elif not found:
            why = receipt.detail if receipt else "none ran"
            headline = f"no winner, since no judge gave a usable judgement ({why})"
        elif not winner:
            headline = "the judge names no winner"
        else:
            status = "DEGRADED" if gap or len(round_state.counted) < len(seats) else "PASS"
            headline = f"{counted_of(seats)}, and {gap or 'the audit holds'}"

        judge = receipt.handler if receipt and found else None
        card = Scorecard(
            status=status,
            criteria=run.request.criteria,
            candidates=_candidates(seats, scores(run, node) if found else [], reviews(run)),
            judge=judge,
            judge_competed=any(member.speaker.name == judge for member in round_state.counted),
            winner_handler=winner.seat if winner else None,
            winner_node_id=winner.node_id if winner else None,
            reason=found.reason if found else None,
        )
        return assemble(run, status=status, verdict=card.winner_handler, headline=headline, seats=seats, scorecard=card)

    def result_files(self, run: RunDir, synthesis: Synthesis) -> Mapping[str, str]:
        assert synthesis.scorecard
        return {SCORECARD: synthesis.scorecard.to_json()}

    def main_file(self, run: RunDir) -> str:
        return node_file(JOIN, SCORECARD)

    def audit_rules(self, audited: Audited) -> list[Rule]:
        return panel_compliance.answer_rules(audited, RULE)

    def offer(self, synthesis: Synthesis) -> tuple[str | None, str] | None:
        return (None, f"the entry of {synthesis.verdict}") if synthesis.verdict else None

    def next_steps(self, synthesis: Synthesis) -> list[NextStep]:
        return next_steps.usual(synthesis, unread=not (synthesis.scorecard and synthesis.scorecard.judge))


def _candidates(
    seats: list[SeatResult], judged: list[tuple[str, Score]], reviewed: list[tuple[str, Score]]
) -> list[Candidate]:
    return [
        Candidate(
            handler=seat.seat,
            node_id=seat.node_id,
            letter=seat.letter,
            outcome=seat.outcome,
            answered=seat.counted,
            scores=[score for letter, score in judged if letter == seat.letter],
            reviews=[score for letter, score in reviewed if letter == seat.letter],
        )
        for seat in seats
    ]
