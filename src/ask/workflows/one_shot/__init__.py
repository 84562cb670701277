"""One-shot: independent answers, side by side. Nothing is tallied, read or judged."""

from collections.abc import Mapping
from dataclasses import dataclass

from ask.engine.tasks import Ruling, Tasks
from ask.panel.packet import check_words
from ask.panel.round_state import RoundState
from ask.panel.synthesis import assemble, counted_of, missing_research, obstacle
from ask.records.dag import Dag, Node
from ask.records.errors import BadInput
from ask.records.request import Request
from ask.records.synthesis import Synthesis
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.rundir import RunDir, as_json
from ask.workflows.base import Workflow
from ask.workflows.shared import steps
from ask.workflows.shared.graph import GraphBuilder
from ask.workflows.shared.packets import packet_bytes, packet_text

LANES = "one-shot-verdict.json"


def _packet(run: RunDir, node: Node) -> Ruling:
    return steps.packet(packet_text(run, node, "one_shot", "packet.md"))


@dataclass
class OneShot(Workflow):
    min_answered: int = 1

    name = "one-shot"
    own_tasks = Tasks(steps={"one-shot-packet": _packet})
    needs_goal = False
    degraded_is_ok = True  # it asks only for --min-answered

    def add_inputs(self, request: Request, run_options: RunOptions, seating: Seating) -> Request:
        return request.model_copy(update={"min_answered": self.min_answered})

    def check(self, request: Request) -> None:
        if not 1 <= request.min_answered <= len(request.seats):
            raise BadInput(f"--min-answered must be from 1 to the number of seats, which is {len(request.seats)}.")

    def graph(self, builder: GraphBuilder) -> Dag:
        request = builder.request
        packet = builder.add("packet", "one-shot-packet", builder.research([]), label=steps.PACKET_LABEL)
        audit = builder.add_seats(
            packet, steps.SAY, packet_bytes(request, 1, "one_shot", "packet.md"), request.min_answered
        )
        return builder.join([audit], request.min_answered)

    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        round_state = RoundState(run, run.dag.rounds[0])
        seats = [member.result() for member in round_state.members]
        too_few = None if round_state.has_quorum else f"{counted_of(seats)}, and {run.dag.quorum} must"
        if blocked := unfinished or obstacle(run) or too_few:
            return assemble(run, status="NEEDS_ATTENTION", verdict="NOT_READY", headline=blocked, seats=seats)
        gap = missing_research(run)
        whole = len(round_state.counted) == len(seats) and not gap
        status, verdict = ("PASS", "READY") if whole else ("DEGRADED", "DEGRADED")
        headline = f"{counted_of(seats)}, each alone" + (f", and {gap}" if gap else "")
        return assemble(run, status=status, verdict=verdict, headline=headline, seats=seats)

    def result_files(self, run: RunDir, synthesis: Synthesis) -> Mapping[str, str]:
        trusted = obstacle(run) is None
        states = {
            seat.seat: "DISHONEST" if not trusted else "ANSWERED" if seat.counted else "NAMED_BLOCKER"
            for seat in synthesis.seats
        }
        lanes = {  # the older tool's form
            "schema": "ask.one_shot_verdict.v1",
            "nonce": " ".join(check_words(run.request.seed)),
            "lanes": {
                seat.seat: {"state": states[seat.seat], **seat.model_dump(include={"outcome", "detail", "delivery"})}
                for seat in synthesis.seats
            },
            "answered": sum(state == "ANSWERED" for state in states.values()),
            "dishonest": sum(state == "DISHONEST" for state in states.values()),
            "readiness": synthesis.verdict,
        }
        return {LANES: as_json(lanes)}
