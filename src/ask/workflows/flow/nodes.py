"""A node of the file is a call for each of its seats. This finds those calls, and writes their packet."""

from collections.abc import Iterable, Sequence
from typing import Any

from ask.panel.round_state import SeatState
from ask.records.dag import Node
from ask.records.flow import FlowNode, FlowPlan
from ask.records.request import Request
from ask.rundir import RunDir
from ask.workflows.shared.packets import packet_bytes, packet_text
from ask.workflows.shared.questions import LinkQuestion

NO_INPUTS = "no answer that it needs counted"

_TEMPLATE = ("flow", "packet.md")
_SECTION_BYTES, _HEADING_BYTES = 600, 150  # the words around the quoted answers, and over each one


def plan_of(request: Request) -> FlowPlan:
    assert request.flow
    return request.flow


def calls_of(names: Iterable[str], graph: Sequence[Node]) -> list[Node]:
    """A call's label is the name of its node in the file."""
    return [call for name in names for call in graph if call.letter and call.label == name]


def answers_of(names: Iterable[str], run: RunDir) -> list[SeatState]:
    return [SeatState.of(run, call) for call in calls_of(names, run.dag.nodes)]


def has_nothing_to_work_from(inputs: Sequence[SeatState]) -> bool:
    return bool(inputs) and not any(each.counted for each in inputs)


def packet_of(run: RunDir, node: FlowNode, inputs: Sequence[SeatState]) -> str:
    first = calls_of([node.name], run.dag.nodes)[0]
    return packet_text(run, first, *_TEMPLATE, shared_as=node.name, inputs=inputs, **_values(run.request, node))


def size_of(request: Request, node: FlowNode, quoted: int) -> int:
    """The bytes of its packet, apart from the words of the `quoted` answers."""
    frame = _SECTION_BYTES + quoted * _HEADING_BYTES if quoted else 0
    return packet_bytes(request, 1, *_TEMPLATE, inputs=[], **_values(request, node)) + frame


def _values(request: Request, node: FlowNode) -> dict[str, Any]:
    return {"name": node.name, "prompt": node.prompt, "is_final": node.name in plan_of(request).final}


class NodeQuestion(LinkQuestion):
    def __init__(self, run: RunDir, node: Node) -> None:
        self._inputs = [SeatState.of(run, run.dag.by_id[name]) for name in node.needs if run.dag.by_id[name].letter]
        super().__init__(run, node)

    def needless(self) -> str | None:
        return NO_INPUTS if has_nothing_to_work_from(self._inputs) else None

    def packet_text(self) -> str:
        node = next(each for each in plan_of(self.run.request).nodes if each.name == self.node.label)
        return packet_of(self.run, node, self._inputs)
