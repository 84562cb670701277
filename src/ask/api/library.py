"""The commands as Python functions. They print nothing and ask nothing; docs/python.md describes them."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, Unpack

from rich.console import Console

from ask import inert, sync_calls
from ask.api import children, decisions, executor, history, reports, results, threads
from ask.records.addendum import Action, CheckRun, Decision
from ask.records.errors import BadInput
from ask.records.result import Listing, Result
from ask.request.options import require_lists, settings_of
from ask.request.seats import Seating
from ask.rundir import RunDir
from ask.views import terminal
from ask.views.document import Document
from ask.views.markdown import to_markdown
from ask.views.report import WIDTH, as_edited
from ask.views.thread import newer
from ask.workflows import registry


class Limits(TypedDict, total=False):
    seat_timeout: float | None
    grace: float | None
    execution_timeout_seconds: float | None
    max_spend: float | None
    max_calls: int | None


def require_limits(function: str, given: Limits) -> None:
    if unknown := given.keys() - Limits.__annotations__.keys():
        raise TypeError(f"{function}() got an unexpected keyword argument {min(unknown)!r}")


def executed(run: RunDir, *, dry_run: bool) -> Result:
    planned = results.previewed(run)
    return planned if dry_run else executor.execute(planned)


def found(run: Result | str | Path, root: str | Path | None) -> RunDir:
    return history.find(run) if isinstance(run, Result) else history.find_ours(str(run), root)


def _warn_if_stale(run: RunDir) -> None:
    if said := newer(threads.around(run)):
        warnings.warn(said, stacklevel=3)


def revise(
    run: Result | str | Path,
    focus: str = "",
    *,
    vote: bool = False,
    attach_files: Sequence[str | Path] = (),
    evidence: Sequence[str | Path] = (),
    researcher: str | None = None,
    synthesizers: Sequence[str] = (),
    roster: str | Path | None = None,
    scillm_base_url: str | None = None,
    run_output_root: str | Path | None = None,
    trusted: bool = False,
    dry_run: bool = False,
    **limits: Unpack[Limits],
) -> Result:
    """Hold another round of a finished run, in which each seat sees the others, and return the new run.

    `focus` is what you want settled. With `dry_run` nothing is called, and `execute` takes the result. `limits` are
    those of `execute`, and `trusted` is as it is there.
    """
    require_limits("revise", limits)
    require_lists(attach_files=attach_files, evidence=evidence, synthesizers=synthesizers)
    parent = found(run, run_output_root)
    if not (trusted or isinstance(run, Result) or history.is_own(parent, run_output_root)):
        raise BadInput(f"{parent.path} is outside your run folder. Read its report, then pass trusted=True.")
    _warn_if_stale(parent)
    child = children.continued(
        parent,
        run_output_root,
        Seating.load(roster, scillm_base_url),
        settings_of(**limits),
        focus=focus,
        synthesizers=synthesizers,
        researcher=researcher,
        attach_files=attach_files,
        evidence=evidence,
        vote=vote,
    )
    return executed(child, dry_run=dry_run)


def check(
    run: Result | str | Path,
    command: Sequence[str | Path],
    *,
    claim: str | None = None,
    expect_fail: bool = False,
    timeout: float = 3600,
    run_output_root: str | Path | None = None,
) -> CheckRun:
    """Run a command of yours, such as `["pytest", "-q"]`, and record it against a claim or a finding.

    The record's `result` is "held", "refuted" or "unfinished", and its `output` is the end of what was printed.
    """
    require_lists(command=command)
    if not (command and timeout > 0):
        raise BadInput("A check needs a command, and a timeout above 0.")
    words, checked = list(map(str, command)), found(run, run_output_root)
    return sync_calls.run(decisions.check(checked, claim, words, timeout, lambda _: None, expect_fail=expect_fail))


def decide(
    run: Result | str | Path,
    *,
    accept: bool = False,
    choose: str | None = None,
    close: bool = False,
    reason: str | None = None,
    run_output_root: str | Path | None = None,
) -> Decision:
    """Record a person's decision: `accept` the recommendation, `choose` otherwise with a `reason`, or `close` it.

    As with `decide --yes`, the record says that nobody confirmed it on a terminal.
    """
    given: dict[Action, bool] = {"accepted": accept, "overrode": choose is not None, "closed": close}
    if len(actions := [action for action, is_given in given.items() if is_given]) != 1:
        raise BadInput("Give exactly one of `accept`, `choose` and `close`.")
    decided = found(run, run_output_root)
    _warn_if_stale(decided)
    decisions.decide(decided, made := decisions.decision(decided, actions[0], "flag", choose, reason))
    return made


def runs(text: str = "", *, all: bool = False, run_output_root: str | Path | None = None) -> list[Listing]:
    """This project's runs, newest first, or those that mention `text`. With `all`, every project's."""
    return list(history.listing(run_output_root, text, everywhere=all))


def report(
    run: Result | str | Path, *, full: bool = False, format: str = "text", run_output_root: str | Path | None = None
) -> str:
    """What `show` prints: the short report, or with `full` the whole one. `format` takes what `--format` does.

    It issues a warning if the run's files have been changed.
    """
    shown = found(run, run_output_root)
    result, problem = results.checked(shown)
    view = registry.of(shown).view
    if problem:
        warnings.warn(f"{problem}. Call `ask.audit` before you trust this report.", stacklevel=2)
    told = as_edited(result) if problem else result
    if format == "text":
        return _as_text(reports.of_result(told) if full else reports.short(told))
    if format == "html":
        from ask.views.html import Page, to_html

        return inert.in_html(to_html(Page(shown, results.with_inputs(shown, result), problem, view)))
    if format in view.formats and not (full and format == "md"):
        return view.formats[format](result)
    if format == "md":
        text = to_markdown(reports.of_result(told))
        return inert.in_comment(text) if format in view.formats else text
    raise BadInput(f"This run has no format {format!r}. Use text, md or html.")


def _as_text(document: Document) -> str:
    terminal.draw(document, Console(file=(text := io.StringIO()), width=WIDTH, color_system=None, force_jupyter=False))
    return inert.in_log(text.getvalue())
