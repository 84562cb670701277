"""Executes a run. Resuming is the same thing, since a node with a receipt is never run again."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ask import process, rundir, sync_calls
from ask.api import history, results
from ask.api.children import refuse_repeated_retry
from ask.api.integrity import require_intact
from ask.api.previews import plan_of
from ask.engine.execution import Execution
from ask.engine.plan import Plan
from ask.engine.pool import Pool
from ask.engine.scheduler import schedule
from ask.engine.watcher import Watcher
from ask.handlers.keys import Keyring
from ask.records.base import sha256
from ask.records.dag import JOIN
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.result import Cap, ExecutionStatus, NodeStatus, Result
from ask.request import masking
from ask.request.options import settings_of
from ask.rundir import RunDir, node_file
from ask.views import chart
from ask.workflows import registry


def execute(run: Result | str | Path, **options: Any) -> Result:
    """Execute a compiled run, or what a stopped one has left. It takes the options of `execute_async`."""
    return sync_calls.run(execute_async(run, **options))


async def execute_async(
    run: Result | str | Path,
    *,
    seat_timeout: float | None = None,
    grace: float | None = None,
    execution_timeout_seconds: float | None = None,
    max_spend: float | None = None,
    max_calls: int | None = None,
    run_output_root: str | Path | None = None,
    trusted: bool = False,
) -> Result:
    """The same for async code. Cancelling it leaves a run that can be executed again.

    A run from outside your own run folder can name programs and key variables, so it needs `trusted=True`.
    """
    found = history.find(run, run_output_root, executed=False)
    if not (trusted or isinstance(run, Result) or history.is_own(found, run_output_root)):
        raise BadInput(f"{found.path} is outside your run folder. Read its preview, then pass trusted=True.")
    settings = settings_of(
        seat_timeout=seat_timeout,
        grace=grace,
        execution_timeout_seconds=execution_timeout_seconds,
        max_spend=max_spend,
        max_calls=max_calls,
    )
    await execute_run(found, settings, Watcher())
    return results.current(found)


async def execute_run(
    run: RunDir, settings: Settings, watcher: Watcher, keys: Keyring | None = None, *, shared: Pool | None = None
) -> None:
    """However this ends, the final chart and the status on disk say how far the run came.

    In a `shared` pool, which is left open, `settings` stand in place of the run's own.
    """
    with _removed_if_it_holds_a_key(run), run.executing():
        require_intact(run)
        if run.seal():
            if not ((ended := run.execution()) and ended.seal):  # killed between the join and its status
                _finish(run)
            return
        refuse_repeated_retry(run)
        plan = shared.plan(run, settings) if shared else plan_of(run, settings)
        if refusal := plan.refusal():
            excess = plan.excess()
            run.withdraw_finish()  # or it would cut short a later execution, which was never told to finish
            _finish(run, refusal, excess.cap if excess else None, blocked=True)
            return
        pool = shared or Pool(plan.handlers, plan.budget(), keys or Keyring())
        _refuse_keys(plan, pool.keys)
        fingerprints = pool.keys.fingerprints() or None
        run.log("start", settings=plan.settings.model_dump(exclude_defaults=True), key_fingerprints=fingerprints)
        stopped: str | None = "it was stopped before it finished"
        execution = Execution(plan, watcher, pool)
        try:
            refusal = plan.refusal() if execution.lost_keys else None
            stopped = refusal or await schedule(execution, registry.of(run).tasks)
        except BaseException:
            with suppress(OSError):  # the first error is the one to report
                _finish(run, stopped)
            raise
        else:
            _finish(run, stopped, execution.stopped_by_cap, blocked=bool(refusal))
        finally:
            execution.close()
            if not shared:
                await pool.close()


def read_keys(run: RunDir, settings: Settings) -> Keyring:
    """Run the seats' key commands ahead of executing the run, and refuse it if it holds one of those keys."""
    keys = Keyring()
    if any(seat.key_command for seat in run.dag.seats.values()) and not (run.seal() or run.is_running()):
        require_intact(run)
        with _removed_if_it_holds_a_key(run):
            if not (plan := plan_of(run, settings)).refusal():
                _refuse_keys(plan, keys)
    return keys


def _refuse_keys(plan: Plan, keys: Keyring) -> None:
    """Compiling cannot do this for a key from a command, since no command is run before the user agrees."""
    plan.run.recall_keys()
    seats = {seat.name: seat for node in plan.pending for seat in plan.ready(node)}
    masking.refuse_keys(plan.run.request, keys.read_all(seats.values()).items())


@contextmanager
def _removed_if_it_holds_a_key(run: RunDir) -> Iterator[None]:
    """A run that has called nobody holds only what the user gave, so nothing is lost with it."""
    try:
        yield
    except masking.HoldsKey:
        if not run.was_executed():
            run.delete()
        raise


def _finish(run: RunDir, stopped: str | None = None, cap: Cap | None = None, *, blocked: bool = False) -> None:
    join, final = run.receipt(JOIN), chart.text(run, verdicts=True)
    status = join.status if join else "BLOCKED" if blocked else "NEEDS_ATTENTION"
    receipts = {node.id: run.receipt(node.id) for node in run.dag.calls()}
    ended = ExecutionStatus.model_validate(
        {
            "status": status,
            "ok": status == "PASS",
            "detail": join.detail if join else stopped,
            "seal": run.seal(),
            "final_chart_sha256": sha256(final),
            "node_provider_receipts": [
                NodeStatus(node_id=name, status=receipt.status, path=node_file(name, rundir.RECEIPT))
                for name, receipt in receipts.items()
                if receipt
            ],
            "join_artifact_path": registry.of(run).main_file(run) if join else None,
            "join_receipt": join and join.model_dump(mode="json", exclude={"files", "handler_response_index"}),
            "receipt_dir": rundir.TAU_RECEIPTS,
            "receipt_path": rundir.DAG_RECEIPT,
            "stopped_by_cap": cap,
        }
    )
    run.write(rundir.FINAL_CHART, final)
    run.write(rundir.DAG_RECEIPT, rundir.as_json(ended.in_brief()))
    run.write(rundir.EXECUTION_STATUS, ended.to_json())
    run.log("end", detail=ended.detail)


def flags_of(settings: Settings) -> list[str]:
    """The flags of `run` that give these settings."""
    flags = []
    for name, value in settings.model_dump(exclude_defaults=True).items():
        flags += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return flags


def detach(run: RunDir, settings: Settings, warn: Callable[[str], None]) -> None:
    """Execute the run in a process of its own. This returns once that process holds the run, or has ended."""
    if run.is_running():
        raise rundir.Busy(run.id)
    require_intact(run)
    read_keys(run, settings)
    before = len(run.journal())
    argv = [sys.executable, "-P", "-m", "ask", "run", str(run.path), "--yes", *flags_of(settings)]
    child, broke_away = process.detach(argv, run.locate(rundir.DETACHED_LOG))
    while child.poll() is None and len(run.journal()) == before:
        time.sleep(0.02)
    if len(run.journal()) == before and not run.seal():
        last_words = run.text(rundir.DETACHED_LOG).strip().rpartition("\n")[2]
        raise BadInput(f"Run {run.id} did not start: {last_words.removeprefix('ask: ')}")
    if not broke_away:
        warn(
            f"Windows would not let run {run.id} leave the program that started it, so it may stop when that program "
            "ends. Keep that program open. If the run does stop, resume it: no finished call is made again."
        )
