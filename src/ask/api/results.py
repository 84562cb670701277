"""A run's state, read from its files, as a Result."""

from typing import NamedTuple

from ask import rundir
from ask.api import steering
from ask.panel.addenda import overlaid
from ask.records.dag import JOIN
from ask.records.limits import MAX_ROUNDS
from ask.records.request import Settings
from ask.records.result import CompileStatus, Preview, Result, Status
from ask.records.synthesis import Synthesis
from ask.rundir import RunDir, node_file

_CAPS = (("--max-spend", "USD"), ("--max-calls", "N"))


def preview(run: RunDir, settings: Settings | None = None) -> Preview:
    from ask.api.executing import plan_of
    from ask.api.previewing import preview_of

    return preview_of(plan_of(run, settings or Settings()))


def previewed(run: RunDir, settings: Settings | None = None) -> Result:
    status, detail = run.compiled.status, run.compiled.detail
    return Result(
        status=status, ok=status == "READY", detail=detail, preview=preview(run, settings), bundle=_bundle(run)
    )


def current(run: RunDir) -> Result:
    """The result of a finished run, or what an unfinished one has so far."""
    running = run.is_running()
    ended, join = run.execution(), run.receipt(JOIN)
    journal = [entry for entry in run.journal() if entry.event in ("start", "end")]
    if not (running or join or ended or journal):
        return previewed(run)

    synthesis = hearing = None
    status: Status
    if join:
        synthesis = overlaid(run.load(node_file(JOIN, rundir.SYNTHESIS), Synthesis), run.addenda())
        if build := synthesis.build:
            commits = [each.model_copy(update={"patch": str(run.path / each.patch)}) for each in build.commits]
            synthesis = synthesis.model_copy(update={"build": build.model_copy(update={"commits": commits})})
        status, detail = synthesis.status, join.detail
    elif running:
        hearing = steering.open_hearing(run)
        status, detail, ended = "RUNNING", "it is waiting for answers" if hearing else "it has not finished yet", None
    elif ended and (not journal or journal[-1].event == "end"):
        status, detail = ended.status, ended.detail
    else:
        status, detail, ended = "NEEDS_ATTENTION", "it was interrupted before it finished", None
    if not join and status != "BLOCKED":
        from ask.workflows.table import WORKFLOWS

        synthesis = WORKFLOWS[run.dag.workflow_mode].synthesize(run, detail)

    summary = str(run.path / ((ended and ended.join_artifact_path) or run.summary)) if join else None
    if ended:
        receipts = [
            each.model_copy(update={"path": str(run.path / each.path)}) for each in ended.node_provider_receipts
        ]
        paths = {"receipt_dir": str(run.path / ended.receipt_dir), "receipt_path": str(run.path / ended.receipt_path)}
        whole = {"join_receipt": run.json(node_file(JOIN, rundir.RECEIPT)) if join else None}
        ended = ended.model_copy(
            update={"node_provider_receipts": receipts, "join_artifact_path": summary} | paths | whole
        )
    live = bool(synthesis and synthesis.spending)
    return Result.model_validate(
        {
            "status": status,
            "ok": status in ("PASS", "RUNNING")
            or (status == "DEGRADED" and run.dag.workflow_mode == "one-shot"),  # it asks only for --min-answered
            "detail": detail,
            "seal": run.seal(),
            "synthesis": synthesis,
            "hearing": hearing,
            "bundle": _bundle(run),
            "execution": ended,
            "join_artifact_path": summary,
            "removed_seats": [seat.seat for seat in synthesis.seats if seat.outcome == "blocked"] or None
            if synthesis
            else None,
            "live": live,
            "provider_live": live,
        }
    )


def with_registration(run: RunDir, result: Result) -> Result:
    """An experiment that has not run calls nobody, so its registration says more than a preview does."""
    if not result.preview or run.dag.calls():
        return result
    from ask.workflows.experiment import synthesize

    return result.model_copy(update={"synthesis": synthesize(run).model_copy(update={"status": "READY"})})


class Step(NamedTuple):
    what: str
    verb: str
    more: tuple[str, ...] = ()


def next_steps(result: Result) -> list[Step]:
    """What can usefully be done with the run now."""
    told = result.synthesis
    if result.status == "RUNNING":
        asked = result.hearing.unanswered[:1] if result.hearing else []
        answer = [Step("Answer it", "answer", (each.id, "TEXT")) for each in asked]
        return [*answer, Step("Follow it", "show", ("--wait", "60"))]
    if result.bundle.status == "BLOCKED":
        return []
    if told and told.experiment and not (told.experiment.ruling and all(seat.counted for seat in told.seats)):
        verb = "interpret" if told.experiment.run else "run"
        return [Step(f"{verb.capitalize()} it", f"experiment {verb}")]
    if result.seal is None or told is None:
        caps = [cap for cap in _CAPS if f"{cap[0]} is" in result.detail]  # the same command would stop there again
        return [Step("Execute it" if result.status == "READY" else "Go on with it", "run", *caps[:1])]
    if told.verdict == "planned" and told.build:
        return [Step("Build it", "build --from", ("--test-command", "CMD")), Step("Audit it", "panel-audit")]
    steps = []
    if lost := [seat for seat in (told.rounds[-1].seats if told.rounds else told.seats) if not seat.counted]:
        steps += [
            Step("Ask again", "run", ("--retry",)),
            Step("Or replace", "run", ("--replace", f"{lost[0].seat}=SPEC")),
        ]
    elif any(reader.reader is None for reader in told.readers) or (told.scorecard and not told.scorecard.judge):
        steps.append(Step("Read again", "run", ("--synthesizer", "SPEC")))
    if told.decisions:
        steps.append(Step("Keep a record", "export", ("DIR",)))
    elif result.status != "NEEDS_ATTENTION" and told.workflow != "one-shot":
        doubted = [claim.id for claim in told.final_claims if claim.load_bearing and not claim.checked]
        steps += [Step("Test a claim", "check", ("--claim", name, "--", "COMMAND")) for name in doubted[:1]]
        open_ = (told.finding and (told.final_agreement != "unanimous" or told.checks)) or told.verdict == "fail"
        if open_ and max(seat.round for seat in told.all_seats) < MAX_ROUNDS:
            steps.append(Step("Another round", "revise"))
        steps.append(Step("Decide", "decide"))
    return [*steps, Step("Audit it", "panel-audit")]


def _bundle(run: RunDir) -> CompileStatus:
    paths = {"run_dir": run.path, "request_path": run.path / rundir.REQUEST, "dag_path": run.path / rundir.DAG}
    return run.compiled.model_copy(update={"run_id": run.id, **{key: str(path) for key, path in paths.items()}})
