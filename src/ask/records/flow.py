"""What a workflow from a file stores. The file itself is not needed again."""

from ask.records.base import Record


class FlowNode(Record):
    name: str
    seats: list[int]  # places in the request's `seats`, so that a seat can be replaced
    needs: list[str]
    prompt: str


class FlowPlan(Record):
    file: str  # its name, without its folder
    nodes: list[FlowNode]  # each after those that it needs

    @property
    def final(self) -> list[str]:
        """The nodes that no other needs, whose answers are the result."""
        needed = {name for node in self.nodes for name in node.needs}
        return [node.name for node in self.nodes if node.name not in needed]


class FlowInputs(Record):
    flow: FlowPlan | None = None


class NodeResult(Record):
    """Its answers are those of the synthesis's `seats` whose `role` is its name."""

    name: str
    needs: list[str]
    prompt: str
    final: bool
    skipped: bool  # no answer that it needs counted, so it was not run
    missing: list[str]  # the `node_id` of each answer that it needs and that did not count


class FlowOutcome(Record):
    file: str
    nodes: list[NodeResult]


class FlowResult(Record):
    flow: FlowOutcome | None = None
