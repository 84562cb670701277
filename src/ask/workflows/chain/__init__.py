"""Chains, in which each seat sees those before it. A critique is the two-seat form. Neither is a panel."""

from ask.engine.execution import Execution
from ask.engine.tasks import Ruling, Tasks
from ask.panel.forms import CRITIQUE, PASS
from ask.panel.sitting import Member, thread
from ask.panel.synthesis import assemble, missing_research, obstacle
from ask.records.dag import Dag, Node
from ask.records.synthesis import Synthesis
from ask.rundir import RunDir
from ask.workflows.shared import steps
from ask.workflows.shared.chairs import Chairs
from ask.workflows.shared.packets import packet_bytes, packet_text
from ask.workflows.shared.questions import LinkQuestion

_LATER_BYTES = 1000  # the headings over the work so far


def compile_dag(chairs: Chairs) -> Dag:
    request, ends = chairs.request, chairs.research([])
    gate: Node | None = None
    for number, plan in enumerate(request.rounds, 1):
        chairs.number = number
        if plan.optional:
            ends = [gate := chairs.add("rule", "critique-rule", ends, gate, gate=True, label="code: did it pass?")]
        size = packet_bytes(request, number, "chain", "link.md", role="link", spoken=[]) + _LATER_BYTES
        for name, role in _links(chairs):
            quotes = [node.id for node in chairs.nodes if node.kind == "call"]
            node_name, task = "reply" if role == "reply" else chairs.ids[name], CRITIQUE if role == CRITIQUE else "link"
            ends = [gate := chairs.seat(name, node_name, task, ends, gate, size, quotes=quotes, label=role)]
    chairs.number = 1
    audit = chairs.add("audit", "audit", ends, label="code: each link's own packet")
    return chairs.join("chain-join", [audit], len(chairs.names))


def _links(chairs: Chairs) -> list[tuple[str, str]]:
    """This pass's seats in order, each with its role."""
    if chairs.request.workflow_mode == "chain":
        return [(name, "link") for name in chairs.names]
    proposer, critic = chairs.names
    return [(proposer, "proposal"), (critic, CRITIQUE), (proposer, "reply")][chairs.number > 1 :]


class _Link(LinkQuestion):
    vital = True  # what follows would build on nothing

    def packet_text(self) -> str:
        spoken = [member for member in thread(self.run) if member.node.id in self.node.quotes]
        return packet_text(self.run, self.node, "chain", "link.md", role=self.node.label, spoken=spoken)


def _verdict(run: RunDir) -> str | None:
    return next((member.vote for member in reversed(thread(run)) if member.vote), None)


async def _rule(execution: Execution, node: Node) -> Ruling:
    return steps.go_on(execution, node, "the critic passed it" if _verdict(execution.run) == PASS else None)


def synthesize(run: RunDir, unfinished: str | None = None) -> Synthesis:
    spoken = thread(run)
    firsts = {node.letter: node for node in run.dag.links() if node.id.startswith("handler-")}
    last = {letter: Member.of(run, node) for letter, node in firsts.items()} | {each.letter: each for each in spoken}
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


TASKS = Tasks(
    steps={"chain-join": lambda run, _: steps.join(run, synthesize(run))},
    live_steps={"critique-rule": _rule},
    questions={"link": _Link, CRITIQUE: _Link},
)
