"""The steps that every command which starts from a brief shares."""

from dataclasses import replace
from typing import Any

from ask.api import history
from ask.api.compilation import compile_subject
from ask.api.follow_up import follow
from ask.cli import output
from ask.cli.execute import execute_and_report
from ask.cli.flag_values import run_options_of
from ask.cli.panel_offer import may_ask, with_chosen_panel
from ask.records.errors import NeedsInterview
from ask.rundir import RunDir
from ask.workflows.base import Workflow


def run_brief(workflow: Workflow, brief: str | None, flags: dict[str, Any]) -> int:
    """Compile, preview, ask once, and execute."""
    yes, detach, as_json = flags.pop("yes"), flags.pop("detach"), flags.pop("as_json")
    run = compile_brief(workflow, brief, flags, interview=not yes)
    return execute_and_report(run, as_json=as_json, preview=True, confirm=not yes, detach=detach)


def compile_brief(workflow: Workflow, brief: str | None, flags: dict[str, Any], *, interview: bool) -> RunDir:
    """With `interview`, a missing panel or goal is asked for on the terminal."""
    root, after = flags.pop("root"), flags.pop("after", None)
    run_options = run_options_of(flags)
    subject = workflow.subject(brief, run_options)
    if after is not None:
        return follow(history.find_ours(after, root), subject, run_options, root, workflow)
    interview = interview and may_ask()
    if interview and workflow.needs_panel:
        run_options = with_chosen_panel(run_options, subject.brief)
    try:
        return compile_subject(subject, run_options, root, workflow)
    except NeedsInterview as gap:
        if not (interview and gap.field == "immutable_goal"):
            raise
        goal = output.prompt(f"The brief has no goal. {gap.question}", otherwise=str(gap))
        return compile_subject(subject, replace(run_options, immutable_goal=goal), root, workflow)
