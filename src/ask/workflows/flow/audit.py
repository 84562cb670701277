"""The audit's rules for a workflow from a file."""

from collections import Counter
from collections.abc import Iterator

from ask import key_gate, rundir
from ask.audits.evidence import Audited, Lane
from ask.audits.rules import Rule
from ask.records.flow import FlowNode
from ask.rundir import Damaged, node_file
from ask.workflows.flow.nodes import answers_of, calls_of, has_nothing_to_work_from, packet_of

_TELLING_CHARS = 20  # a shorter line of an answer may stand in any text by chance


def _nodes(audited: Audited) -> Iterator[tuple[FlowNode, list[Lane]]]:
    """Each node of the file, with those of its calls that were made."""
    if not (plan := audited.run.request.flow):
        raise Damaged(rundir.REQUEST, "has no workflow")
    for node in plan.nodes:
        calls = {call.id for call in calls_of([node.name], audited.run.dag.nodes)}
        if not calls:
            raise Damaged(rundir.DAG, f"has no call for the node {node.name[:80]} of {rundir.REQUEST}")
        yield node, [lane for lane in audited.links if lane.node in calls]


def same_packet(audited: Audited) -> Iterator[str]:
    for node, lanes in _nodes(audited):
        usual = Counter(lane.packet_sha256 for lane in lanes if lane.packet_sha256).most_common(1)
        for lane in lanes:
            if lane.packet_sha256 and lane.packet_sha256 != usual[0][0]:
                yield f"{lane.file(rundir.PROMPT)} holds another packet than the other seats of {node.name} got"


def only_needs(audited: Audited) -> Iterator[str]:
    """What a node needs is taken from the user's own workflow, and not from the graph that was made of it."""
    run = audited.run
    for node, lanes in _nodes(audited):
        inputs, made = answers_of(node.needs, run), {lane.node for lane in lanes}
        is_starved = has_nothing_to_work_from(inputs)
        for call in calls_of([node.name], run.dag.nodes):
            if (call.id in made) == is_starved:
                what = "was run with no" if is_starved else "was not run, although it had an"
                yield f"{node_file(call.id, rundir.RECEIPT)} shows that {node.name} {what} answer to work from"
        due = Counter(packet_of(run, node, inputs).splitlines())
        for lane in lanes:
            yield from _quotes_only(audited, lane, node, due)


def _quotes_only(audited: Audited, lane: Lane, node: FlowNode, due: Counter[str]) -> Iterator[str]:
    """Only quoted lines are compared, so that a later release may reword the rest of the packet."""
    file = lane.file(rundir.PROMPT)
    sent = Counter(audited.run.text(file).splitlines())
    extra, lacking = sent - due, due - sent
    for line in list(extra):  # the gate may have known more keys then than it does now, or fewer
        if twin := next((each for each in lacking if _alike(line, each) or _alike(each, line)), None):
            del extra[line], lacking[twin]
    added = "\n".join(extra)
    strangers = (each for each in audited.links if audited.run.dag.by_id[each.node].label not in node.needs)
    if leaked := next((each for each in strangers if _stands_in(each.answer, added, due)), None):
        yield f"{file} holds words from the answer of {leaked.node}, which {node.name} does not need"
    elif any(line.startswith(">") for line in extra):
        yield f"{file} quotes words that are in no answer that {node.name} needs"
    if any(line.startswith(">") for line in lacking):
        yield f"{file} lacks part of an answer that {node.name} needs"


def _alike(masked: str, line: str) -> bool:
    return key_gate.MASK in masked and all(piece in line for piece in masked.split(key_gate.MASK))


def _stands_in(answer: str, added: str, due: Counter[str]) -> bool:
    return any(len(line) >= _TELLING_CHARS and line in added and line not in due for line in answer.splitlines())


RULES = [
    Rule("same_packet", same_packet, "the seats of one node got the same packet"),
    Rule("only_needs", only_needs, "each packet quotes the answers that its node needs, and no other"),
]
