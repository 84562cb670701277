"""A registered experiment. Its first run executes the command; a child run keeps that, and interprets it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ask import key_gate, panel_compliance, rundir
from ask.audit.evidence import Audited
from ask.audit.rules import Rule
from ask.engine.tasks import Job, Place, Ruling, Tasks
from ask.panel import reading
from ask.panel.schemas import TEXT, many, maybe, one_of, record
from ask.panel.sitting import called
from ask.panel.synthesis import assemble
from ask.records.command import START, CommandRun
from ask.records.dag import Dag, Node
from ask.records.errors import BadInput, NeedsInterview
from ask.records.experiment import Interpretation, Metrics
from ask.records.limits import MAX_REPLY_BYTES
from ask.records.request import Request
from ask.records.synthesis import Synthesis
from ask.request.options import Wanted
from ask.request.seats import Seating
from ask.rundir import RunDir
from ask.views import document as d
from ask.views.document import plural
from ask.views.workflow_view import Rows, WorkflowView
from ask.workflows.base import Workflow
from ask.workflows.experiment import audit, catalogue, ruling
from ask.workflows.experiment.nodes import SHOWN_BYTES, Interpreter, Trial
from ask.workflows.experiment.printed import final_metrics
from ask.workflows.experiment.report import ExperimentView, awaits_ruling
from ask.workflows.experiment.ruling import TRIAL
from ask.workflows.shared import next_steps, steps
from ask.workflows.shared.children import ChildPlan, Retry
from ask.workflows.shared.graph import Chairs
from ask.workflows.shared.next_steps import NextStep
from ask.workflows.shared.questions import JsonQuestion
from ask.workflows.shared.source import checked_out, started
from ask.workflows.templates import render


class Experiment(Workflow):
    name = "experiment"
    view = ExperimentView()
    own_tasks = Tasks(questions={"interpreter": Interpreter}, jobs={TRIAL: Trial})
    can_finish_early = False
    has_ruling = True

    def graph(self, chairs: Chairs) -> Dag:
        registered = chairs.request.experiment
        assert registered
        start = chairs.add(START, START, [], label="code: the pinned commit")
        trial = chairs.add(
            TRIAL, TRIAL, [start], command=registered.registration.command, timeout_s=registered.timeout_s
        )
        size = len(registered.model_dump_json().encode()) + SHOWN_BYTES
        readers = [
            chairs.add(f"reader-{number}", "interpreter", [trial], seats=chairs.speakers(name), base_bytes=size)
            for number, name in enumerate(chairs.names, 1)
        ]
        return chairs.join(readers or [trial], 0)

    def require_unaltered(self, run: RunDir) -> None:
        catalogue.require_unaltered(run)

    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        found, seats = ruling.record(run), called(run)
        status = "PASS" if all(seat.counted for seat in seats) else "DEGRADED"
        if unfinished or found.ruling == "INCONCLUSIVE":
            status = "NEEDS_ATTENTION"
        headline = f"{found.id} has no ruling yet: {unfinished or found.why}"
        if found.ruling:
            headline = f"{found.id} is ruled {found.ruling}: {found.why}"
        elif found.run and not unfinished:  # this is sealed, so it must stay true
            headline = f"{found.id} has run, and `experiment interpret {found.id}` gives its ruling"
        return assemble(run, status=status, verdict=found.ruling, headline=headline, seats=seats, experiment=found)

    def latest(self, run: RunDir) -> RunDir:
        """Once it has run, its id stands for its last reading."""
        return catalogue.latest(run) if run.is_done(TRIAL) else run

    def audit_rules(self, audited: Audited) -> list[Rule]:
        return [panel_compliance.RECEIPT_CHAIN, audit.RULE]

    def offer(self, synthesis: Synthesis) -> tuple[str | None, str] | None:
        if synthesis.status == "NEEDS_ATTENTION" or not synthesis.verdict:
            return None
        return None, f"the experiment's result, {synthesis.verdict}"

    def own_next_step(self, synthesis: Synthesis) -> NextStep | None:
        verb = "interpret" if synthesis.experiment and synthesis.experiment.run else "run"
        return NextStep(f"{verb.capitalize()} it", f"experiment {verb}") if awaits_ruling(synthesis) else None

    def plan_retry(self, run: RunDir, seating: Seating, retry: Retry) -> ChildPlan:
        raise BadInput("An experiment runs once. `experiment interpret` asks again if a seat did not count.")
