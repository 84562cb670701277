"""Finds the thread that a run belongs to. A child run names the runs before it, so later ones are searched for."""

import os
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path

from ask import rundir
from ask.panel import format1
from ask.records import run_names
from ask.records.base import Record
from ask.records.dag import JOIN
from ask.records.request import Parent
from ask.records.synthesis import Synthesis
from ask.records.thread import Step, Thread
from ask.rundir import Damaged, RunDir
from ask.views import document as d
from ask.workflows import registry

_FIRST = "first run"


class _Origin(Record):
    """All that a thread needs of `request.json`, which may hold megabytes of attachments."""

    created_at: datetime
    parent: Parent | None = None


class Threads:
    """The threads of one run folder, as they are now. It reads only the runs that could belong to those asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._members: defaultdict[str, dict[str, datetime]] = defaultdict(dict)  # by the id that each began with
        self._steps: dict[str, Step] = {}

    def of(self, run: RunDir) -> Thread:
        return Thread(run_id=run.id, steps=[self._step(each) for each in self.runs_of(run)])

    def around(self, run: RunDir) -> Thread | None:
        """None for a run that stands alone."""
        return self.of(run) if self.runs_of(run)[1:] or earlier(run) else None

    def ids(self, run: RunDir) -> dict[str, str | None]:
        return ids_of(run, self.around(run))

    def runs_of(self, run: RunDir) -> list[RunDir]:
        """Every run of its thread, oldest first."""
        first = [*earlier(run), run.id][0]
        with suppress(Damaged):
            self._read_back_to(first, run_names.slug(run.compiled.title))
        if run.id not in (members := self._members[first]):  # it is damaged, or has been renamed
            return [run]
        names = sorted(members, key=lambda name: (members[name], name))
        return [run if name == run.id else RunDir(self._folder / name) for name in names]

    @cached_property
    def _unread(self) -> defaultdict[str | None, list[str]]:
        """Names by the words at their end, oldest first. Those that the user chose are under None."""
        groups: defaultdict[str | None, list[str]] = defaultdict(list)
        with suppress(OSError):
            for name in sorted(os.listdir(self._folder)):  # noqa: PTH208 (thrice as quick)
                stamped = run_names.STAMPED.match(name)
                groups[name[stamped.end() :].partition("-")[2] if stamped else None].append(name)
        return groups

    def _read_back_to(self, first: str, slug: str) -> None:
        """A child has its parent's question, so its name has the same words and a later time."""
        for group, oldest in ((slug, first if run_names.STAMPED.match(first) else ""), (None, "")):
            names = self._unread[group]
            while names and names[-1] >= oldest:
                run = RunDir(self._folder / (name := names.pop()))
                if run.path.parent == self._folder and run.id == name and (origin := _origin(run)):
                    self._members[[*earlier(run), name][0]][name] = origin.created_at

    def _step(self, run: RunDir) -> Step:
        if run.id not in self._steps:
            self._steps[run.id] = _step(run)
        return self._steps[run.id]


def around(run: RunDir) -> Thread | None:
    return Threads(run.path.parent).around(run)


def runs_of(run: RunDir) -> list[RunDir]:
    return Threads(run.path.parent).runs_of(run)


def ids_of(run: RunDir, thread: Thread | None) -> dict[str, str | None]:
    return thread.ids if thread else {"first_run": run.id, "superseded_by": None}


def earlier(run: RunDir) -> list[str]:
    """The ids of the runs that it was made from, oldest first. A follow-up question begins a thread of its own."""
    found: list[str] = []
    while (origin := _origin(run)) and (parent := origin.parent) and not parent.new_question:
        if parent.earlier:
            return [*parent.earlier, *found]
        if parent.run_id in found or format1.is_follow_up(run, parent, origin.created_at):
            break
        found.insert(0, parent.run_id)
        if not (source := beside(run, parent.run_id)):
            break
        run = source
    return found


def state_of(run: RunDir) -> str:
    ended = run.execution()
    if ended and ended.seal:
        return ended.status
    if run.is_running():
        return "running"
    if run.was_executed():
        return "interrupted"
    return "BLOCKED" if ended or run.compiled.status == "BLOCKED" else "ready"


def beside(run: RunDir, name: str) -> RunDir | None:
    """Someone else's run may name anything as its parent, so the name must be that of a folder beside it."""
    with suppress(OSError, ValueError):
        found = RunDir(run.path.parent / name)
        if (found.path.parent, found.id) == (run.path.parent, name) and _origin(found):
            return found
    return None


def _origin(run: RunDir) -> _Origin | None:
    """None for a run that is damaged, is being deleted or has not finished compiling."""
    with suppress(Damaged, OSError):
        written = [(run.path / name).stat().st_mtime_ns for name in (rundir.REQUEST, rundir.COMPILE_STATUS)]
        return _origin_as_of(run.path, *written)
    return None


@lru_cache(maxsize=10_000)
def _origin_as_of(path: Path, *_: int) -> _Origin:
    return RunDir(path).load(rundir.REQUEST, _Origin)


def _step(run: RunDir) -> Step:
    origin, before = _origin(run), earlier(run)
    step = Step(run_id=run.id, name=_FIRST, earlier=before, created_at=origin and origin.created_at, state="unreadable")
    with suppress(Damaged):
        if before and origin and (parent := origin.parent):
            source = beside(run, parent.run_id)
            name = parent.step or format1.step_name(run.request, source.request if source else None)
            step = step.model_copy(update={"name": name})
        seal, addenda = run.seal(), run.addenda()
        facts: dict[str, object] = {
            "seal": seal,
            "executed": run.was_executed(),
            "state": state_of(run),
            "checks": [each.check for each in addenda if each.check],
            "decisions": [each.decision for each in addenda if each.decision],
        }
        return step.model_copy(update=facts | (_result(run.path, seal) if seal else {}))
    return step


@lru_cache(maxsize=1000)
def _result(path: Path, seal: str) -> dict[str, object]:
    """What is under one seal never changes."""
    synthesis = RunDir(path).load(rundir.node_file(JOIN, rundir.SYNTHESIS), Synthesis)
    view = registry.behind(synthesis).view
    return {
        "verdict": view.bad_verdict(synthesis),
        "outcome": d.plain(view.gist(synthesis)),
        "options": synthesis.options,
    }
