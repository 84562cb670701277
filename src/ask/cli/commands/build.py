"""`ask build` makes a change and tests it."""

from typing import Any

import click

from ask.api import children, history, results
from ask.api.follow_up import follow
from ask.cli import help_layout, options
from ask.cli.briefs import run_brief
from ask.cli.execute import execute_and_report
from ask.cli.flag_values import run_options_of
from ask.records.errors import BadInput
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.rundir import RunDir
from ask.workflows.build import Build
from ask.workflows.build.children import next_slice, of_locked_plan
from ask.workflows.build.inputs import BuildOptions

HELP_HEADING = "Other workflows"
HELP_ORDER = 240

_ROLES = {"proposer": "plans it", "critic": "tests the plan", "engineer": "writes it", "validator": "cites the proof"}


@help_layout.command(example="build brief.md --repo . --test-command 'pytest -q'", unfit=("--grace",))
@click.argument("brief", required=False)
@click.option("--from", "after", metavar="RUN", help="Build that run's next slice, or the plan that it locked.")
@click.option("--repo", "folder", metavar="DIR", help="The repository or folder. Without it, an empty one.")
@click.option("--test-command", metavar="CMD", help="The shell command that must exit 0.")
@click.option("--plan-only", is_flag=True, help="End when the criteria are locked.")
@options.together(
    *(click.option(f"--{role}", metavar="SPEC", help=f"The seat that {does}.") for role, does in _ROLES.items())
)
@options.checklist
@click.option(
    "--passes", type=click.IntRange(1, 3), default=2, metavar="N", help="Revisions of the plan, up to 3. Default: 2."
)
@click.option(
    "--attempts", type=click.IntRange(1, 10), default=3, metavar="N", help="Tries at the tests, up to 10. Default: 3."
)
@click.option(
    "--test-timeout", type=options.seconds, default=900, metavar="S", help="Seconds for each test run. Default: 900."
)
@options.yes
@options.detach
@options.seats
@options.given
@options.settings
@options.no_transcript
@options.root
@options.as_json
def build(brief: str | None, after: str | None, plan_only: bool, test_command: str | None, **flags: Any) -> int:
    """Plan a change, make it on a new branch, and test it.

    This runs code that a model wrote on your machine. Your branch and working tree are never touched, and nothing
    is merged. Roles that you do not name go to the panel's seats in order.
    """
    if brief is None and after is None:
        raise BadInput("Say what to build: give a BRIEF, or --from RUN.")
    if not (plan_only or (test_command and test_command.strip())):
        raise BadInput("A build needs --test-command, such as --test-command 'pytest -q'. Or give --plan-only.")
    inputs = BuildOptions(
        test_command=None if plan_only else test_command,
        roles={role: spec for role in _ROLES if (spec := flags.pop(role)) is not None},
        test_timeout_s=flags.pop("test_timeout"),
        **{name: flags.pop(name) for name in ("folder", "passes", "attempts", "checklist")},
    )
    if after is None or brief is not None:
        return run_brief(Build(inputs), brief, flags | {"after": after})
    yes, detach, root, as_json = (flags.pop(name) for name in ("yes", "detach", "root", "as_json"))
    run = _from_run(history.find_ours(after, root), inputs, run_options_of(flags), root)
    return execute_and_report(run, as_json=as_json, preview=True, confirm=not yes, detach=detach)


def _from_run(run: RunDir, inputs: BuildOptions, run_options: RunOptions, root: str | None) -> RunDir:
    """Builds the plan that a run locked, or else the next slice that its panel chose."""
    synthesis = results.sealed(run)
    if not synthesis.build:
        return follow(run, next_slice(run, synthesis, run_options), run_options, root, Build(inputs))
    seating = Seating.load(run_options.roster, run_options.scillm_base_url)
    plan = of_locked_plan(run, synthesis, inputs, run_options, seating)
    children.require_idle(run)
    settings = run.settings().overlaid(run_options.settings)
    return children.save(run, plan, root, seating, settings, private_root=run_options.private_root)
