"""A build that goes on from an earlier run: a retry, a plan that was locked, or a panel's next slice."""

from collections.abc import Mapping
from typing import Any

from ask.records.build import CRITIC, ENGINEER, PROPOSER
from ask.records.errors import BadInput
from ask.records.quote import Quote
from ask.records.request import Brief
from ask.records.synthesis import Synthesis
from ask.request.attachments import Attachments
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.request.subject import Subject
from ask.rundir import RunDir
from ask.workflows.build.inputs import BuildOptions
from ask.workflows.shared.children import ASKED_AGAIN, ChildPlan, did_not_count


def rebuilt(run: RunDir, seating: Seating, specs: Mapping[str, str], tests: Mapping[str, Any] = {}) -> ChildPlan:
    """Keeps a build as far as its first call that did not count. `specs` has new seats by role or by seat."""
    old = run.request
    assert old.build
    failed = [node.id for node in run.dag.calls() if did_not_count(run, node)]
    if not (failed or tests or run.seal() is None):
        way = "`build --from RUN --test-command CMD` builds a locked plan again."
        raise BadInput(f"Every seat of build {run.id} counted, so there is nothing to retry. {way}")
    plan = ChildPlan(changes=[f"{ASKED_AGAIN}: {name}." for name in failed], asks_again=bool(failed))
    plan.step = "built the plan" if tests else f"retried {', '.join(failed) or 'after a stop'}"
    # What was made and tested under another command is made again.
    plan.reopened = [*failed, *(node.id for node in run.dag.calls() if tests and node.task == ENGINEER)]
    roles = {role: old.everyone[name] for role, name in old.build.roles.items()}
    for name, spec in specs.items():
        if not (taken := [role for role, seat in old.build.roles.items() if name in (role, seat, f"write:{seat}")]):
            raise BadInput(f"--replace: the build has no role or seat {name!r}. Its roles are {', '.join(roles)}.")
        plan.newcomers.append(seat := seating.seat(spec))
        roles |= dict.fromkeys(taken, seat)
        if not tests:
            plan.changes.append(f"{seat.name} took over as {' and '.join(taken)}.")
    plan.update = {
        "seats": list({seat.name: seat for seat in roles.values()}.values()),
        "build": old.build.model_copy(update={**tests, "roles": {role: seat.name for role, seat in roles.items()}}),
    }
    return plan


def of_locked_plan(
    run: RunDir, synthesis: Synthesis, build: BuildOptions, run_options: RunOptions, seating: Seating
) -> ChildPlan:
    if not (synthesis.build and synthesis.build.criteria_sha256):
        raise BadInput(f"Run {run.id} locked no plan. To plan anew in the light of it: `build --from RUN BRIEF`.")
    if not build.test_command:
        raise BadInput(f"The plan of run {run.id} is already locked. Build it with --test-command.")
    if any([build.folder, build.checklist, run_options.attach_files, run_options.evidence, run_options.immutable_goal]):
        raise BadInput("That run's plan is locked, with its folder, files, goal and checklist. Leave them out.")
    if run_options.handlers or run_options.panel or {PROPOSER, CRITIC} & build.roles.keys():
        raise BadInput("That run's plan is locked, so only --engineer and --validator can name other seats.")
    tests = {"test_command": build.test_command, "test_timeout_s": build.test_timeout_s, "attempts": build.attempts}
    return rebuilt(run, seating, build.roles, tests)


def next_slice(run: RunDir, synthesis: Synthesis, run_options: RunOptions) -> Subject:
    """The slice that a panel chose to do first, as the subject of a build."""
    if not isinstance(synthesis.next_slice, Quote):
        raise BadInput(f"Run {run.id} chose no next slice. Say what to build: `build --from RUN BRIEF`.")
    if synthesis.decisions and synthesis.decisions[-1].action != "accepted":
        raise BadInput(f"You did not accept the advice of run {run.id}. Say what to build: `build --from RUN BRIEF`.")
    brief = Brief(objective=synthesis.next_slice.quote, constraints=run.request.brief.constraints)
    return Subject(brief, Attachments(0)).with_files(run_options)
