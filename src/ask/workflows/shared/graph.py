"""Makes the nodes that every workflow's graph has."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ask.panel.packet import letters
from ask.panel.research import RESEARCH
from ask.records.dag import JOIN, Dag, Node, Round
from ask.records.request import Request
from ask.records.seat import Seat

AUDIT, TURN = "audit", "turn"  # tasks

_READERS_TRIED = 2
_ADDRESSING_BYTES = 500
_INSTRUCTION_BYTES = 2500
_SLUG_CHARS = 44  # leaves room, within Tau's 64, for a round's prefix and a repeat's suffix


class GraphBuilder:
    """Builds a graph node by node. It gives each seat the letter and the folder name that it keeps through the run."""

    def __init__(
        self, request: Request, reader_rank: Callable[[Seat], int], node_ids: Mapping[str, str], join_task: str
    ) -> None:
        """`node_ids` has the ids that seats keep from a parent run."""
        self.request, self._reader_rank = request, reader_rank
        self._seats, self._join_task = request.everyone, join_task
        self.names = [seat.name for seat in request.seats]
        self.letters = dict(zip(self.names, letters(len(self.names), request.seed), strict=True))
        self.ids = dict(zip(self.names, slugs(self.names, "handler-", _SLUG_CHARS, node_ids), strict=True))
        self.images = [image.sha256 for image in request.images]  # for a call whose prompt has the attachments
        self.nodes: list[Node] = []
        self.rounds: list[Round] = []
        self.number = 1  # of the round that nodes are added to

    def add(self, name: str, task: str, needs: Iterable[Node], unless: Node | None = None, **fields: Any) -> Node:
        node = Node(
            id=name if self.number == 1 or name == JOIN else f"r{self.number}-{name}",
            kind="call" if "seats" in fields else "command" if "command" in fields else "step",
            task=task,
            needs=[need.id for need in needs],
            unless=unless.id if unless else None,
            round=self.number,
            **fields,
        )
        self.nodes.append(node)
        return node

    def seat(
        self, name: str, node_name: str, task: str, needs: Sequence[Node], unless: Node | None, size: int, **fields: Any
    ) -> Node:
        """A node in which a panel seat speaks. Its prompt has `size` bytes, apart from the replies that it quotes."""
        stand_in = self.request.rounds[self.number - 1].stand_ins.get(name)
        speakers = self.speakers(stand_in or name)
        fields |= {"seats": [name, *speakers], "skip": 1} if stand_in else {"seats": speakers}
        fields |= {"letter": self.letters[name], "base_bytes": size + _ADDRESSING_BYTES, "images": self.images}
        return self.add(node_name, task, needs, unless, **fields)

    def research(self, needs: Sequence[Node], unless: Node | None = None) -> list[Node]:
        """This round's researcher, if it has one."""
        if not (name := self.request.rounds[self.number - 1].researcher):
            return []
        size = _INSTRUCTION_BYTES + len((self.request.research_query or "").encode())
        quotes = self.rounds[-1].readers if self.rounds else []
        seats = self.with_fallbacks(name)
        return [self.add("research", RESEARCH, needs, unless, seats=seats, quotes=quotes, base_bytes=size)]

    def found(self) -> list[str]:
        """The research so far, which every later packet quotes."""
        return [node.id for node in self.nodes if node.task == RESEARCH]

    def add_seats(self, packet: Node, task: str, size: int, quorum: int, quotes: Sequence[str] = ()) -> Node:
        """Every seat at once on one packet, then the audit, which this returns."""
        unless, quoted = packet if packet.unless else None, [*self.found(), *quotes]
        panel = [self.seat(name, self.ids[name], task, [packet], unless, size, quotes=quoted) for name in self.names]
        audit = self.add(AUDIT, AUDIT, panel, unless, label=f"code: equal context, quorum of {quorum}")
        self.rounds.append(Round(packet=packet.id, seats=[node.id for node in panel], audit=audit.id))
        return audit

    def reader(
        self, name: str, task: str, seat: str | None, needs: Sequence[Node], more_bytes: int = 0, **fields: Any
    ) -> Node:
        """A node that weighs the last round's answers. With no `seat`, the first seats that count are asked."""
        round_, nodes = self.rounds[-1], {node.id: node for node in self.nodes}
        panel = [nodes[each] for each in round_.seats]
        speakers = [*(node.seats[node.skip] for node in panel), *(s for node in panel for s in node.seats[node.skip :])]
        ranked = sorted(dict.fromkeys(speakers), key=lambda each: self._reader_rank(self._seats[each]))
        node = self.add(
            name,
            task,
            needs,
            nodes[round_.audit],
            label="" if seat else "the first seat that counts",
            seats=self.with_fallbacks(seat) if seat else ranked,
            tries=None if seat else _READERS_TRIED,
            quotes=[*round_.seats, *(need.id for need in needs if need.kind == "call")],
            base_bytes=len(self.request.brief.model_dump_json().encode()) + _INSTRUCTION_BYTES + more_bytes,
            **fields,
        )
        self.rounds[-1] = round_.model_copy(update={"readers": [*round_.readers, node.id]})
        return node

    def with_fallbacks(self, name: str) -> list[str]:
        chain = [name]
        while (fallback := self._seats[chain[-1]].fallback) and fallback not in chain:
            chain.append(fallback)
        return chain

    def speakers(self, name: str) -> list[str]:
        """A seat and its fallbacks, less those that sit themselves: no seat may second, or judge, itself."""
        return [each for each in self.with_fallbacks(name) if each == name or each not in self.names]

    def editing(self, name: str) -> str:
        """The seat as an engineer: a program is given the worktree, and any other seat stays as it is."""
        if (seat := self._seats[name]).provider != "cli":
            return name
        editor = seat.model_copy(update={"name": f"write:{name}"[:200], "access": "write"})
        return self._seats.setdefault(editor.name, editor).name

    def join(self, needs: Sequence[Node], quorum: int) -> Dag:
        """Add the last node, which writes the report, and give the whole graph."""
        self.add(JOIN, self._join_task, needs, label="code: the report, for a human to decide")
        return Dag(
            workflow_mode=self.request.workflow_mode,
            variant=self.request.variant,
            quorum=quorum,
            seats={name: self._seats[name] for node in self.nodes for name in node.seats},
            rounds=self.rounds,
            nodes=self.nodes,
        )


def slugs(names: Iterable[str], prefix: str, chars: int, kept: Mapping[str, str] = {}) -> list[str]:
    """A folder name for each seat, distinct whatever the seats are called."""
    ids: list[str] = []
    for name in names:
        slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:chars].strip("-") or "seat"
        node_id, repeat = f"{prefix}{slug}", 1
        while node_id in ids or node_id in kept.values():
            repeat += 1
            node_id = f"{prefix}{slug}-{repeat}"
        ids.append(kept.get(name, node_id))
    return ids
