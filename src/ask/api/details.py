"""Closer looks at one run: its calls, its nodes that did not pass, and a single node."""

from ask import rundir
from ask.panel.round_state import last_round
from ask.records.dag import JOIN
from ask.records.errors import BadInput, did_you_mean
from ask.records.result import CallRow, NodeDetail
from ask.rundir import RunDir, node_file

_WRITINGS = (rundir.RESPONSE, rundir.RAW_RESPONSE, rundir.PACKET, rundir.AUDIT, rundir.HEARING)


def calls(run: RunDir) -> list[CallRow]:
    rows = {
        (entry.node or "", entry.attempt.number): CallRow(
            node_id=entry.node or "", task=run.dag.by_id[entry.node].task, outcome="no reply yet", attempt=entry.attempt
        )
        for entry in run.journal()
        if entry.attempt and entry.node in run.dag.by_id
    }
    for each in run.dag.calls():
        for saved in run.saved_replies(each.id):
            attempt = saved.attempt
            rows[each.id, attempt.number] = CallRow(
                node_id=each.id, task=each.task, outcome=attempt.failure or "replied", attempt=attempt
            )
    return list(rows.values())


def failed(run: RunDir) -> list[NodeDetail]:
    return [detail for name in run.dag.by_id if (detail := _detail(run, name)).verdict != "PASS"]


def node(run: RunDir, name: str) -> NodeDetail:
    """By its id, or by its seat's name or letter, which gives that seat's last."""
    spoken = (each for each in run.dag.nodes if each.letter and each.round <= last_round(run))
    known = {key: each.id for each in spoken for key in (each.letter or "", each.seats[0])}
    known |= {key: key for key in run.dag.by_id}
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
