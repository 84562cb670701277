"""The nodes that are code and that several workflows have."""

from collections.abc import Mapping

from ask import rundir
from ask.engine.early_end import TOLD_TO_FINISH
from ask.engine.execution import Execution
from ask.engine.tasks import Ruling, Tasks
from ask.panel.packet import count_words
from ask.panel.research import RESEARCH
from ask.panel.round_state import RoundState
from ask.records.command import START
from ask.records.dag import Node
from ask.records.result import Audit
from ask.records.synthesis import Synthesis
from ask.rundir import RunDir, node_file
from ask.views.markdown import to_markdown
from ask.views.report import report
from ask.views.workflow_view import WorkflowView
from ask.workflows.shared import source
from ask.workflows.shared.questions import FreeQuestion
from ask.workflows.shared.research import ResearchQuestion

PACKET_LABEL = "the same bytes for every seat"
SAY = "say"  # the task in which a seat answers its round's packet in free text
SHARED_TASKS = Tasks(steps={START: source.start}, questions={SAY: FreeQuestion, RESEARCH: ResearchQuestion})


def packet(text: str) -> Ruling:
    return Ruling("PASS", f"{count_words(text):,} words, the same for every seat", {rundir.PACKET: text})


def audit(run: RunDir, node: Node, found: Audit) -> Ruling:
    """The ruling of an audit node, from what the rules found in the nodes before it."""
    files = {rundir.AUDIT: found.to_json()}
    if problem := found.first_problem:
        return Ruling("FAIL", problem, files, stop=True)
    if not run.dag.rounds:
        return Ruling("PASS", "each seat got its own packet" if run.dag.links() else "the record holds", files)
    round_state = RoundState.around(run, node)
    tally = f"{len(round_state.counted)} of {len(round_state.members)} counted"
    if not round_state.has_quorum:
        return Ruling("NEEDS_ATTENTION", f"{tally}, below the quorum of {run.dag.quorum}", files, stop=True)
    return Ruling("PASS", f"one packet, {tally}", files)


def go_on(execution: Execution, node: Node, settled: str | None) -> Ruling:
    """A gate's ruling. `settled` is the workflow's own reason to stop, if it has one."""
    if execution.finishing.done():
        why: str | None = TOLD_TO_FINISH
    elif settled:
        why = settled
    elif execution.time_left() <= _seconds_of(execution.run, node.round - 1):
        why = "the deadline leaves less time than the last round took"
    else:
        excess = execution.budget.reserve(execution.plan.first_calls(execution.plan.due(node)))
        why = f"the budget does not cover another round: {excess}" if excess else None
    return Ruling("PASS", why or "it is not settled, and there is time and budget", stop=bool(why))


def _seconds_of(run: RunDir, number: int) -> float:
    def took(node: Node) -> float:
        calls = run.saved_replies(node.id) if node.round == number else []
        return sum(saved.attempt.seconds or 0 for saved in calls)

    return sum(max(map(took, layer)) for layer in run.dag.layers())


def join(run: RunDir, synthesis: Synthesis, view: WorkflowView, files: Mapping[str, str]) -> Ruling:
    summary = {run.summary.rpartition("/")[2]: to_markdown(report(synthesis, run.id, view))}
    absent = synthesis.absent
    keys = {  # the older tool's
        "schema": f"ask.tau_dag_{synthesis.workflow.replace('-', '_')}_join_receipt.v1",
        "summary_path": run.summary,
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
    written: dict[str, str | bytes] = {rundir.SYNTHESIS: synthesis.to_json_bytes(), **summary, **files}
    return Ruling(synthesis.status, synthesis.headline, written, keys=keys)
