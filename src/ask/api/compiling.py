"""Brief -> a run directory that is ready to execute. Nothing is called."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ask import rundir
from ask.api import history, results
from ask.engine.plan import Plan
from ask.engine.scheduler import conclude
from ask.handlers.registry import Handlers
from ask.records.dag import Dag
from ask.records.errors import BadInput
from ask.records.request import Request, Settings
from ask.records.result import CompileStatus, Result
from ask.request import compiler
from ask.request.compiler import Subject, Wanted
from ask.rundir import RunDir, as_json
from ask.views import chart
from ask.workflows.roundtable.graph import compile_dag
from ask.workflows.table import TASKS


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
    seat_timeout: float | None = None,
    execution_timeout_seconds: float | None = None,
    max_spend: float | None = None,
    max_calls: int | None = None,
    repo: str | None = None,
    target: str | None = None,
    run_output_root: str | Path | None = None,
    scillm_base_url: str | None = None,
) -> Result:
    """Compile a roundtable on a brief, given as text or as a path. The result has the preview.

    Each argument means what the flag of that name does. Raises BadInput.
    """
    lists = {"handlers": handlers, "options": options, "attach_files": attach_files, "synthesizers": synthesizers}
    if lone := next((name for name, value in lists.items() if isinstance(value, str | Path)), None):
        raise BadInput(f"`{lone}` takes a list. Put the value in brackets.")
    settings = settings_of(
        seat_timeout=seat_timeout,
        execution_timeout_seconds=execution_timeout_seconds,
        max_spend=max_spend,
        max_calls=max_calls,
    )
    wanted = Wanted(
        handlers,
        panel,
        roster,
        immutable_goal,
        options,
        attach_files,
        synthesizers,
        repo,
        target,
        scillm_base_url,
        settings,
    )
    return results.previewed(compile_subject(Subject.of_brief(brief, wanted), wanted, run_output_root))


def settings_of(**given: Any) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        flag = str(first["loc"][0]).replace("_", "-")
        raise BadInput(f"--{flag} {first['msg'].removeprefix('Input ')}, and {first['input']} is not.") from error


def compile_subject(subject: Subject, wanted: Wanted, root: str | Path | None) -> RunDir:
    request = compiler.build(subject, wanted)
    return save(request, graph_of(request), history.run_root(root))


def graph_of(request: Request, node_ids: Mapping[str, str] = {}) -> Dag:
    handlers = Handlers(request.settings)
    for seat in (*request.seats, *(request.readers or []), *request.fallbacks):
        handlers.route(seat)  # settings that can never work are refused before a directory is made
    return compile_dag(request, lambda seat: handlers.of(seat).reader_rank, node_ids)


def save(request: Request, dag: Dag, root: Path, *, parent: RunDir | None = None, keep: Sequence[str] = ()) -> RunDir:
    """Make the run's directory. A child run starts with the nodes in `keep`, copied from its parent."""
    try:
        run = RunDir.create(root, request.brief.title)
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
    contract = dag.to_tau(
        run_id=run.id,
        goal=request.brief.immutable_goal,
        repo=request.repo,
        target=request.target,
        timeout_s=max(timeouts.values()),
    )
    run.write(rundir.REQUEST, request.to_json())
    run.write(rundir.DAG, as_json(contract))
    for node in dag.calls():
        first, *others = ({"seat": name, **plan.routes[name].dispatch} for name in node.seats)
        spec = {"node_id": node.id, **first, "timeout_s": timeouts[node.id], "other_candidates": others}
        run.write(rundir.command_spec(node.id), as_json(spec))
    run.write(rundir.INITIAL_CHART, chart.text(run, verdicts=False))
    if parent:
        for name in keep:
            run.copy_node(name, parent)

    # The packet is written now, so that what was previewed is, byte for byte, what is sent.
    packet = dag.by_id[dag.rounds[0].packet]
    if not run.is_done(packet.id):
        conclude(run, packet, TASKS.steps[packet.task](run, packet))
    hopeless = len(dag.rounds[0].seats) < dag.quorum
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
