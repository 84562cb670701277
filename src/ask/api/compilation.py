"""Brief -> a run directory that is ready to execute. Nothing is called."""

import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ask import rundir
from ask.api import history, results
from ask.engine.plan import Plan
from ask.engine.scheduler import conclude
from ask.handlers.registry import Handlers
from ask.records.dag import Dag
from ask.records.errors import BadInput, NeedsInterview
from ask.records.request import Request
from ask.records.result import CompileStatus, Result
from ask.request import compiler
from ask.request.options import RunOptions, require_lists, settings_of
from ask.request.subject import Room, Subject
from ask.rundir import RunDir, as_json
from ask.views import chart
from ask.workflows import registry
from ask.workflows.base import Workflow
from ask.workflows.shared.graph import GraphBuilder


def compile(
    brief: str | Path,
    *,
    handlers: Sequence[str] = (),
    panel: str | None = None,
    roster: str | Path | None = None,
    immutable_goal: str | None = None,
    options: Sequence[str] = (),
    attach_files: Sequence[str | Path] = (),
    synthesizers: Sequence[str] = (),
    rounds: int = 1,
    evidence: Sequence[str | Path] = (),
    researcher: str | None = None,
    research_query: str | None = None,
    seat_timeout: float | None = None,
    grace: float | None = None,
    execution_timeout_seconds: float | None = None,
    max_spend: float | None = None,
    max_calls: int | None = None,
    repo: str | None = None,
    target: str | None = None,
    run_output_root: str | Path | None = None,
    scillm_base_url: str | None = None,
    dag_file: str | Path | None = None,
) -> Result:
    """Compile a roundtable, or the workflow in `dag_file`, on a brief given as text or as a path.

    The result has the preview. Each argument means what the flag of that name does. Raises BadInput.
    """
    require_lists(handlers=handlers, options=options, attach_files=attach_files)
    require_lists(synthesizers=synthesizers, evidence=evidence)
    settings = settings_of(
        seat_timeout=seat_timeout,
        grace=grace,
        execution_timeout_seconds=execution_timeout_seconds,
        max_spend=max_spend,
        max_calls=max_calls,
    )
    run_options = RunOptions(
        handlers=handlers,
        panel=panel,
        roster=roster,
        immutable_goal=immutable_goal,
        options=options,
        attach_files=attach_files,
        synthesizers=synthesizers,
        repo=repo,
        target=target,
        scillm_base_url=scillm_base_url,
        settings=settings,
        rounds=rounds,
        evidence=evidence,
        researcher=researcher,
        research_query=research_query,
    )
    workflow = None
    if dag_file is not None:
        from ask.workflows.flow import Flow  # every command imports this module, and few need that one

        workflow = Flow(dag_file)
    subject = Subject.of_brief(brief, run_options)
    return results.previewed(compile_subject(subject, run_options, run_output_root, workflow))


def compile_subject(
    subject: Subject, run_options: RunOptions, root: str | Path | None, workflow: Workflow | None = None
) -> RunDir:
    request = request_of(subject, run_options, workflow)
    return save(request, graph_of(request), run_options.private_root or history.run_root(root), name=run_options.ask_id)


def request_of(
    subject: Subject, run_options: RunOptions, workflow: Workflow | None = None, after: Request | None = None
) -> Request:
    """`after` is the request of a run that this one follows, whose goal and seats it takes unless it has its own."""
    workflow = workflow or registry.named(registry.DEFAULT)
    draft = compiler.draft(
        subject,
        run_options,
        after,
        needs_goal=workflow.needs_goal and not run_options.is_question,
        needs_panel=workflow.needs_panel,
        with_reader=workflow.is_panel,
    )
    kind = {"workflow_mode": workflow.name, "variant": workflow.variant, "topology": workflow.topology}
    request = workflow.add_inputs(draft.request.model_copy(update=kind), run_options, draft.seating)
    if workflow.name not in registry.WORKFLOWS:
        raise LookupError(f"The workflow {workflow.name} is not in WORKFLOWS, in workflows/registry.py. Add it there.")
    if unknown := vars(request).keys() - Request.model_fields.keys():
        raise TypeError(f"A request has no field {min(unknown)}, so it would not be stored. Use `workflow_inputs`.")
    request = draft.finished(request)
    given = {
        "--rounds": run_options.rounds > 1,
        "--synthesizer": run_options.synthesizers and request.rounds[0].readers,
    }
    require_fit(request, [flag for flag, is_given in given.items() if is_given])
    return subject.fitted(request, room_for)


def room_for(request: Request) -> Room:
    with TemporaryDirectory(prefix="ask-") as folder:  # a plan is made for a run, and this one has not begun
        run = RunDir(Path(folder))
        run.request, run.dag = request, graph_of(request)
        plan = Plan(run, request.settings, Handlers(request.settings))
        excess = plan.excess()
        return Room(plan.too_small(), excess is not None and excess.cap != "max_calls", run.dag.quorum)


def require_fit(request: Request, flags: Sequence[str]) -> None:
    """`flags` are those that the user gave, of the ones that only some workflows take."""
    workflow = registry.named(request.variant or request.workflow_mode)
    if flag := next((flag for flag in flags if flag not in workflow.flags), None):
        takers = dict.fromkeys(each.name for each in map(registry.named, registry.WORKFLOWS) if flag in each.flags)
        raise BadInput(f"{flag} means nothing to a {workflow.name}. It is for a {' or a '.join(takers)}.")
    workflow.check(request)
    compiler.require_usable(request)


def save_interview(gap: NeedsInterview, root: str | Path | None) -> None:
    """The older tool's callers look for the missing field in a file."""
    with suppress(OSError):  # the missing field is the error to report
        run = RunDir.create(history.run_root(root), "interview")
        gap.run_dir = str(run.path)
        run.write(rundir.INTERVIEW, as_json(gap.bundle()))


def graph_of(request: Request, node_ids: Mapping[str, str] = {}) -> Dag:
    handlers = Handlers(request.settings)
    for seat in request.everyone.values():
        handlers.route(seat)  # settings that can never work are refused before a directory is made
    workflow = registry.named(request.variant or request.workflow_mode)
    return workflow.graph(
        GraphBuilder(request, lambda seat: handlers.of(seat).reader_rank, node_ids, workflow.join_task)
    )


def save(
    request: Request,
    dag: Dag,
    root: Path,
    *,
    name: str | None = None,
    parent: RunDir | None = None,
    keep: Sequence[str] = (),
) -> RunDir:
    """Make the run's directory. A child run starts with the nodes in `keep`, copied from its parent."""
    if name is not None and (not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name) or name == history.LATEST):
        raise BadInput("--ask-id takes up to 100 letters, digits, dots, dashes and underscores, and not `latest`.")
    if name and (root / name).exists():
        raise BadInput(f"There is already a run {name}, and a directory is never reused. Give another --ask-id.")
    try:
        run = RunDir.create(root, request.brief.title, name)
    except OSError as error:
        raise BadInput(f"Cannot make a run in {root}: {error.strerror}. Choose another --run-output-root.") from error
    try:
        _write(run, request, dag, parent, keep)
    except BaseException:
        shutil.rmtree(run.path, ignore_errors=True)
        raise
    return run


def _write(run: RunDir, request: Request, dag: Dag, parent: RunDir | None, keep: Sequence[str]) -> None:
    run.request, run.dag = request, dag
    plan = Plan(run, request.settings, Handlers(request.settings))
    timeouts = {node.id: sum(map(plan.timeout_s, dag.candidates(node)[: node.tries])) for node in dag.calls()}
    timeouts |= {node.id: node.timeout_s for node in dag.nodes if node.timeout_s}
    contract = dag.to_tau(
        run_id=run.id,
        goal=request.brief.immutable_goal,
        repo=request.repo,
        target=request.target,
        timeout_s=max(timeouts.values()),
    )
    run.write(rundir.REQUEST, request.to_json())
    run.write(rundir.DAG, as_json(contract))
    for node in dag.dispatched():
        seats = [{"seat": name, **plan.routes[name].dispatch} for name in node.seats]
        first, *others = seats or [{"command": node.command}]
        spec = {"node_id": node.id, **first, "timeout_s": timeouts[node.id], "other_candidates": others}
        run.write(rundir.command_spec(node.id), as_json(spec))
    run.write(rundir.INITIAL_CHART, chart.text(run, verdicts=False))
    if parent:
        run.inherit(parent, keep)

    # The packet is written now, so that what was previewed is, byte for byte, what is sent.
    if (entry := dag.nodes[0]).kind == "step" and not run.is_done(entry.id):
        conclude(run, entry, registry.of(run).tasks.steps[entry.task](run, entry))
    hopeless = len(request.seats) < dag.quorum
    run.compiled = CompileStatus(
        status="BLOCKED" if hopeless else "READY",
        detail=(plan.refusal() or "") if hopeless else "compiled; nothing was called",
        run_id=run.id,
        title=request.brief.title,
        project=request.project,
        created_at=request.created_at,
        request_path=rundir.REQUEST,
        request_sha256=run.hash(rundir.REQUEST),
        dag_path=rundir.DAG,
        dag_sha256=run.hash(rundir.DAG),
        dag=contract,
    )
    run.write(rundir.COMPILE_STATUS, run.compiled.to_json())  # last: a run without it was never finished compiling
