"""A run's state, read from its files, as a Result."""

from collections.abc import Mapping
from contextlib import suppress

from ask import rundir
from ask.api import integrity, run_control, threads
from ask.api.previews import plan_of, preview_of
from ask.panel.addenda import overlaid
from ask.records.dag import JOIN
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.result import Cap, CompileStatus, ExecutionStatus, Preview, Result, Status
from ask.records.synthesis import Synthesis
from ask.records.thread import Thread
from ask.rundir import Damaged, RunDir, node_file
from ask.workflows import registry
from ask.workflows.shared.next_steps import AUDIT, NextStep

_RAISE_CAP: dict[Cap | None, tuple[str, ...]] = {"max_spend": ("--max-spend", "USD"), "max_calls": ("--max-calls", "N")}


def preview(run: RunDir, settings: Settings | None = None) -> Preview:
    return preview_of(plan_of(run, settings or Settings()))


def previewed(run: RunDir, settings: Settings | None = None) -> Result:
    """As released, the status says only that the run compiled. The detail says if it cannot be executed yet."""
    status, planned = run.compiled.status, preview(run, settings)
    waits = status == "READY" and planned.blocked
    detail = f"compiled, but it cannot be executed yet: {planned.blocked}" if waits else run.compiled.detail
    result = Result(status=status, ok=status == "READY", detail=detail, preview=planned, bundle=_bundle(run))
    return _placed(run, result, planned.thread)


def current(run: RunDir) -> Result:
    """The result of a finished run, or what an unfinished one has so far, with its place in its thread."""
    return _placed(run, alone(run), threads.around(run))


def checked(run: RunDir) -> tuple[Result, str | None]:
    """The current result, for showing, and the first thing that has changed in the run's files, if anything has."""
    result, problem = alone(run), integrity.tampering(run)
    return _placed(run, result, threads.around(run), {run.id: problem is not None}), problem


def _placed(run: RunDir, result: Result, thread: Thread | None, known: Mapping[str, bool] = {}) -> Result:
    thread = thread and integrity.vouched(run, thread, known)
    return result.model_copy(update={"thread": thread, **threads.ids_of(run, thread)})


def alone(run: RunDir) -> Result:
    """The current result, without looking for the other runs of its thread."""
    running = run.is_running()
    ended, join = run.execution(), run.receipt(JOIN)
    journal = [entry for entry in run.journal() if entry.event in ("start", "end")]
    if not (running or join or ended or journal):
        return previewed(run)

    synthesis = hearing = None
    status: Status
    if join:
        synthesis = overlaid(run.load(node_file(JOIN, rundir.SYNTHESIS), Synthesis), run.addenda())
        synthesis = registry.of(run).as_shown(run, synthesis)
        if "background" not in synthesis.model_fields_set:  # an earlier release stored it
            with suppress(Damaged):
                synthesis = synthesis.model_copy(update={"background": run.request.brief.background})
        status, detail = synthesis.status, join.detail
    elif running:
        hearing = run_control.open_questions(run)
        status, detail, ended = "RUNNING", "it is waiting for answers" if hearing else "it has not finished yet", None
    elif ended and (not journal or journal[-1].event == "end"):
        status, detail = ended.status, ended.detail
    else:
        status, detail, ended = "NEEDS_ATTENTION", "it was interrupted before it finished", None
    if not join and (status != "BLOCKED" or any(entry.event == "dispatch" for entry in run.journal())):
        synthesis = registry.of(run).synthesize(run, detail)

    summary = str(run.path / ((ended and ended.join_artifact_path) or run.summary)) if join else None
    removed = [seat.seat for seat in synthesis.seats if seat.outcome == "blocked"] if synthesis else []
    live = bool(synthesis and synthesis.spending)
    return Result.model_validate(
        {
            "status": status,
            "ok": status in ("PASS", "RUNNING") or (status == "DEGRADED" and registry.of(run).degraded_is_ok),
            "detail": detail,
            "seal": run.seal(),
            "synthesis": synthesis,
            "hearing": hearing,
            "bundle": _bundle(run),
            "execution": ended and _with_whole_paths(run, ended, summary),
            "join_artifact_path": summary,
            "removed_seats": removed or None,
            "live": live,
            "provider_live": live,
        }
    )


def _with_whole_paths(run: RunDir, ended: ExecutionStatus, summary: str | None) -> ExecutionStatus:
    """Paths are stored relative to the run, and the join's receipt in part. `summary` is None if it has no join."""
    receipts = [each.model_copy(update={"path": str(run.path / each.path)}) for each in ended.node_provider_receipts]
    whole = {
        "node_provider_receipts": receipts,
        "join_artifact_path": summary,
        "join_receipt": run.json(node_file(JOIN, rundir.RECEIPT)) if summary else None,
        "receipt_dir": str(run.path / ended.receipt_dir),
        "receipt_path": str(run.path / ended.receipt_path),
    }
    return ended.model_copy(update=whole)


def with_inputs(run: RunDir, result: Result) -> Result:
    """A run that calls nobody has no seats to preview, so its inputs are shown as its result so far."""
    if not result.preview or run.dag.calls():
        return result
    synthesis = registry.of(run).synthesize(run).model_copy(update={"status": "READY"})
    return result.model_copy(update={"synthesis": synthesis})


def sealed(run: RunDir) -> Synthesis:
    """The synthesis of a finished run whose files are as they were written."""
    integrity.require_intact(run)
    run.recall_keys()
    result = alone(run)
    if result.seal is None or result.synthesis is None:
        raise BadInput(f"Run {run.id} has not finished. Execute it with `run`, or wait with `show --wait`.")
    return result.synthesis


def next_steps(result: Result) -> list[NextStep]:
    """What can usefully be done with the run now."""
    synthesis = result.synthesis
    if result.seal and result.thread and (newer := result.thread.newer):
        return [NextStep("The newer run", "show", run_id=newer.run_id), AUDIT]
    if result.status == "RUNNING":
        asked = result.hearing.unanswered[:1] if result.hearing else []
        answer = [NextStep("Answer it", "answer", (each.id, "TEXT")) for each in asked]
        return [*answer, NextStep("Follow it", "show", ("--wait", "60"))]
    if result.bundle.status == "BLOCKED":
        return []
    if synthesis and (step := registry.behind(synthesis).own_next_step(synthesis)):
        return [step]
    if result.seal is None or synthesis is None:
        flag = _RAISE_CAP.get(result.execution.stopped_by_cap if result.execution else None, ())
        return [NextStep("Execute it" if result.status == "READY" else "Go on with it", "run", flag)]
    return registry.behind(synthesis).next_steps(synthesis)


def _bundle(run: RunDir) -> CompileStatus:
    paths = {"run_dir": run.path, "request_path": run.path / rundir.REQUEST, "dag_path": run.path / rundir.DAG}
    return run.compiled.model_copy(update={"run_id": run.id, **{key: str(path) for key, path in paths.items()}})
