"""What an agent may do for the person: the roster's seats, this project's files, and no more money than the cap.

A server acts outside its client's sandbox. So the checks are on what would be read and called, however it was named.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ask import rundir
from ask.api import children, compilation, daily_cap, doctor, history, previews, results, run_control, threads
from ask.records.errors import BadInput
from ask.records.keyfiles import KEY_FILE
from ask.records.request import Settings
from ask.records.result import Preview
from ask.records.seat import Seat
from ask.request import compiler
from ask.request.attachments import is_address, project_root
from ask.request.options import RunOptions
from ask.request.roster import default_path
from ask.request.seats import Seating
from ask.request.text import STDIN
from ask.rundir import RunDir
from ask.workflows.base import Workflow
from ask.workflows.shared.children import Retry

ANSWER_TIMEOUT_S = 600  # an agent must first put the questions to the person

_NAMING = "Only the person can name another project, with `setup --client NAME --project DIR`."
_KEYLESS_PANELS = ("starter", "local")
# These change neither where a call goes nor its price. A fallback is checked as a seat of its own.
_FREE = {"name", "lens", "mood", "lineage", "notes", "fallback", "timeout_s", "retries", "max_tokens"}


def panels(seating: Seating) -> dict[str, list[Seat]]:
    """The roster's panels, and the built-in ones that need no program, address or key."""
    return {name: seating.panel(name)[0] for name in (*seating.roster.panels, *_KEYLESS_PANELS)}


def seats(seating: Seating) -> list[Seat]:
    readers = [compiler.choose_readers(seating, panel.synthesizer) or [] for panel in seating.roster.panels.values()]
    more = [seat for group in (*panels(seating).values(), *readers) for seat in group]
    return list(seating.with_fallbacks([*doctor.chosen_seats(seating, (), None), *more]).values())


def _require_in_roster(seating: Seating, called: Iterable[Seat]) -> None:
    def essence(seat: Seat) -> dict[str, Any]:
        return seat.model_dump(exclude=_FREE)

    allowed = [essence(seat) for seat in seats(seating)]
    if stranger := next((seat for seat in called if essence(seat) not in allowed), None):
        access = f" with `access: {stranger.access}`" if stranger.access else ""
        raise BadInput(
            f"The roster has no such seat as {stranger.name}{access}, and an agent may call no other. Choose from "
            f"`list_seats`, or ask the person to add it to {seating.roster.path or default_path()}."
        )


def project_at(folder: Path) -> Path:
    """The folder that the person names as the project, if it can be one."""
    folder = Path(os.path.realpath(os.path.expanduser(folder)))  # noqa: PTH111
    if not os.path.isdir(folder):  # noqa: PTH112 (it never raises)
        raise BadInput(f"--project {folder} is not a folder. Run `setup` with the project's folder as --project.")
    if _holds_home(root := project_root(folder)):
        raise BadInput(
            f"--project {folder} would let an agent send any file in {root}, which holds your home folder. "
            "Name a project that has a folder or a repository of its own."
        )
    return folder


def _holds_home(root: Path) -> bool:
    return Path.home().resolve().is_relative_to(root)


def _require_in_project(name: str) -> None:
    if "\0" in name:
        raise BadInput(f"{name!r} is not a path. Leave it out.")
    root, path = project_root(Path.cwd()), Path(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111
    if _holds_home(root):
        raise BadInput(
            f"The server was started in {root}, which is no project, so it sends no files. Quote the text. {_NAMING}"
        )
    if name == STDIN or not path.is_relative_to(root):
        raise BadInput(
            f"{name} is outside {root}, and an agent sends only this project's files. Leave it out. {_NAMING}"
        )
    hidden = [part for part in path.relative_to(root).parts if part.startswith(".")]
    if ".git" in hidden or any(map(KEY_FILE.fullmatch, [*hidden, *([] if path.is_dir() else [path.name])])):
        raise BadInput(f"{name} may hold keys, so an agent cannot send it. Leave it out.")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise BadInput(f"{name} is not a regular file. Leave it out.")


def compile(workflow: Workflow, given: str | None, run_options: RunOptions) -> RunDir:
    """`given` is the brief, or what the workflow takes in its place."""
    seating = Seating.load()
    cap, asked = seating.roster.max_spend, run_options.settings.max_spend
    if cap is not None and asked is not None and asked > cap:
        raise BadInput(f"max_spend is {asked:g}, above the roster's cap of ${cap:g}. Only the person raises that.")
    source = (given or "") if workflow.takes_brief else "."
    is_path = source == STDIN or os.path.exists(source)  # noqa: PTH110 (it never raises)
    if any(is_address(str(name)) for name in run_options.attach_files):
        raise BadInput("ask fetches no address for an agent. Save the page in this project, and attach that file.")
    for name in (*run_options.attach_files, *([source] if is_path else [])):
        _require_in_project(str(name))
    subject = workflow.subject(given, run_options)
    request = compilation.request_of(subject, run_options, workflow)
    for name in filter(None, (file.source for file in request.attachments)):  # a glob may lead anywhere
        _require_in_project(name)
    if any(file.key_file for file in request.attachments):
        raise BadInput("An attached file holds a private key, so an agent cannot send it. Attach its folder instead.")
    _require_in_roster(seating, request.everyone.values())
    return compilation.save(request, compilation.graph_of(request), history.run_root())


def find(run_id: str) -> RunDir:
    """By its whole id, in the user's own run folder. `latest` could be another caller's run."""
    if run := _own(run_id):
        return run
    recent = ", ".join(row.run_id for row in islice(history.listing(None), 5))
    way = f"This project's newest are {recent}." if recent else "This project has none yet."
    raise BadInput(f"There is no run {run_id[:200]!r}. Give the whole id that `preview` returned. {way}")


def _own(run_id: str) -> RunDir | None:
    with suppress(OSError, ValueError):
        if (run := history.with_id(run_id, None)) and run.has(rundir.COMPILE_STATUS) and run.is_ours:
            return run
    return None


def start(run: RunDir, warn: Callable[[str], None], *, retry: bool = False) -> RunDir:
    """Execute the run in a process of its own, unless it is running or has ended. With `retry`, a child of it."""
    first = threads.runs_of(run)[0]
    with first.posting():  # two calls at once must not both be given what is left of the cap
        if not retry and (run.is_running() or run.seal()):
            return run
        seating = Seating.load()
        settings = _allowance(run, first, seating, spends_itself=not retry)
        if retry:
            run = children.retried(run, None, seating, settings, Retry(failed=True))
            _require_in_roster(seating, run.dag.seats.values())
        try:
            daily_cap.execute(run, settings, seating.roster.max_spend_per_day, warn)
        except daily_cap.OverDailyCap:
            if retry:  # a run is retried only once, so this child would stand in the way of a later try
                run.delete()
            raise
    return run


def within_daily_cap(run: RunDir, planned: Preview) -> Preview:
    """The run's preview, as it would be if an agent started it now."""
    if (cap := Seating.load().roster.max_spend_per_day) is None:
        return planned
    try:
        return results.preview(run, daily_cap.limited(run, run.settings(), cap))
    except daily_cap.OverDailyCap as refusal:
        return planned.model_copy(update={"blocked": str(refusal)})


def _allowance(run: RunDir, first: RunDir, seating: Seating, *, spends_itself: bool) -> Settings:
    """The settings under which an agent may execute it. All the runs of a thread share one cap."""
    if why := _why_only_the_person(run):
        raise BadInput(f"Run {run.id} {why}, so only the person can execute it.")
    _require_in_roster(seating, run.dag.seats.values())
    others = [each for each in threads.runs_of(run) if not (spends_itself and each.id == run.id)]
    if busy := next((each for each in others if each.is_running()), None):
        raise BadInput(f"Run {busy.id} is still being executed on this question. Call `wait` on it first.")
    shared = [cap for cap in (seating.roster.max_spend, first.request.settings.max_spend) if cap is not None]
    spent = sum(previews.plan_of(each, Settings()).budget().spent_usd for each in others) if shared else 0
    own = daily_cap.own_max_spend(run)
    caps = [max(cap - spent, 0) for cap in shared] + ([] if own is None else [own])
    patience = run.settings().answer_timeout
    return Settings(
        max_spend=min(caps, default=None), answer_timeout=ANSWER_TIMEOUT_S if patience is None else patience
    )


def _why_only_the_person(run: RunDir) -> str | None:
    if browser := run.settings().cdp_url:
        return f"opens the browser at {browser}"
    if run.request.project != history.this_project():
        return f"belongs to {run.request.project}"
    return "works on a repository and can run commands" if run.request.source else None


def finish(run: RunDir, warn: Callable[[str], None]) -> None:
    """A stopped run has its reading still to pay for, so the order is given only if an agent may execute it."""
    if not run.is_running():
        seating = Seating.load()
        settings = _allowance(run, threads.runs_of(run)[0], seating, spends_itself=True)
        daily_cap.limited(run, settings, seating.roster.max_spend_per_day)
    run_control.order(run, "finish", by="agent")
    start(run, warn)
