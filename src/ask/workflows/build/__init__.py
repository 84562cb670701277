"""A build: a plan that has survived a critic, a change made in a worktree, real tests, and a validator's citations."""

from dataclasses import dataclass, field

from ask import panel_compliance
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.engine.tasks import Tasks
from ask.panel.round_state import called
from ask.panel.synthesis import assemble, obstacle
from ask.records.build import CRITIC, ENGINEER, PROPOSER, VALIDATOR
from ask.records.dag import Dag
from ask.records.errors import BadInput
from ask.records.request import Request
from ask.records.synthesis import Synthesis
from ask.request import source
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.rundir import RunDir
from ask.workflows.base import Workflow
from ask.workflows.build import audit, children, implementation, inputs, plan
from ask.workflows.build.graph import compile_dag
from ask.workflows.build.inputs import BuildOptions
from ask.workflows.build.report import BuildView
from ask.workflows.build.state import COMMIT, LOCK, TEST, BuildState
from ask.workflows.shared import next_steps
from ask.workflows.shared.children import ChildPlan, Retry
from ask.workflows.shared.graph import GraphBuilder
from ask.workflows.shared.next_steps import NextStep


@dataclass
class Build(Workflow):
    own: BuildOptions = field(default_factory=BuildOptions)

    name = "build"
    topology = "sequential"
    view = BuildView()
    own_tasks = Tasks(
        steps={LOCK: plan.lock, COMMIT: implementation.commit},
        questions={
            PROPOSER: plan.Proposer,
            CRITIC: plan.Critic,
            ENGINEER: implementation.Engineer,
            VALIDATOR: implementation.Validator,
        },
        jobs={TEST: implementation.Tests},
    )

    @property
    def needs_panel(self) -> bool:
        return not self.own.names_every_role

    def add_inputs(self, request: Request, run_options: RunOptions, seating: Seating) -> Request:
        named = {role: seating.seat(spec) for role, spec in self.own.roles.items()}
        roles = inputs.dealt(request.seats or list(named.values())) | named
        files, doubts = source.find(self.own.folder, self.own.test_command)
        seats = list({seat.name: seat for seat in roles.values()}.values())
        update = {"build": inputs.plan(self.own, roles), "source": files, "seats": seats}
        return request.model_copy(update=update | {"warnings": [*request.warnings, *doubts]})

    def check(self, request: Request) -> None:
        if request.no_transcript and request.build and request.build.test_command:
            raise BadInput(
                "--no-transcript cannot go with a build, whose result is commits or a patch on disk. "
                "Leave it out, or add --plan-only."
            )

    def graph(self, builder: GraphBuilder) -> Dag:
        return compile_dag(builder)

    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        build = BuildState(run).record()
        if blocked := unfinished or obstacle(run):
            build = build.model_copy(update={"outcome": "halted", "why": blocked})
        status = "PASS" if build.outcome in ("success", "planned") else "NEEDS_ATTENTION"
        return assemble(run, status=status, verdict=build.outcome, headline=build.why, seats=called(run), build=build)

    def as_shown(self, run: RunDir, synthesis: Synthesis) -> Synthesis:
        """The path of each patch is made whole, so that the report's command works from any folder."""
        assert synthesis.build
        commits = [each.model_copy(update={"patch": str(run.path / each.patch)}) for each in synthesis.build.commits]
        return synthesis.model_copy(update={"build": synthesis.build.model_copy(update={"commits": commits})})

    def audit_rules(self, audited: Audited) -> list[Rule]:
        return [panel_compliance.RECEIPT_CHAIN, audit.RULE]

    def offer(self, synthesis: Synthesis) -> tuple[str | None, str] | None:
        return None if synthesis.status == "NEEDS_ATTENTION" else (None, f"the build's result, {synthesis.verdict}")

    def next_steps(self, synthesis: Synthesis) -> list[NextStep]:
        if synthesis.verdict == "planned":
            return [NextStep("Build it", "build --from", ("--test-command", "CMD")), next_steps.AUDIT]
        return next_steps.usual(synthesis)

    def plan_retry(self, run: RunDir, seating: Seating, retry: Retry) -> ChildPlan:
        if retry.synthesizers:
            raise BadInput("A build has no reader. Change a role's seat with --replace ROLE=SPEC.")
        return children.rebuilt(run, seating, retry.replace)
