"""Child runs. Receipts never change, so a retry, a new reading or a further round copies what it keeps."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ask import key_gate
from ask.api import compilation, history, integrity, results, threads
from ask.panel import format1
from ask.panel.round_state import last_round
from ask.records.base import FORMAT_VERSION, now
from ask.records.dag import JOIN
from ask.records.errors import BadInput
from ask.records.request import Parent, Settings
from ask.records.run_names import STAMPED
from ask.request import compiler
from ask.request.seats import Seating
from ask.rundir import Damaged, RunDir
from ask.workflows import registry
from ask.workflows.shared.children import ChildPlan, NewRound, Retry, another_round, vote_on_camps

_STEP_CHARS = 110


def retried(
    run: RunDir, root: str | Path | None, seating: Seating, settings: Settings, retry: Retry, name: str | None = None
) -> RunDir:
    if retry.failed and not name and (earlier := retry_of(run)):
        raise _already_retried(run, earlier)
    require_idle(run)
    plan = registry.of(run).plan_retry(run, seating, retry)
    inherited = run.settings().model_copy(update={"grace": None})  # late seats are what a retry waits for
    return save(run, plan, root, seating, inherited.overlaid(settings), name)


def continued(
    run: RunDir,
    root: str | Path | None,
    seating: Seating,
    settings: Settings,
    *,
    focus: str = "",
    turns: int = 0,
    synthesizers: Sequence[str] = (),
    researcher: str | None = None,
    attach_files: Sequence[str | Path] = (),
    evidence: Sequence[str | Path] = (),
    vote: bool = False,
    private_root: Path | None = None,
) -> RunDir:
    """Adds a round: a revision, a discussion, or another pass of a critique. Or holds a vote on the camps."""
    require_idle(run)
    workflow = registry.of(run)
    if "--rounds" not in workflow.flags or ((turns or researcher or vote) and not workflow.is_panel):
        raise BadInput(f"Run {run.id} is a {workflow.name}, which has no such round. Use `roundtable --after`.")
    wishes = NewRound(focus, turns, synthesizers, researcher, evidence, attach_files)
    plan = vote_on_camps(run, seating, results.sealed(run), wishes) if vote else another_round(run, seating, wishes)
    return save(run, plan, root, seating, run.settings().overlaid(settings), private_root=private_root)


def require_idle(run: RunDir) -> None:
    """A child is made only from a run that nobody is executing, and whose files are as they were written."""
    if run.is_running():
        raise BadInput(f"Run {run.id} is still being executed. Wait for it with `show --wait`, then try again.")
    integrity.require_intact(run)
    run.recall_keys()


def save(
    run: RunDir,
    plan: ChildPlan,
    root: str | Path | None,
    seating: Seating,
    settings: Settings,
    name: str | None = None,
    *,
    private_root: Path | None = None,
) -> RunDir:
    """A child that keeps no transcript is made in `private_root`, and not beside its parent."""
    old, last = run.request, last_round(run)
    changes = [*(old.parent.changes if old.parent else []), *plan.changes]
    step = key_gate.masked(plan.step)
    parent = Parent(
        run_id=run.id,
        seal=run.seal(),
        changes=changes,
        asked_again=plan.asks_again,
        step=step if len(step) <= _STEP_CHARS else f"{step[:_STEP_CHARS].rstrip()}…",
        earlier=[*threads.earlier(run), run.id],
    )
    made = {"format_version": FORMAT_VERSION, "created_at": now(), "parent": parent, "settings": settings}
    made["no_transcript"] = private_root is not None
    # A seat that leaves the panel may still be a reader, or another's fallback.
    request = old.model_copy(update=plan.update | made | {"others": list(old.everyone.values())})
    stayed = [seat.name for seat in old.seats if seat in request.seats]
    # A kept prompt is addressed to the seat as it then was.
    spoke = {seat for node in run.dag.nodes if node.letter and node.seats[0] in stayed for seat in node.seats}
    request = compiler.seated(request, seating, plan.newcomers, fixed=spoke)
    compilation.require_fit(request, plan.flags)
    ids = {node.seats[0]: node.id for node in run.dag.nodes if node.id.startswith("handler-")}
    dag = compilation.graph_of(request, {seat: ids[seat] for seat in stayed if seat in ids})

    keep: list[str] = []
    for node in dag.nodes:
        was = run.dag.by_id.get(node.id)
        same = was and was.needs == node.needs and node.round <= last and node.id not in (JOIN, *plan.reopened)
        useful = node.kind == "call" or run.is_done(node.id)  # a call that has not ended may have a saved reply
        if same and useful and all(need in keep and run.is_done(need) for need in node.needs):
            keep.append(node.id)
    dag = dag.with_nodes_of(run.dag, filter(run.is_done, keep))  # each receipt names one of its node's seats
    folder = private_root or history.root_for_child(run, root)
    child = compilation.save(request, dag, folder, name=name, parent=run, keep=keep)
    _hand_on_tokens(run, child, plan)
    return child


def retry_of(run: RunDir) -> RunDir | None:
    """An executed child that asked its lost seats again. A second would pay twice, and let a vote be shopped for."""
    for later in reversed(threads.runs_of(run)):
        with suppress(Damaged):
            parent = later.request.parent
            if not (parent and parent.run_id == run.id and later.was_executed()):
                continue
            if parent.asked_again or format1.asked_again(later.request, run.request):
                return later
    return None


def refuse_repeated_retry(child: RunDir) -> None:
    """The same retry can be previewed twice, and only the one that starts first is executed."""
    parent = child.request.parent
    if not (parent and parent.asked_again and STAMPED.match(child.id)) or child.was_executed():
        return
    if not ((run := threads.beside(child, parent.run_id)) and (earlier := retry_of(run))):
        return
    if earlier.request.parent and earlier.request.parent.changes == parent.changes:
        raise _already_retried(run, earlier)


def _already_retried(run: RunDir, earlier: RunDir) -> BadInput:
    return BadInput(f"Run {run.id} has already been retried, as the newer run {earlier.id}. Go on from that one.")


def _hand_on_tokens(run: RunDir, child: RunDir, plan: ChildPlan) -> None:
    """An answer that may be waiting in a conversation is collected, not asked for again, even by new selectors."""
    for entry in run.journal():
        was, now_ = (each.dag.seats.get(entry.seat or "") for each in (run, child))
        same = was and now_ and (was.provider, was.model) == (now_.provider, now_.model)
        if entry.event == "token" and entry.node in plan.collect and same:
            child.log("token", node=entry.node, seat=entry.seat, token=entry.token)
