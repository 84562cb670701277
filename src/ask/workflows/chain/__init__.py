"""Chains, in which each seat sees those before it. A critique is the two-seat form. Neither is a panel."""

from abc import abstractmethod
from collections.abc import Iterator

from ask import panel_compliance
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.engine.execution import Execution
from ask.engine.tasks import Ruling, Tasks
from ask.panel.forms import CRITIQUE, PASS
from ask.panel.round_state import SeatState, thread
from ask.panel.synthesis import assemble, missing_research, obstacle
from ask.records.dag import Dag, Node
from ask.records.errors import BadInput, NeedsInterview
from ask.records.request import Request
from ask.records.synthesis import Synthesis
from ask.request import compiler
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.rundir import RunDir
from ask.workflows.base import Workflow
from ask.workflows.chain.report import ChainView, CritiqueView
from ask.workflows.roundtable import Roundtable
from ask.workflows.shared import next_steps, steps
from ask.workflows.shared.graph import AUDIT, GraphBuilder
from ask.workflows.shared.next_steps import NextStep
from ask.workflows.shared.packets import packet_bytes, packet_text
from ask.workflows.shared.questions import LinkQuestion

_LATER_BYTES = 1000  # the headings over the work so far


class _Link(LinkQuestion):
    vital = True  # what follows would build on nothing

    def packet_text(self) -> str:
        spoken = [member for member in thread(self.run) if member.node.id in self.node.quotes]
        return packet_text(self.run, self.node, "chain", "link.md", role=self.node.label, spoken=spoken)


def _verdict(run: RunDir) -> str | None:
    return next((member.vote for member in reversed(thread(run)) if member.vote), None)


async def _rule(execution: Execution, node: Node) -> Ruling:
    return steps.go_on(execution, node, "the critic passed it" if _verdict(execution.run) == PASS else None)


def _votes_and_verdict(audited: Audited) -> Iterator[str]:
    yield from panel_compliance.votes(audited)
    if not audited.only:
        cast = (panel_compliance.answer_of(audited, lane).vote for lane in reversed(audited.links) if lane.answer)
        if audited.run.load(panel_compliance.SYNTHESIS, Synthesis).verdict != next(filter(None, cast), None):
            yield f"the verdict in {panel_compliance.SYNTHESIS} is not that of the last critique"


class _InTurn(Workflow):
    """Seats that speak one after another."""

    topology = "sequential"
    own_tasks = Tasks(live_steps={"critique-rule": _rule}, questions={"link": _Link, CRITIQUE: _Link})

    @property
    def join_task(self) -> str:
        return "chain-join"

    @abstractmethod
    def links(self, builder: GraphBuilder) -> list[tuple[str, str]]:
        """This pass's seats in order, each with its role."""

    def graph(self, builder: GraphBuilder) -> Dag:
        request, ends = builder.request, builder.research([])
        gate: Node | None = None
        for number, plan in enumerate(request.rounds, 1):
            builder.number = number
            if plan.optional:
                ends = [gate := builder.add("rule", "critique-rule", ends, gate, gate=True, label="code: did it pass?")]
            size = packet_bytes(request, number, "chain", "link.md", role="link", spoken=[]) + _LATER_BYTES
            for name, role in self.links(builder):
                quotes = [node.id for node in builder.nodes if node.kind == "call"]
                node_name = "reply" if role == "reply" else builder.ids[name]
                task = CRITIQUE if role == CRITIQUE else "link"
                ends = [gate := builder.seat(name, node_name, task, ends, gate, size, quotes=quotes, label=role)]
        builder.number = 1
        audit = builder.add(AUDIT, AUDIT, ends, label="code: each link's own packet")
        return builder.join([audit], len(builder.names))

    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        spoken = thread(run)
        firsts = {node.letter: node for node in run.dag.links() if node.id.startswith("handler-")}
        last = {letter: SeatState.of(run, node) for letter, node in firsts.items()}
        last |= {each.letter: each for each in spoken}
        lost = (f"it halted at the {each.node.label} of {each.seat.name}" for each in spoken if not each.counted)
        blocked = unfinished or obstacle(run) or next(lost, None)
        gap = missing_research(run)
        return assemble(
            run,
            status="NEEDS_ATTENTION" if blocked else "DEGRADED" if gap else "PASS",
            verdict=_verdict(run),
            headline=blocked or f"a {run.dag.workflow_mode} of {len(spoken)} links, and {gap or 'the audit holds'}",
            seats=[member.result() for member in last.values()],
        )

    def offer(self, synthesis: Synthesis) -> tuple[str | None, str] | None:
        if synthesis.status == "NEEDS_ATTENTION":
            return None
        return None, f"the work as {synthesis.thread[-1].seat} last left it"

    def next_steps(self, synthesis: Synthesis) -> list[NextStep]:
        return next_steps.usual(synthesis)


class Chain(_InTurn):
    name = "chain"
    view = ChainView()

    def add_inputs(self, request: Request, run_options: RunOptions, seating: Seating) -> Request:
        """One seat has nobody to hand its work to, so it gives a single answer."""
        alone = {"workflow_mode": Roundtable.name, "topology": Roundtable.topology}
        return request.model_copy(update=alone) if len(request.seats) == 1 else request

    def links(self, builder: GraphBuilder) -> list[tuple[str, str]]:
        return [(name, "link") for name in builder.names]


class Critique(_InTurn):
    name = "critique"
    view = CritiqueView()
    flags = ("--rounds",)

    def add_inputs(self, request: Request, run_options: RunOptions, seating: Seating) -> Request:
        if run_options.handlers or request.brief.handlers:
            return request
        return request.model_copy(update={"seats": compiler.ends_of(request.seats)})

    def check(self, request: Request) -> None:
        if (seats := len(request.seats)) < 2:
            raise NeedsInterview("`critique` needs two seats. Add one with --handler.", "handlers", "Who else sits?")
        if seats > 2:
            raise BadInput(
                f"A critique has two seats, not {seats}. Name the proposer, then the critic, with --handler."
            )

    def links(self, builder: GraphBuilder) -> list[tuple[str, str]]:
        proposer, critic = builder.names
        opening = [(proposer, "proposal")] if builder.number == 1 else []
        return [*opening, (critic, CRITIQUE), (proposer, "reply")]

    def audit_rules(self, audited: Audited) -> list[Rule]:
        return panel_compliance.answer_rules(audited, votes=_votes_and_verdict)

    def next_steps(self, synthesis: Synthesis) -> list[NextStep]:
        return next_steps.usual(synthesis, is_open=synthesis.verdict == "fail")

    def can_go_on(self, synthesis: Synthesis) -> bool:
        return synthesis.status != "NEEDS_ATTENTION"
