"""The graph that a workflow compiles to, and its form on disk, which is Tau's `tau.dag_contract.v1`."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from ask.records.base import Record, sha256
from ask.records.seat import Seat

JOIN = "join"
HUMAN = "human"

# Tau's rule for ids. It also keeps a node's folder inside its run.
NodeId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]


class Node(Record):
    id: NodeId
    kind: Literal["call", "command", "step"]
    task: str  # its name in the workflow's table
    label: str = ""
    needs: list[NodeId] = []
    unless: NodeId | None = None  # the node whose ruling can skip this one
    gate: bool = False  # a step that rules on going on: no money is kept for what follows until it has
    round: int = Field(1, ge=1)

    seats: list[str] = []  # a call's candidates, in the order in which they are tried
    skip: int = Field(0, ge=0)  # how many of the first have been replaced
    tries: int | None = None  # how many of them at most
    letter: Annotated[str, StringConstraints(pattern=r"^[A-Z]+$")] | None = None  # a panel seat's
    quotes: list[NodeId] = []  # the calls whose replies go into its prompt, which bound that prompt's size
    base_bytes: int = 0  # the size of the prompt without those replies
    images: list[str] = []  # the hashes of those that go with its prompt

    command: str | None = None  # for the shell
    timeout_s: float | None = None


class Round(Record):
    """Seats that must get the same packet, and among which quorum is counted."""

    packet: NodeId
    seats: list[NodeId]
    audit: NodeId
    readers: list[NodeId] = []


class Dag(Record):
    workflow_mode: str
    variant: str | None = None  # a workflow that is stored under another's name
    quorum: int
    seats: dict[str, Seat]
    rounds: list[Round] = []
    nodes: list[Node]

    @cached_property
    def by_id(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}

    @cached_property
    def edges(self) -> list[tuple[str, str]]:
        return [(name, later) for name in self.by_id for later in self._needed_by[name]]

    @cached_property
    def _needed_by(self) -> dict[str, list[str]]:
        later: dict[str, list[str]] = {name: [] for name in self.by_id}
        for node in self.nodes:
            for need in node.needs:
                later[need].append(node.id)
        return later

    def layers(self) -> list[list[Node]]:
        """The nodes in groups that can run at once. Raises ValueError if they form a cycle."""
        place = {name: index for index, name in enumerate(self.by_id)}
        order, layers = TopologicalSorter({node.id: node.needs for node in self.nodes}), []
        try:
            order.prepare()
        except CycleError as error:
            raise ValueError("its nodes form a cycle") from error
        while names := order.get_ready():
            layers.append([self.by_id[name] for name in sorted(names, key=place.__getitem__)])
            order.done(*names)
        return layers

    def calls(self) -> list[Node]:
        return [node for node in self.nodes if node.kind == "call"]

    def dispatched(self) -> list[Node]:
        """The nodes that reach outside ask: calls and commands."""
        return [node for node in self.nodes if node.kind != "step"]

    def candidates(self, node: Node) -> list[Seat]:
        return [self.seats[name] for name in node.seats[node.skip :]]

    def with_nodes_of(self, other: "Dag", names: Iterable[str]) -> "Dag":
        """This graph, with these nodes as the other declares them."""
        theirs = {name: other.by_id[name] for name in names}
        nodes, known = [theirs.get(node.id, node) for node in self.nodes], other.seats | self.seats
        seats = {name: known[name] for node in nodes for name in node.seats}
        return Dag(**{name: getattr(self, name) for name in Dag.model_fields} | {"seats": seats, "nodes": nodes})

    def links(self) -> list[Node]:
        """Seats' calls that are in no round, such as the turns of a discussion or the links of a chain."""
        in_rounds = {name for each in self.rounds for name in each.seats}
        return [node for node in self.nodes if node.letter and node.id not in in_rounds]

    def after(self, *names: str) -> set[str]:
        """The nodes that need any of these, at any remove."""
        return _reached(names, self._needed_by.__getitem__)

    def before(self, name: str) -> list[Node]:
        earlier = _reached([name], lambda each: self.by_id[each].needs)
        return [node for node in self.nodes if node.id in earlier]

    def to_tau(self, *, run_id: str, goal: str, repo: str, target: str, timeout_s: float) -> dict[str, Any]:
        nodes: list[dict[str, Any]] = []
        edges: list[tuple[str, str]] = []
        for node in self.nodes:
            sources = node.needs
            if len(sources) > 1:  # Tau joins branches only at a gate
                gate = "join-gate" if node.id == "audit" else f"{node.id}-wait"
                while gate in self.by_id:  # the user may name a workflow's nodes
                    gate += "_"
                policy = {"policy": "all_terminal", "timeout_seconds": min(math.ceil(timeout_s), 86_400)}
                nodes.append({"id": gate, "agent": gate, "join": {"schema": "tau.dag_join_policy.v1", **policy}})
                edges += [(source, gate) for source in sources]
                sources = [gate]
            ours = node.model_dump(mode="json", exclude={"id"}, exclude_defaults=True)
            nodes.append({"id": node.id, "agent": node.id, "extensions": {"ask": ours}})
            edges += [(source, node.id) for source in sources]
        edges.append((JOIN, HUMAN))
        return {
            "schema": "tau.dag_contract.v1",
            "dag_id": f"ask-{run_id}",
            "goal": {
                "goal_id": f"ask-{run_id}",
                "goal_version": 1,
                "immutable_goal": goal,
                "goal_hash": f"sha256:{sha256(goal)}",
            },
            "target": {"repo": repo, "target": target},
            "entry_node": self.nodes[0].id,
            "terminal_nodes": [HUMAN],
            "limits": {"max_total_attempts": len(nodes), "max_concurrency": max(map(len, self.layers()))},
            "nodes": nodes,
            "edges": [{"from": source, "to": sink} for source, sink in edges],
            "required_evidence": [],
            "fail_closed_on": ["goal_hash_mismatch", "missing_required_join"],
            "extensions": {"ask": self.model_dump(mode="json", exclude={"nodes"}, exclude_defaults=True)},
        }

    @classmethod
    def from_tau(cls, contract: Any) -> "Dag":
        """Raises ValueError if this is not a graph that `to_tau` could have written."""
        try:
            nodes = [
                {"id": node["id"], **node["extensions"]["ask"]} for node in contract["nodes"] if "join" not in node
            ]
            dag = cls.model_validate({**contract["extensions"]["ask"], "nodes": nodes})
        except (LookupError, TypeError) as error:
            raise ValueError(f"it lacks {error}") from error
        named = [name for node in dag.nodes for name in (*node.needs, *node.quotes, node.unless or JOIN)]
        named += [name for r in dag.rounds for name in (r.packet, r.audit, *r.seats, *r.readers)]
        seated = {name for node in dag.nodes for name in node.seats}
        if unknown := ({JOIN, *named} - dag.by_id.keys()) | (seated - dag.seats.keys()):
            raise ValueError(f"it names {min(unknown)}, which it does not define")
        if not dag.dispatched() or not all(map(dag.candidates, dag.calls())):
            raise ValueError("it has no seats")
        return dag


def _reached(starts: Iterable[str], step: Callable[[str], list[str]]) -> set[str]:
    found: set[str] = set()
    while starts := {name for start in starts for name in step(start)} - found:
        found |= starts
    return found
