"""Starts each node once its needs have ended, and writes its receipt. A node with a receipt is never run again."""

import asyncio
import re
from dataclasses import replace

from ask import rundir
from ask.engine.budget import OverBudget
from ask.engine.call import CallNode
from ask.engine.command import run_command
from ask.engine.execution import Execution, Stopped
from ask.engine.tasks import Job, Ruling, Tasks
from ask.records.base import now
from ask.records.dag import JOIN, Node
from ask.records.receipt import CallReceipt, Receipt
from ask.rundir import RunDir, node_file

# The advice with which a failure's detail may end: its last step, or a whole clause.
_NEEDS_THE_RUN = re.compile(
    r"[;.] see the screenshot[^;]*|, then `run --retry`|[;.] (?:(?!\. |, then )[^;])*`run --retry`[^;]*"
)


async def schedule(execution: Execution, tasks: Tasks) -> str | None:
    """Run all that is left. Returns why the run stopped short of its join, if it did."""
    run, stopped = execution.run, []
    ended: dict[str, asyncio.Task[bool]] = {}

    async def run_node(node: Node) -> bool:
        if run.is_done(node.id):
            return True
        if not all([await ended[need] for need in node.needs]):
            return False
        try:
            ruling = await _rule(execution, tasks, node)
        except OverBudget as excess:
            stopped.append(f"stopped before {node.id}: {excess}")
            execution.stopped_by_cap = execution.stopped_by_cap or excess.cap
            return False
        finally:
            execution.budget.release(execution.plan.key(node.id))
        receipt = conclude(run, node, _without_advice(ruling) if run.request.no_transcript else ruling)
        execution.early_ends.note(receipt)
        execution.watcher.finished(receipt)
        return True

    try:
        async with asyncio.TaskGroup() as group:
            execution.read_inbox()
            listener = group.create_task(execution.listen())
            for layer in run.dag.layers():
                ended |= {node.id: group.create_task(run_node(node)) for node in layer}
            await asyncio.wait(ended.values())
            listener.cancel()
    except ExceptionGroup as errors:
        if isinstance(errors.exceptions[0], Stopped):
            return "it was told to stop"
        raise errors.exceptions[0] from None
    return next(iter(stopped), None)


async def _rule(execution: Execution, tasks: Tasks, node: Node) -> Ruling:
    run = execution.run
    if node.unless and (ruler := run.halts(node.unless)):
        lost = isinstance(ruler, CallReceipt) and ruler.status != "SKIPPED"
        return _skipped(node, f"{node.unless} did not count" if lost else ruler.detail)
    if node.task in tasks.live_steps:
        return await tasks.live_steps[node.task](execution, node)
    if node.kind == "step":
        return tasks.steps[node.task](run, node)
    task = tasks.jobs[node.task](run, node) if node.kind == "command" else tasks.questions[node.task](run, node)
    if why := task.needless():
        return _skipped(node, why)
    return await (run_command(execution, task) if isinstance(task, Job) else CallNode(execution, task).run())


def _without_advice(ruling: Ruling) -> Ruling:
    """A handler knows nothing of its run, so it may advise a retry of one that will be gone."""
    passed_over = {seat: _NEEDS_THE_RUN.sub("", why) for seat, why in ruling.keys.get("passed_over", {}).items()}
    detail = ruling.detail if ruling.status == "PASS" else _NEEDS_THE_RUN.sub("", ruling.detail)
    return replace(ruling, detail=detail, keys={**ruling.keys, "passed_over": passed_over})


def _skipped(node: Node, why: str) -> Ruling:
    keys = {"handler": node.seats[node.skip], "outcome": "not_run"} if node.kind == "call" else {}
    return Ruling("SKIPPED", why, keys=keys)


def conclude(run: RunDir, node: Node, ruling: Ruling) -> Receipt:
    """Write the node's files, then the receipt that covers them. The join's also covers what was compiled."""
    for name, text in ruling.files.items():
        run.write(node_file(node.id, name), text, sync_folder=False)
    covered = [*(run.compiled_files() if node.id == JOIN else []), *run.node_files(node.id)]
    receipt = (CallReceipt if node.kind == "call" else Receipt)(
        node_id=node.id,
        status=ruling.status,
        ok=ruling.status == "PASS",
        detail=ruling.detail,
        stop=ruling.stop,
        finished_at=now(),
        inputs={need: run.hash(node_file(need, rundir.RECEIPT)) for need in node.needs},
        files={name: run.hash(name) for name in covered},
        **ruling.keys,
    )
    run.write_receipt(node.id, receipt.to_json())
    return receipt
