"""A build that goes on from an earlier run."""

from pathlib import Path

from ask.api import children, closing, following
from ask.records.build import CRITIC, PROPOSER
from ask.records.errors import BadInput
from ask.records.request import Brief
from ask.records.synthesis import Quote
from ask.request.attachments import Attachments
from ask.request.compiler import Subject, Wanted
from ask.request.seats import Seating
from ask.rundir import RunDir


def from_run(run: RunDir, brief: str | None, wanted: Wanted, root: str | Path | None) -> RunDir:
    """Builds a plan that was locked, or a panel's next slice. A brief takes that slice's place."""
    told = closing.sealed(run)
    if brief is not None:
        return following.follow(run, Subject.of_brief(brief, wanted), wanted, root)
    build = wanted.build
    assert build
    if told.build:
        if not told.build.criteria_sha256:
            raise BadInput(f"Run {run.id} locked no plan. To plan anew in the light of it: `build --from RUN BRIEF`.")
        if not build.test_command:
            raise BadInput(f"The plan of run {run.id} is already locked. Build it with --test-command.")
        if build.folder or build.checklist or wanted.attach_files or wanted.evidence or wanted.immutable_goal:
            raise BadInput("That run's plan is locked, with its folder, files, goal and checklist. Leave them out.")
        if wanted.handlers or wanted.panel or {PROPOSER, CRITIC} & build.roles.keys():
            raise BadInput("That run's plan is locked, so only --engineer and --validator can name other seats.")
        seating = Seating.load(wanted.roster, wanted.scillm_base_url)
        plan = {"test_command": build.test_command, "test_timeout_s": build.test_timeout_s, "attempts": build.attempts}
        return children.rebuilt(run, root, seating, wanted.settings, build.roles, plan)
    if not isinstance(told.next_slice, Quote):
        raise BadInput(f"Run {run.id} chose no next slice. Say what to build: `build --from RUN BRIEF`.")
    if told.decisions and told.decisions[-1].action != "accepted":
        raise BadInput(f"You did not accept the advice of run {run.id}. Say what to build: `build --from RUN BRIEF`.")
    subject = Subject(Brief(objective=told.next_slice.quote, constraints=run.request.brief.constraints), Attachments(0))
    return following.follow(run, subject.with_files(wanted), wanted, root)
