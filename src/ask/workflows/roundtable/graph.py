"""Request -> Dag. Later rounds are unrolled, so the chart and the cost show the worst case."""

from collections.abc import Callable

from ask.panel.forms import ANSWER
from ask.panel.packet import by_letter
from ask.panel_compliance import ROUNDTABLE_MIN_ANSWERING
from ask.records.dag import Dag, Node
from ask.records.request import Request, RoundPlan
from ask.workflows.shared.graph import TURN, GraphBuilder
from ask.workflows.shared.packets import packet_bytes
from ask.workflows.shared.steps import PACKET_LABEL

_LATER_BYTES = 6000  # a later packet's own headings, and the person's answers


def _first_packet_bytes(request: Request, number: int) -> int:
    return packet_bytes(request, number, "roundtable", "first.md", every_field=True)


def compile_dag(
    builder: GraphBuilder,
    task: str = ANSWER,
    size_of: Callable[[Request, int], int] = _first_packet_bytes,
    reader_bytes: int = 0,
) -> Dag:
    """A workflow that has this shape gives its seats' task, its packet's size, and what more its reader is sent."""
    request = builder.request
    quorum = 1 if len(builder.names) == 1 else ROUNDTABLE_MIN_ANSWERING
    ends: list[Node] = []
    gate: Node | None = None
    for number, plan in enumerate(request.rounds, 1):
        builder.number = number
        size = size_of(request, number) + (_LATER_BYTES if number > 1 else 0)
        quotes = [*builder.rounds[-1].seats, *builder.rounds[-1].readers[:1]] if builder.rounds else []
        if plan.optional:
            ends = [gate := builder.add("rule", "rule", ends, gate, gate=True, label="code: is another round of use?")]
        if gate:
            ends = [gate := builder.add("questions", "questions", ends, gate, label="the seats' questions, for you")]
        ends = builder.research(ends, gate) or ends
        for name in _turns(builder, plan):
            turn = f"turn-{sum(node.task == TURN and node.round == number for node in builder.nodes) + 1}"
            ends = [builder.seat(name, turn, TURN, ends, gate, size, quotes=[*builder.found(), *quotes], label="turn")]
            quotes.append(ends[0].id)
        packet = builder.add("packet", "packet", ends, gate, label=PACKET_LABEL)
        gate = builder.add_seats(packet, task, size, quorum, quotes)
        readers = [] if quorum == 1 else [None] if plan.readers is None else plan.readers
        read = [builder.reader(f"reader-{n}", "read", seat, [gate], reader_bytes) for n, seat in enumerate(readers, 1)]
        ends = read or [gate]
    return builder.join(ends, quorum)


def _turns(builder: GraphBuilder, plan: RoundPlan) -> list[str]:
    """Who speaks when. Each time round the table, the next seat opens."""
    order = sorted(builder.names, key=lambda name: by_letter(builder.letters[name]))
    first = sum(each.turns for each in builder.request.rounds[: builder.number - 1])
    return [
        order[(lap + place) % len(order)] for lap in range(first, first + plan.turns) for place in range(len(order))
    ]
