"""Experiments. A registration is a compiled run named E1, E2, …, and each reading of it a child named E1-1, …"""

import asyncio
import re
from itertools import count, takewhile
from pathlib import Path

from ask.api import compiling, executing, history
from ask.engine.tasks import Watcher
from ask.panel import experiments
from ask.panel.experiments import START, TRIAL
from ask.panel.sitting import called
from ask.records.base import now
from ask.records.errors import BadInput
from ask.records.experiment import Registered
from ask.records.request import Brief, Parent, Request, Settings
from ask.request import compiler, registration, source
from ask.request import text as texts
from ask.request.attachments import project_root
from ask.request.compiler import Wanted
from ask.request.seats import Seating
from ask.rundir import RunDir

_ID = re.compile(r"E[1-9][0-9]*")


def registered(root: str | Path | None) -> list[RunDir]:
    folder = history.run_root(root)
    found = [RunDir(path) for path in folder.glob("E*") if _ID.fullmatch(path.name)]
    return sorted(found, key=lambda run: int(run.id[1:]))


def of(run: RunDir) -> Registered:
    if not run.request.experiment:
        raise BadInput(f"Run {run.id} is no experiment. `experiment list` shows them.")
    return run.request.experiment


def preregister(file: str, timeout_s: float, root: str | Path | None) -> RunDir:
    given, path = registration.read(file), None if file == texts.STDIN else Path(file).resolve()
    beside = path.parent if path else Path.cwd()
    folder = beside / Path(given.repo).expanduser() if given.repo else project_root(beside)
    found, warnings = source.find(folder, given.command)
    earlier, same = registered(root), []
    for run, old in ((run, old) for run in earlier if (old := _readable(run))):
        if old.sha256 == given.digest() and run.request.source == found:
            raise BadInput(f"That is already registered as {old.id}, and an experiment runs once.")
        if path and old.file == texts.name_of(path) and old.sha256 != given.digest():
            raise BadInput(_altered(old))
        same += [old.id] if old.registration.hypothesis == given.hypothesis else []
    name = f"E{int(earlier[-1].id[1:]) + 1 if earlier else 1}"
    request = Request(
        created_at=now(),
        project=history.this_project(),
        repo=texts.name_of(folder.name) or "local",
        target=name,
        workflow_mode="experiment",
        brief=Brief(objective=given.hypothesis, immutable_goal=given.expected_result),
        seats=[],
        seed=given.digest()[:16],
        source=found,
        experiment=Registered(
            id=name, file=path and texts.name_of(path), sha256=given.digest(), registration=given, timeout_s=timeout_s
        ),
        notice=f"The same hypothesis was registered before, as {', '.join(same)}." if same else None,
        warnings=warnings,
    )
    return compiling.save(request, compiling.graph_of(request), history.run_root(root), name=name)


def _readable(run: RunDir) -> Registered | None:
    try:
        return run.request.experiment
    except BadInput:
        return None


def _altered(old: Registered) -> str:
    return (
        f"{old.file} has changed since it was registered as {old.id}, and a registration cannot be edited. "
        "Restore it, or move it to a new name and register that as a new experiment."
    )


def find(name: str, root: str | Path | None) -> RunDir:
    if run := next((run for run in registered(root) if run.id == name.strip().upper().partition("-")[0]), None):
        return run
    raise BadInput(f"There is no experiment {name!r}. `experiment list` shows them.")


def readings(run: RunDir) -> list[RunDir]:
    paths = (run.path.with_name(f"{run.id}-{number}") for number in count(1))
    return [RunDir(path) for path in takewhile(Path.is_dir, paths)]


def latest(run: RunDir) -> RunDir:
    return [run, *readings(run)][-1]


def require_unaltered(run: RunDir) -> None:
    """Neither the stored registration nor the file that it was read from may say anything else."""
    old = of(run)
    if old.registration.digest() != old.sha256:
        raise BadInput(f"The stored registration of {old.id} has been altered. Restore it, or register a new one.")
    if old.file and Path(old.file).is_file() and registration.read(old.file).digest() != old.sha256:
        raise BadInput(_altered(old))


def require_unrun(run: RunDir) -> None:
    if run.has_begun(TRIAL):
        state = experiments.record(latest(run))
        how = f"It is {state.ruling}: {state.why}." if state.ruling else f"See `experiment show {run.id}`."
        raise BadInput(f"{run.id} has already been run, and an experiment runs once. {how}")


def interpretation(run: RunDir, wanted: Wanted) -> RunDir:
    """The run that interprets it. One in which every seat counted stands, so a ruling cannot be shopped for."""
    executing.require_intact(run)
    require_unaltered(run)
    if not run.has_begun(TRIAL) or run.is_running():
        raise BadInput(f"{run.id} has not finished running. Start it with `experiment run {run.id}`, or wait.")
    if not run.seal():  # it was killed, and this only records how it ended
        asyncio.run(executing.execute_run(run, Settings(), Watcher()))
    earlier = readings(run)
    if experiments.measured(run)[1].problem:
        return run
    if earlier and earlier[-1].was_executed() and not earlier[-1].seal():
        return earlier[-1]
    if earlier and earlier[-1].seal() and all(seat.counted for seat in called(earlier[-1])):
        return earlier[-1]

    old, seating = of(run), Seating.load(wanted.roster, wanted.scillm_base_url)
    seats, notice = [], None
    if not all(map(experiments.comparison, old.registration.criteria.values())):
        if len(wanted.handlers) > 2:
            raise BadInput("An experiment is read by one seat or two. Give fewer with --handler.")
        panel, about, _ = compiler.choose_panel(seating, wanted, run.request.brief)
        seats, notice = [panel[0], *panel[1:][-1:]], about.notice
    held = [f"{each.id} was an earlier reading, in which a seat did not count." for each in earlier if each.seal()]
    request = run.request.model_copy(
        update={
            "created_at": now(),
            "seats": seats,
            "experiment": old.model_copy(update={"interpreting": True}),
            "settings": wanted.settings,
            "parent": Parent(run_id=run.id, seal=run.seal(), changes=[*filter(None, [notice]), *held]),
            "warnings": [],
        }
    )
    request = compiler.seated(request, seating, seats, fixed=())
    name, dag = f"{run.id}-{len(earlier) + 1}", compiling.graph_of(request)
    return compiling.save(request, dag, run.path.parent, name=name, parent=run, keep=[START, TRIAL])
