"""Finds and lists the runs that are on disk."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ask import rundir, system
from ask.api import search
from ask.api.threads import Threads, state_of
from ask.records.dag import JOIN
from ask.records.errors import BadInput
from ask.records.result import Listing, Result
from ask.records.run_names import STAMPED, stamp
from ask.records.synthesis import Synthesis
from ask.records.thread import Thread
from ask.request import text as texts
from ask.request.attachments import project_root
from ask.rundir import Damaged, RunDir
from ask.workflows import registry

LATEST = "latest"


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
        if STAMPED.match(name):
            return name
        try:  # named by --ask-id
            return f"{stamp(datetime.fromtimestamp((root / name / rundir.REQUEST).stat().st_mtime, UTC))}-{name}"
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


def listing(root: str | Path | None, text: str = "", *, everywhere: bool = False) -> Iterator[Listing]:
    """This project's runs, newest first, that mention `text`."""
    known = Threads(run_root(root))
    for run in _of_project(root, everywhere):
        if search.mentions([run], text):
            yield _row(run, known)


def thread_listing(
    root: str | Path | None, text: str = "", *, everywhere: bool = False, before: str | None = None
) -> Iterator[tuple[Listing, Thread]]:
    """Each thread once, in the place of its newest run, with the row of its latest result.

    `before` is the id of a run, and leaves only the threads whose runs are all older.
    """
    known = Threads(run_root(root))
    for run in _of_project(root, everywhere, before):
        runs = known.runs_of(run)
        if run is runs[-1] and search.mentions(runs, text):
            thread = known.of(run)
            yield _row(runs[thread.steps.index(thread.latest)], known), thread


def _of_project(root: str | Path | None, everywhere: bool, before: str | None = None) -> Iterator[RunDir]:
    project = this_project()
    for run in newest_first(run_root(root), before):
        with suppress(Damaged):  # it may be this project's
            if not everywhere and run.compiled.project != project:
                continue
        yield run


def _row(run: RunDir, known: Threads) -> Listing:
    row: dict[str, object] = {"run_id": run.id, "run_dir": str(run.path), **known.ids(run)}
    try:
        row |= run.compiled.model_dump(include={"title", "project", "created_at"})
        row |= {"state": state_of(run), "ruling": _ruling(run)}
    except Damaged as damage:
        row |= {"state": "unreadable", "title": damage.problem, "project": None, "created_at": None}
    return Listing.model_validate(row)


def _ruling(run: RunDir) -> str | None:
    # The graph in compile-status.json has been read already, which a long list gains by.
    workflow = registry.named(run.compiled.workflow)
    if workflow.has_ruling and run.has(name := rundir.node_file(JOIN, rundir.SYNTHESIS)):
        return workflow.view.ruling(run.load(name, Synthesis))
    return None


def wait(run: RunDir, seconds: float) -> None:
    """Until the run has ended, or has questions to be answered."""
    deadline = time.monotonic() + seconds
    while run.is_running() and not any(each.open for each in run.hearings()) and time.monotonic() < deadline:
        time.sleep(0.05)
