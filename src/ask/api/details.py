"""Closer looks at one run: its calls, its nodes that did not pass, and a single node."""

from ask import rundir
from ask.panel.round_state import last_round
from ask.records.dag import JOIN, Node
from ask.records.errors import BadInput, did_you_mean
from ask.records.receipt import Attempt
from ask.records.result import CallRow, NodeDetail
from ask.rundir import RunDir, node_file

_WRITINGS = (rundir.RESPONSE, rundir.RAW_RESPONSE, rundir.PACKET, rundir.AUDIT, rundir.HEARING)


def calls(run: RunDir) -> list[CallRow]:
    rows = {
        (entry.node, entry.attempt.number): _row(run.dag.by_id[entry.node], entry.attempt, "no reply yet")
        for entry in run.journal()
        if entry.attempt and entry.node in run.dag.by_id
    }
    for each in run.dag.calls():
        for saved in run.saved_replies(each.id):
            rows[each.id, saved.attempt.number] = _row(each, saved.attempt, saved.attempt.failure or "replied")
    return list(rows.values())


def _row(call: Node, attempt: Attempt, outcome: str) -> CallRow:
    role = call.label if call.letter and call.label else None
    return CallRow(node_id=call.id, task=call.task, role=role, outcome=outcome, attempt=attempt)


def failed(run: RunDir) -> list[NodeDetail]:
    return [detail for name in run.dag.by_id if (detail := _detail(run, name)).verdict != "PASS"]


def node(run: RunDir, name: str) -> NodeDetail:
    """By its id, or by its seat's name or letter, which gives that seat's last."""
    spoken = (each for each in run.dag.nodes if each.letter and each.round <= last_round(run))
    known = {key: each.id for each in spoken for key in (each.letter or "", each.seats[0])}
    known |= {key: key for key in run.dag.by_id}
    if name not in known and (parts := [each.id for each in run.dag.calls() if each.label == name]):
        raise BadInput(f"Each answer under {name!r} has a node of its own. Name one of them: {', '.join(parts)}.")
    if name not in known:
        raise BadInput(f"The run has no node or seat {name!r}.{did_you_mean(name, known)} `chart` lists its nodes.")
    files = [run.summary] if name == JOIN else [node_file(known[name], each) for each in _WRITINGS]
    return _detail(run, known[name]).model_copy(update={"text": next((run.text(f) for f in files if run.has(f)), None)})


def _detail(run: RunDir, name: str) -> NodeDetail:
    receipt = run.receipt(name)
    return NodeDetail(
        node_id=name,
        verdict=receipt.status if receipt else "NO_RECEIPT",
        detail=receipt.detail if receipt else "it has not ended",
        folder=str(run.path / rundir.NODES / name),
        receipt=receipt.model_dump(mode="json") if receipt else None,
    )
