"""`ask.review`: the review command as a Python function."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Unpack

from ask.api.compilation import compile_subject
from ask.api.follow_up import follow
from ask.api.library import Limits, executed, found, require_limits
from ask.key_gate import masked
from ask.records.errors import BadInput
from ask.records.result import Result
from ask.records.review import SEVERITIES, Severity
from ask.request.options import RunOptions, require_lists, settings_of
from ask.workflows.review import Review, caveats, gate, posting
from ask.workflows.review.change import Target


def review(
    revision: str | None = None,
    *,
    paths: Sequence[str | Path] = (),
    staged: bool = False,
    patch: str | Path | None = None,
    pr: int | None = None,
    post: bool = False,
    context: Literal["auto", "diff"] = "auto",
    after: Result | str | Path | None = None,
    fail_on: Severity | None = None,
    handlers: Sequence[str] = (),
    panel: str | None = None,
    roster: str | Path | None = None,
    immutable_goal: str | None = None,
    options: Sequence[str] = (),
    attach_files: Sequence[str | Path] = (),
    synthesizers: Sequence[str] = (),
    rounds: int = 1,
    evidence: Sequence[str | Path] = (),
    researcher: str | None = None,
    research_query: str | None = None,
    repo: str | None = None,
    target: str | None = None,
    run_output_root: str | Path | None = None,
    scillm_base_url: str | None = None,
    dry_run: bool = False,
    **limits: Unpack[Limits],
) -> Result:
    """Have a panel find the bugs in a change. They are in the result's `synthesis.review.findings`.

    With no `revision` the change is all that is not committed, and `paths` are git pathspecs. Each other argument
    means what the flag of that name does, and `limits` are those of `execute`. With `fail_on`, the result's `ok` says
    whether the change passes, and `detail` says why. With `dry_run` nothing is called, and `execute` takes the result.
    """
    require_limits("review", limits)
    require_lists(paths=paths, handlers=handlers, options=options, attach_files=attach_files)
    require_lists(synthesizers=synthesizers, evidence=evidence)
    if post and not pr:
        raise BadInput("`post` needs a pull request to post on. Give `pr`.")
    if context not in ("auto", "diff"):
        raise BadInput(f"`context` is auto or diff, and not {context!r}.")
    if fail_on not in (None, *SEVERITIES):
        raise BadInput(f"`fail_on` is one of {', '.join(SEVERITIES)}, and not {fail_on!r}.")
    run_options = RunOptions(
        handlers=handlers,
        panel=panel,
        roster=roster,
        immutable_goal=immutable_goal,
        options=options,
        attach_files=attach_files,
        synthesizers=synthesizers,
        repo=repo,
        target=target,
        scillm_base_url=scillm_base_url,
        settings=settings_of(**limits),
        rounds=rounds,
        evidence=evidence,
        researcher=researcher,
        research_query=research_query,
    )
    workflow = Review(Target(tuple(map(str, paths)), staged, str(patch) if patch else None, pr, context != "diff"))
    subject = workflow.subject(revision, run_options)
    if after is None:
        run = compile_subject(subject, run_options, run_output_root, workflow)
    else:
        run = follow(found(after, run_output_root), subject, run_options, run_output_root, workflow)
    result = executed(run, dry_run=dry_run)
    if dry_run:
        return result
    if fail_on:
        ruling = gate.rule(result.synthesis if result.seal else None, fail_on)
        judged = result.model_copy(update={"ok": ruling.exit_code == gate.PASSED, "detail": ruling.why})
    else:
        judged = result
    if post and (problem := _not_posted(result)):
        return judged.model_copy(update={"ok": False, "detail": f"{judged.detail}. Nothing was posted. {problem}"})
    return judged


def _not_posted(result: Result) -> str | None:
    """Post the review, or say why that could not be done. It is no exception, since the review has been paid for."""
    if failure := caveats.failure(result):
        return failure.text
    try:
        if (draft := posting.draft(result)).new or draft.is_first:
            draft.post()
    except BadInput as error:
        return masked(str(error))
    return None
