"""What every workflow's synthesis is built with."""

from typing import Any

from ask.panel import addenda, research, spending
from ask.panel.round_state import thread
from ask.records.receipt import CallReceipt
from ask.records.synthesis import NO_TRANSCRIPT, SeatResult, Synthesis
from ask.rundir import RunDir


def obstacle(run: RunDir) -> str | None:
    """Why nothing can be made of the answers, if that is so."""
    for node in run.dag.nodes:
        if node.task == "audit" and (receipt := run.receipt(node.id)) and receipt.status == "FAIL":
            return f"the audit failed: {receipt.detail}"
    return None


def missing_research(run: RunDir) -> str | None:
    """Whatever the workflow, a run whose researcher did not count is degraded."""
    receipts = (run.call_receipt(node.id) for node in run.dag.nodes if node.task == research.RESEARCH)
    return "the research is missing" if any(receipt and receipt.lost for receipt in receipts) else None


def counted_of(seats: list[SeatResult]) -> str:
    return f"{sum(seat.counted for seat in seats)} of {len(seats)} seats counted"


def assemble(run: RunDir, **fields: Any) -> Synthesis:
    """A synthesis, from a workflow's own fields and those that all workflows share."""
    request = run.request
    gates = (run.receipt(node.id) for node in run.dag.nodes if node.kind == "step" and node.task != "audit")
    unkept = NO_TRANSCRIPT if request.no_transcript else None
    shared = {
        "workflow": run.dag.workflow_mode,
        "variant": run.dag.variant,
        "question": request.brief.objective,
        "goal": request.brief.immutable_goal,
        "options": request.brief.choices,
        "background": request.brief.background,
        "quorum": run.dag.quorum,
        "finding": False,
        "parent": request.parent and request.parent.run_id,
        "no_transcript": request.no_transcript,
        "notices": [
            *filter(None, [unkept, request.notice]),
            *(request.parent.changes if request.parent else []),
            *(f"{swap} {reason}".strip() for swap, reason in retired_models(run).items()),
        ],
        "stopped": next((receipt.detail for receipt in gates if receipt and receipt.stop), None),
        "thread": [member.result() for member in thread(run)],
        "hearings": run.hearings(),
        "research": research.gathered(run),
        "evidence_files": [file.path for file in request.evidence],
        "spending": spending.by_seat(run),
    }
    synthesis = Synthesis.model_validate(shared | fields)
    return addenda.with_checks(synthesis.model_copy(update={"warnings": _warnings(synthesis)}), request.checks)


def retired_models(run: RunDir) -> dict[str, str]:
    """A sentence for each seat that a successor was asked for, with the provider's reason if this run heard it."""
    swaps: dict[str, str] = {}
    for each in (run.call_receipt(node.id) for node in run.dag.calls()):
        if each and each.retired_model:
            swap = (
                f"{each.handler}: {each.retired_model} is not available, so {each.requested_model} was asked instead."
            )
            swaps[swap] = swaps.get(swap) or _refusal(each)
    return swaps


def _refusal(receipt: CallReceipt) -> str:
    """What the provider last said of the seat's own model, less the advice that ends a failure's detail."""
    own = [each.detail for each in receipt.attempts if each.seat == receipt.handler and each.failure and not each.model]
    return f"Its provider said: {own[-1].rsplit('; ', 1)[0]}." if own else ""


def _warnings(synthesis: Synthesis) -> list[str]:
    """What a reader should know about the answers on which the report rests, each as a sentence."""
    seats = (seat for seat in (*synthesis.seats, *synthesis.thread) if seat.counted)
    return list(dict.fromkeys(f"{seat.seat}: {warning.rstrip('.')}." for seat in seats for warning in seat.warnings))
