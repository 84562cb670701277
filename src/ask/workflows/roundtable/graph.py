"""Request -> Dag."""

import re
from collections.abc import Callable, Iterable, Mapping

from ask.panel.packet import letters
from ask.panel_compliance import ROUNDTABLE_MIN_ANSWERING
from ask.records.dag import JOIN, Dag, Node, Round
from ask.records.request import Request
from ask.records.seat import Seat
from ask.workflows.roundtable.prompts import packet_text

_READERS_TRIED = 2
_ADDRESSING_BYTES = 500
_READER_INSTRUCTION_BYTES = 2500
_SLUG_CHARS = 44  # leaves room, within Tau's 64, for a round's prefix and a repeat's suffix


def compile_dag(request: Request, reader_rank: Callable[[Seat], int], node_ids: Mapping[str, str]) -> Dag:
    """`node_ids` has the ids that seats keep from a parent run."""
    seats = {seat.name: seat for seat in (*request.fallbacks, *(request.readers or []), *request.seats)}
    sitting = [seat.name for seat in request.seats]
    size = len(packet_text(request).encode())

    def with_fallbacks(name: str) -> list[str]:
        chain = [name]
        while (fallback := seats[chain[-1]].fallback) and fallback not in chain:
            chain.append(fallback)
        return chain

    packet = Node(id="packet", kind="step", task="packet", label="the same bytes for every seat")
    panel = [
        Node(
            id=node_id,
            kind="call",
            task="answer",
            needs=[packet.id],
            seats=[name, *(fallback for fallback in with_fallbacks(name) if fallback not in sitting)],
            letter=letter,
            base_bytes=size + _ADDRESSING_BYTES,
        )
        for name, node_id, letter in zip(
            sitting, _node_ids(sitting, node_ids), letters(len(sitting), request.seed), strict=True
        )
    ]
    asked = [node.id for node in panel]
    quorum = 1 if len(panel) == 1 else ROUNDTABLE_MIN_ANSWERING
    audit = Node(id="audit", kind="step", task="audit", needs=asked, label=f"code: equal context, quorum of {quorum}")

    def reader(number: int, candidates: list[str], tries: int | None = None) -> Node:
        return Node(
            id=f"reader-{number}",
            kind="call",
            task="read",
            label="the first seat that counts" if tries else "",
            needs=[audit.id],
            unless=audit.id,
            seats=candidates,
            tries=tries,
            quotes=asked,
            base_bytes=len(request.brief.model_dump_json().encode()) + _READER_INSTRUCTION_BYTES,
        )

    if quorum == 1:
        readers = []
    elif request.readers is None:
        speakers = dict.fromkeys([*sitting, *(name for node in panel for name in node.seats)])
        readers = [reader(1, sorted(speakers, key=lambda name: reader_rank(seats[name])), _READERS_TRIED)]
    else:
        readers = [reader(number, with_fallbacks(seat.name)) for number, seat in enumerate(request.readers, 1)]

    needs = [node.id for node in readers or [audit]]
    join = Node(id=JOIN, kind="step", task="join", needs=needs, label="code: the report, for a human to decide")
    nodes = [packet, *panel, audit, *readers, join]
    return Dag(
        workflow_mode="roundtable",
        quorum=quorum,
        seats={name: seats[name] for node in nodes for name in node.seats},
        rounds=[Round(packet=packet.id, seats=asked, audit=audit.id, readers=[node.id for node in readers])],
        nodes=nodes,
    )


def _node_ids(names: Iterable[str], kept: Mapping[str, str]) -> list[str]:
    """A folder name for each seat, distinct whatever the seats are called."""
    ids: list[str] = []
    for name in names:
        slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:_SLUG_CHARS].strip("-") or "seat"
        node_id, repeat = f"handler-{slug}", 1
        while node_id in ids or node_id in kept.values():
            repeat += 1
            node_id = f"handler-{slug}-{repeat}"
        ids.append(kept.get(name, node_id))
    return ids
