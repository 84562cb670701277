"""Whether a run's files are as they were written: the audit, and the quicker checks made before acting on a run."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ask import panel_compliance, rundir
from ask.api import history
from ask.audits import rules
from ask.audits.evidence import Audited
from ask.records.errors import BadInput
from ask.records.result import Audit, Result
from ask.records.thread import Thread
from ask.rundir import Damaged, RunDir
from ask.views.report import EDITED
from ask.workflows import registry

MODES = ("roundtable", "compete")  # the values of --mode, which the older tool has too


def audit(
    run: Result | str | Path,
    *,
    mode: str | None = None,
    seal: str | None = None,
    run_output_root: str | Path | None = None,
) -> Audit:
    """Check a run from its files alone. With `seal`, also that it is the run that was sealed."""
    if mode not in (None, *MODES):
        raise BadInput(f"There is no audit mode {mode!r}. The modes are {' and '.join(MODES)}.")
    audited, own = Audited(history.find(run, run_output_root)), registry.named(registry.DEFAULT)
    with suppress(Damaged):  # the rules name the file
        own = registry.of(audited.run) if audited.ours else registry.named(audited.workflow)
    workflow = own if mode in (None, own.name) else registry.named(mode)
    chosen = [*workflow.audit_rules(audited), *([] if seal is None else [panel_compliance.seal_rule(seal)])]
    return rules.apply(chosen, audited, workflow.name, in_sequence=own.topology == "sequential")


def tampering(run: RunDir) -> str | None:
    """The first thing that has changed under the receipts that the run has so far."""
    return next(panel_compliance.broken_links(run), None)


def vouched(run: RunDir, thread: Thread, known: Mapping[str, bool] = {}) -> Thread:
    """The run's thread, less all that is said by a step whose files have changed.

    `known` says, by id, whether the runs that the caller has just checked are edited. They are not hashed again.
    """
    blank: dict[str, object] = {"verdict": EDITED, "outcome": "its files have changed", "checks": [], "decisions": []}
    steps = []
    for step in thread.steps:
        is_edited = known[step.run_id] if step.run_id in known else _is_edited(RunDir(run.path.with_name(step.run_id)))
        steps.append(step.model_copy(update=blank) if is_edited else step)
    return thread.model_copy(update={"steps": steps})


def _is_edited(run: RunDir) -> bool:
    with suppress(Damaged):
        return tampering(run) is not None
    return True


def require_intact(run: RunDir) -> None:
    """No money is spent on a run whose files have changed since they were written."""
    for name, digest in ((rundir.REQUEST, run.compiled.request_sha256), (rundir.DAG, run.compiled.dag_sha256)):
        if run.hash(name) != digest:
            raise BadInput(f"The run's {name} has changed since it was compiled. Compile the brief again.")
    if problem := tampering(run):
        raise BadInput(f"Run {run.id} cannot go on: {problem}. Restore that file, or compile the brief again.")
    workflow = registry.of(run)
    if not run.seal():
        workflow.require_unaltered(run)
    tasks = workflow.tasks
    known = {*tasks.steps, *tasks.live_steps, *tasks.questions, *tasks.jobs}
    if unknown := {node.task for node in run.dag.nodes} - known:
        raise Damaged(rundir.DAG, f"names the task {min(unknown)}, which this release of ask does not have")
