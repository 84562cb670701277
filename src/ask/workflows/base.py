"""What a workflow provides. Shared code asks the workflow, and never tests which one it is.

A new workflow sets `name` and writes `graph` and `synthesize`. All the rest has a default.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal

from ask import panel_compliance
from ask.audits import rules
from ask.audits.evidence import Audited
from ask.audits.rules import Rule
from ask.engine.tasks import Ruling, Tasks
from ask.records.dag import Dag, Node
from ask.records.request import Request
from ask.records.synthesis import Synthesis
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.request.subject import Subject
from ask.rundir import RunDir
from ask.views.workflow_view import WorkflowView
from ask.workflows.shared import children, next_steps, steps
from ask.workflows.shared.children import ChildPlan, Retry
from ask.workflows.shared.graph import AUDIT, GraphBuilder
from ask.workflows.shared.next_steps import NextStep


class Workflow(ABC):
    """A command that has inputs of its own passes them to its workflow's constructor.

    `add_inputs` stores them in the request. Every later method reads the run, since a stored run's workflow is made
    with no arguments.
    """

    name: ClassVar[str]  # as a run stores it
    variant: ClassVar[str | None] = None  # its name in the registry, if a run stores it under another workflow's
    topology: ClassVar[Literal["concurrent", "sequential"]] = "concurrent"
    view: ClassVar[WorkflowView] = WorkflowView()
    own_tasks: ClassVar[Tasks] = Tasks()  # what its nodes name, apart from the shared tasks
    role_names: ClassVar[Mapping[str, str]] = {}  # a task, to the preview's word for a seat that does it

    takes_brief: ClassVar[bool] = True  # or `subject` makes its own
    needs_goal: ClassVar[bool] = True
    flags: ClassVar[tuple[str, ...]] = ()  # which of --rounds and --synthesizer mean something to it
    is_panel: ClassVar[bool] = False  # its seats vote, and a reader sums them up
    usual_reply_tokens: ClassVar[int] = 900  # of a seat's answer, for the likely cost
    min_answering: ClassVar[int] = 1  # seats, for `prove-workflow`
    degraded_is_ok: ClassVar[bool] = False
    has_ruling: ClassVar[bool] = False  # a list of runs shows the view's `ruling` beside the status
    can_finish_early: ClassVar[bool] = True
    follows_blind: ClassVar[bool] = False  # with --after, its seats do not see the earlier result

    # Its inputs.

    def subject(self, given: str | Path | None, run_options: RunOptions) -> Subject:
        """What the seats are asked about, from the command's argument."""
        return Subject.of_brief(given or "", run_options)

    def after(self, subject: Subject, earlier: Synthesis) -> Subject:
        """The subject of a run that follows the one with this result."""
        return subject

    @property
    def needs_panel(self) -> bool:
        """False if `add_inputs` names every seat itself."""
        return True

    def add_inputs(self, request: Request, run_options: RunOptions, seating: Seating) -> Request:
        """The request with this workflow's own inputs. A seat that it brings in beside the panel goes in `others`."""
        return request

    def check(self, request: Request) -> None:
        """Raise BadInput if the request does not fit this workflow."""
        return

    def instructions(self, request: Request) -> Mapping[str, str]:
        """The user's texts that the seats get beside the brief, by title, for the whole preview."""
        return {}

    # Its graph.

    @abstractmethod
    def graph(self, builder: GraphBuilder) -> Dag: ...

    @property
    def join_task(self) -> str:
        """The task of the last node, which writes the report."""
        return f"{self.name}-join"

    @cached_property
    def tasks(self) -> Tasks:
        own, shared = self.own_tasks, steps.SHARED_TASKS
        return Tasks(
            steps={**shared.steps, AUDIT: self._audit_so_far, self.join_task: self._join, **own.steps},
            live_steps=own.live_steps,
            questions={**shared.questions, **own.questions},
            jobs=own.jobs,
        )

    def require_unaltered(self, run: RunDir) -> None:
        """Raise BadInput if something outside the run has changed so that it must not be executed."""
        return

    # Its result.

    @abstractmethod
    def synthesize(self, run: RunDir, unfinished: str | None = None) -> Synthesis:
        """The result, from the run's files. `unfinished` says why the run has not reached its join."""

    def result_files(self, run: RunDir, synthesis: Synthesis) -> Mapping[str, str]:
        """More files for the join's folder, by name."""
        return {}

    def main_file(self, run: RunDir) -> str:
        """The file that callers read as the result."""
        return run.summary

    def as_shown(self, run: RunDir, synthesis: Synthesis) -> Synthesis:
        """The stored result, with whatever depends on where the run now is."""
        return synthesis

    def latest(self, run: RunDir) -> RunDir:
        """The run that this one's id stands for."""
        return run

    # Its audit.

    def audit_rules(self, audited: Audited) -> list[Rule]:
        return panel_compliance.answer_rules(audited)

    # What can follow it.

    def offer(self, synthesis: Synthesis) -> tuple[str | None, str] | None:
        """What `decide --accept` would accept: an option's id, if there is one, and the words for it."""
        return None

    def claims(self, synthesis: Synthesis) -> dict[str, tuple[str, str]]:
        """What `check --claim` takes: each name, to the id and the words that are recorded for it."""
        return {claim.id: (claim.id, claim.text) for claim in synthesis.claims}

    def next_steps(self, synthesis: Synthesis) -> list[NextStep]:
        """What can usefully be done with a run that has finished. A workflow with an `offer` suggests `decide` too."""
        return next_steps.usual(synthesis, decides=False)

    def own_next_step(self, synthesis: Synthesis) -> NextStep | None:
        """A command of its own that must come next, whether or not the run has finished."""
        return None

    def can_go_on(self, synthesis: Synthesis) -> bool:
        """Whether its result is one that `revise` could add a round to."""
        return False

    def plan_retry(self, run: RunDir, seating: Seating, retry: Retry) -> ChildPlan:
        return children.retry_last_round(run, seating, retry)

    def _audit_so_far(self, run: RunDir, node: Node) -> Ruling:
        audited = Audited(run, only=node)
        found = rules.apply(self.audit_rules(audited), audited, self.name, in_sequence=self.topology == "sequential")
        return steps.audit(run, node, found)

    def _join(self, run: RunDir, node: Node) -> Ruling:
        synthesis = self.synthesize(run)
        return steps.join(run, synthesis, self.view, self.result_files(run, synthesis))
