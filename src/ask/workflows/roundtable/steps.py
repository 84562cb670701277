"""The roundtable's nodes that are code."""

from ask import panel_compliance, rundir
from ask.engine.tasks import Ruling
from ask.panel.packet import count_words
from ask.panel.sitting import Sitting
from ask.panel.synthesis import synthesize
from ask.records.dag import JOIN, Node
from ask.rundir import RunDir, node_file
from ask.views.markdown import to_markdown
from ask.views.report import report
from ask.workflows.roundtable.prompts import packet_text


def packet(run: RunDir, node: Node) -> Ruling:
    text = packet_text(run.request)
    return Ruling("PASS", f"{count_words(text):,} words, the same for every seat", {rundir.PACKET: text})


def audit(run: RunDir, node: Node) -> Ruling:
    round_ = next(each for each in run.dag.rounds if each.audit == node.id)
    found = panel_compliance.audit(run, only=round_)
    files = {rundir.AUDIT: found.to_json()}
    if not found.compliant:
        return Ruling("FAIL", next(check.problems[0] for check in found.checks if check.problems), files, stop=True)
    counted = len(Sitting(run, round_).counted)
    tally = f"{counted} of {len(round_.seats)} counted"
    if counted < run.dag.quorum:
        return Ruling("NEEDS_ATTENTION", f"{tally}, below the quorum of {run.dag.quorum}", files, stop=True)
    return Ruling("PASS", f"one packet, {tally}", files)


def join(run: RunDir, node: Node) -> Ruling:
    synthesis = synthesize(run)
    files = {rundir.SYNTHESIS: synthesis.to_json(), rundir.SUMMARY: to_markdown(report(synthesis, run.id))}
    absent = synthesis.absent
    keys = {  # the older tool's
        "schema": "ask.tau_dag_roundtable_join_receipt.v1",
        "summary_path": node_file(JOIN, rundir.SUMMARY),
        "usable_response_count": len(synthesis.counted),
        "failed_seat_count": len(absent),
        "degraded_seats": [seat.seat for seat in absent],
        "removed_seats": [seat.seat for seat in absent if seat.outcome == "blocked"],
        "unresolved_gaps": [f"{seat.seat}: {seat.detail}" for seat in absent],
        "seat_terminal_states": [
            {"handler": seat.seat, "delivered": seat.counted, "failure_code": None if seat.counted else seat.outcome}
            for seat in synthesis.seats
        ],
        "handler_response_index": [run.json(node_file(seat.node_id, rundir.RECEIPT)) for seat in synthesis.seats],
    }
    return Ruling(synthesis.status, synthesis.headline, files, keys=keys)
