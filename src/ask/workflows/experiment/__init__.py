"""A registered experiment. Its first run executes the command; a child run keeps that, and interprets it."""

from ask import panel_compliance
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.engine.tasks import Tasks
from ask.panel.round_state import called
from ask.panel.synthesis import assemble
from ask.records.command import START
from ask.records.dag import Dag
from ask.records.errors import BadInput
from ask.records.synthesis import Synthesis
from ask.request.seats import Seating
from ask.rundir import RunDir
from ask.workflows.base import Workflow
from ask.workflows.experiment import audit, catalogue, ruling
from ask.workflows.experiment.nodes import SHOWN_BYTES, Interpreter, Trial
from ask.workflows.experiment.report import ExperimentView, awaits_ruling
from ask.workflows.experiment.ruling import TRIAL
from ask.workflows.shared import next_steps
from ask.workflows.shared.children import ChildPlan, Retry
from ask.workflows.shared.graph import GraphBuilder
from ask.workflows.shared.next_steps import NextStep


class Experiment(Workflow):
    name = "experiment"
    view = ExperimentView()
    own_tasks = Tasks(questions={"interpreter": Interpreter}, jobs={TRIAL: Trial})
    can_finish_early = False
    has_ruling = True

    def graph(self, builder: GraphBuilder) -> Dag:
        registered = builder.request.experiment
        assert registered
        start = builder.add(START, START, [], label="code: the pinned commit")
        trial = builder.add(
            TRIAL, TRIAL, [start], command=registered.registration.command, timeout_s=registered.timeout_s
        )
        size = len(registered.model_dump_json().encode()) + SHOWN_BYTES
        readers = [
            builder.add(f"reader-{number}", "interpreter", [trial], seats=builder.speakers(name), base_bytes=size)
            for number, name in enumerate(builder.names, 1)
        ]
        return builder.join(readers or [trial], 0)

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

    def next_steps(self, synthesis: Synthesis) -> list[NextStep]:
        return next_steps.usual(synthesis)

    def own_next_step(self, synthesis: Synthesis) -> NextStep | None:
        verb = "interpret" if synthesis.experiment and synthesis.experiment.run else "run"
        return NextStep(f"{verb.capitalize()} it", f"experiment {verb}") if awaits_ruling(synthesis) else None

    def plan_retry(self, run: RunDir, seating: Seating, retry: Retry) -> ChildPlan:
        raise BadInput("An experiment runs once. `experiment interpret` asks again if a seat did not count.")
