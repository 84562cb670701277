"""Finds, lists and audits the runs that are on disk."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ask import rundir, system
from ask.records.dag import JOIN
from ask.records.errors import BadInput
from ask.records.result import Listing, Result
from ask.records.synthesis import Synthesis
from ask.request import text as texts
from ask.request.attachments import project_root
from ask.rundir import Damaged, RunDir
from ask.workflows import registry

LATEST = "latest"

_STAMPED = re.compile(r"\d{8}-\d{6}-")


def run_root(given: str | Path | None = None) -> Path:
    named = given or os.environ.get("ASK_RUN_ROOT")
    return Path(named).expanduser().resolve() if named else system.user_folder("data").resolve() / "runs"


def is_own(run: RunDir, root: str | Path | None) -> bool:
    return run.path.parent in (run_root(root), run_root())


def root_for_child(run: RunDir, root: str | Path | None) -> Path:
    """A stranger's run does not become trusted by having a child in the user's own folder."""
    return run_root(root) if root and is_own(run, root) else run.path.parent


def this_project() -> str:
    return texts.name_of(project_root(Path.cwd()))


def newest_first(root: Path, before: str | None = None) -> Iterator[RunDir]:
    """Only names are sorted, so the first few of thousands come at once."""

    def made(name: str) -> str:
        if _STAMPED.match(name):
            return name
        try:  # named by --ask-id
            return f"{rundir.stamp(datetime.fromtimestamp((root / name / rundir.REQUEST).stat().st_mtime, UTC))}-{name}"
        except (OSError, ValueError):
            return name

    names = sorted(os.listdir(root), key=made, reverse=True) if root.is_dir() else []  # noqa: PTH208 (thrice as quick)
    if before:
        last = made(before)
        names = [name for name in names if made(name) < last]
    return (
        RunDir(root / name)
        for name in names
        if (root / name / rundir.COMPILE_STATUS).is_file() or (root / name / rundir.JOURNAL).is_file()
    )


def find(given: Result | str | Path, root: str | Path | None = None, *, executed: bool = True) -> RunDir:
    """A run by its path, its id, a part of its id that no other has, or `latest`."""
    if isinstance(given, Result):
        return RunDir(given.run_dir)
    folder, name = run_root(root), str(given)
    if name == LATEST:
        project = this_project()
        for run in newest_first(folder):
            with suppress(Damaged):
                if run.compiled.project != project or (executed and not run.was_executed()):
                    continue
            return run  # a damaged run is not passed over, or its audit would be another run's
        which = "executed run" if executed else "run"
        raise BadInput(f"This project has no {which} in {folder}. `runs --all` lists every run, previews too.")
    for path in (folder / name, Path(name).expanduser()) if name else ():
        if os.path.isdir(path) and RunDir(path).looks_like_a_run():  # noqa: PTH112 (it never raises)
            return RunDir(path)
    matches = [run for run in newest_first(folder) if name and name in run.id]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise BadInput(f"{len(matches)} runs have {name!r} in their id. Give more of it; `runs` lists them.")
    raise BadInput(f"There is no run {name!r}, here or in {folder}. `runs` lists them.")


def find_ours(given: str, root: str | Path | None, *, executed: bool = True) -> RunDir:
    run = find(given, root, executed=executed)
    if not run.is_ours:
        raise BadInput(f"{run.path} is a run of the older tool. Only `panel-audit` reads those.")
    with suppress(Damaged):  # whoever goes on to read the run names the file
        return registry.of(run).latest(run) if executed and given == run.id else run
    return run


def with_id(name: str, root: str | Path | None) -> RunDir | None:
    """The run with exactly this id in the run folder. No path or link leads elsewhere."""
    folder = run_root(root)
    run = RunDir(folder / name) if os.path.isdir(folder / name) else None  # noqa: PTH112 (it never raises)
    return run if run and (run.path.parent, run.id) == (folder, name) and run.looks_like_a_run() else None


def listing(
    root: str | Path | None, text: str = "", *, everywhere: bool = False, before: str | None = None
) -> Iterator[Listing]:
    """This project's runs, newest first, that have every word of `text` in their id, brief or report.

    `before` is the id of a run, and leaves only those that are older.
    """
    project = this_project()
    for run in newest_first(run_root(root), before):
        try:
            compiled = run.compiled
            if (everywhere or compiled.project == project) and _mentions(run, text):
                facts = compiled.model_dump(include={"title", "project", "created_at"})
                yield Listing(run_id=run.id, run_dir=str(run.path), state=_state(run), ruling=_ruling(run), **facts)
        except Damaged as damage:
            if not text:
                yield Listing(
                    run_id=run.id,
                    run_dir=str(run.path),
                    state="unreadable",
                    title=damage.problem,
                    project=None,
                    created_at=None,
                )


def _mentions(run: RunDir, text: str) -> bool:
    if not text.strip():
        return True
    summary = run.summary
    found = f"{run.id} {run.request.brief.model_dump_json()} {run.text(summary) if run.has(summary) else ''}".casefold()
    return all(word in found for word in text.casefold().split())


def _ruling(run: RunDir) -> str | None:
    # The graph in compile-status.json has been read already, which a long list gains by.
    workflow = registry.named(run.compiled.workflow)
    if workflow.has_ruling and run.has(name := rundir.node_file(JOIN, rundir.SYNTHESIS)):
        return workflow.view.ruling(run.load(name, Synthesis))
    return None


def _state(run: RunDir) -> str:
    ended = run.execution()
    if ended and ended.seal:
        return ended.status
    if run.is_running():
        return "running"
    if run.was_executed():
        return "interrupted"
    return "BLOCKED" if ended or run.compiled.status == "BLOCKED" else "ready"


def wait(run: RunDir, seconds: float) -> None:
    """Until the run has ended, or has questions to be answered."""
    deadline = time.monotonic() + seconds
    while run.is_running() and not any(each.open for each in run.hearings()) and time.monotonic() < deadline:
        time.sleep(0.05)
