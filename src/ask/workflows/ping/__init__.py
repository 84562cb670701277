"""One tiny call to each seat, to learn whether it can be reached. It is no panel, and makes no finding."""

from ask import rundir
from ask.engine.tasks import Question, Ruling, Tasks, Verdict
from ask.panel.reasoning import without_reasoning
from ask.panel.round_state import called
from ask.panel.synthesis import assemble, counted_of
from ask.records.call import Reply
from ask.records.dag import JOIN, Dag, Node, Round
from ask.records.seat import Seat
from ask.records.synthesis import Synthesis
from ask.rundir import RunDir
from ask.workflows.base import Workflow
from ask.workflows.shared.graph import GraphBuilder
from ask.workflows.templates import render


class _Ping(Question):
    def prompt(self, seat: Seat) -> str:
        return self.run.text(rundir.node_file(self.node.needs[0], rundir.PACKET))

    def judge(self, reply: Reply) -> Verdict:
        text = without_reasoning(reply.text)
        return Verdict("responded", "it answered", text) if text else Verdict("empty", "its reply was empty")


def _packet(run: RunDir, node: Node) -> Ruling:
    return Ruling("PASS", "one line", {rundir.PACKET: render("workflows/ping", "ping.md")})


def _join(run: RunDir, node: Node) -> Ruling:
    answered = sum(bool((receipt := run.receipt(name)) and receipt.ok) for name in node.needs)
    return Ruling("PASS" if answered == len(node.needs) else "NEEDS_ATTENTION", f"{answered} seats answered")


class Ping(Workflow):
    name = "ping"
    own_tasks = Tasks(steps={"ping-packet": _packet, "ping-join": _join}, questions={"ping": _Ping})

    def graph(self, builder: GraphBuilder) -> Dag:
        seats = builder.request.seats
        packet = Node(id="packet", kind="step", task="ping-packet")
        calls = [
            Node(id=f"ping-{number}", kind="call", task="ping", needs=[packet.id], seats=[seat.name], base_bytes=100)
            for number, seat in enumerate(seats, 1)
        ]
        asked = [node.id for node in calls]
        return Dag(
            workflow_mode=self.name,
            quorum=0,
            seats={seat.name: seat for seat in seats},
            rounds=[Round(packet=packet.id, seats=asked, audit=JOIN)],
            nodes=[packet, *calls, Node(id=JOIN, kind="step", task="ping-join", needs=asked)],
        )

    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        seats = called(run)
        status = "PASS" if all(seat.counted for seat in seats) and not unfinished else "NEEDS_ATTENTION"
        return assemble(run, status=status, headline=unfinished or counted_of(seats), seats=seats)
