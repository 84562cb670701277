"""Experiments. A registration is a compiled run named E1, E2, …, and each reading of it a child named E1-1, …"""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ask.panel.round_state import called
from ask.records.base import FORMAT_VERSION, now
from ask.records.errors import BadInput
from ask.records.experiment import Registered
from ask.records.request import Brief, Parent, Request
from ask.records.seat import Seat
from ask.request import compiler, masking, source
from ask.request import text as texts
from ask.request.attachments import project_root
from ask.request.options import RunOptions
from ask.request.seats import Seating
from ask.rundir import RunDir
from ask.workflows.experiment import registration, ruling
from ask.workflows.experiment.ruling import TRIAL

_ID = re.compile(r"E([1-9][0-9]*)(?:-([1-9][0-9]*))?")


def _numbers(name: str) -> tuple[int, int]:
    """An experiment's number, and its reading's or 0. Both are 0 for any other run."""
    found = _ID.fullmatch(name)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def _runs(folder: Path) -> list[RunDir]:
    """Every registration and reading, in order."""
    found = (RunDir(path) for path in folder.glob("E*") if _ID.fullmatch(path.name))
    return sorted(found, key=lambda run: _numbers(run.id))


def registered(root: Path) -> list[RunDir]:
    return [run for run in _runs(root) if "-" not in run.id]


def of(run: RunDir) -> Registered:
    if not run.request.experiment:
        raise BadInput(f"Run {run.id} is no experiment. `experiment list` shows them.")
    return run.request.experiment


def registration_request(file: str, timeout_s: float, root: Path) -> Request:
    """The request that registers the experiment in this file, under the next free id."""
    given, path = registration.read(file), None if file == texts.STDIN else Path(file).resolve()
    beside = path.parent if path else Path.cwd()
    folder = beside / Path(given.repo).expanduser() if given.repo else project_root(beside)
    found, warnings = source.find(folder, given.command)
    if problem := source.unknown_program(given.command):
        warnings.append(f"The experiment runs only once, and {problem}")
    same = []
    for run in registered(root):
        if not (old := _readable(run)):
            continue
        if old.sha256 == given.digest() and run.request.source == found:
            raise BadInput(f"That is already registered as {old.id}, and an experiment runs once.")
        if path and old.file == texts.name_of(path) and old.sha256 != given.digest():
            raise BadInput(_altered(old))
        if old.registration.hypothesis == given.hypothesis:
            same.append(old.id)
    taken = _runs(root)  # a reading keeps its number taken, even if the registration was deleted
    name = f"E{_numbers(taken[-1].id)[0] + 1 if taken else 1}"
    request = Request(
        created_at=now(),
        project=texts.name_of(project_root(Path.cwd())),
        repo=texts.name_of(folder.name) or "local",
        target=name,
        workflow_mode="experiment",
        brief=Brief(objective=given.hypothesis, immutable_goal=given.expected_result),
        roster_key_variables=_roster_key_variables(),
        seats=[],
        seed=given.digest()[:16],
        source=found,
        experiment=Registered(
            id=name, file=path and texts.name_of(path), sha256=given.digest(), registration=given, timeout_s=timeout_s
        ),
        notice=f"The same hypothesis was registered before, as {', '.join(same)}." if same else None,
        warnings=warnings,
    )
    return masking.masked(request)


def _roster_key_variables() -> list[str]:
    """The command may print them. It calls no seat, so a roster that cannot be read does not stop it."""
    with suppress(BadInput):
        return Seating.load().roster.key_variables
    return []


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


def find(name: str, root: Path) -> RunDir:
    if run := next((run for run in registered(root) if run.id == name.strip().upper().partition("-")[0]), None):
        return run
    raise BadInput(f"There is no experiment {name!r}. `experiment list` shows them.")


def readings(run: RunDir) -> list[RunDir]:
    return [each for each in _runs(run.path.parent) if each.id.startswith(f"{run.id}-")]


def latest(run: RunDir) -> RunDir:
    return [run, *(each for each in readings(run) if each.was_executed())][-1]


def require_unaltered(run: RunDir) -> None:
    """Neither the stored registration nor the file that it was read from may say anything else."""
    old = of(run)
    if old.registration.digest() != old.sha256:
        raise BadInput(f"The stored registration of {old.id} has been altered. Restore it, or register a new one.")
    if old.file and Path(old.file).is_file() and registration.read(old.file).digest() != old.sha256:
        raise BadInput(_altered(old))


def require_unrun(run: RunDir) -> None:
    if run.has_begun(TRIAL):
        state = ruling.record(latest(run))
        how = f"It is {state.ruling}: {state.why}." if state.ruling else f"See `experiment show {run.id}`."
        raise BadInput(f"{run.id} has already been run, and an experiment runs once. {how}")


class NewReading(NamedTuple):
    """A child run that is still to be made."""

    name: str
    request: Request
    parent: RunDir
    kept: list[str]  # the nodes of the seats whose readings stand


def interpretation(run: RunDir, run_options: RunOptions) -> RunDir | NewReading:
    """The run that interprets it. A reading that counted stands, so a ruling cannot be shopped for."""
    if ruling.measured(run)[1].problem:
        return run
    earlier = readings(run)
    last = next((each for each in reversed(earlier) if each.was_executed()), run)
    if last is not run and (not last.seal() or all(seat.counted for seat in called(last))):
        return last
    kept = {seat.node_id: seat.seat for seat in called(last) if seat.counted}
    seating = Seating.load(run_options.roster, run_options.scillm_base_url)
    if last is run or run_options.handlers or run_options.panel:
        (seats, notice, advice), origin = _readers(run, seating, run_options), seating.origin
    else:
        notice, advice, origin = None, [], last.request.roster
        seats = [seating.seat(s.name) if seating.has_edited(s, origin) else s for s in last.request.seats]
    if kept:
        others = (seat for seat in seats if seat.name not in kept.values())
        seats = [seat if seat.name in kept.values() else next(others, seat) for seat in last.request.seats]
    held = [f"{each.id} was an earlier reading, in which a seat did not count." for each in earlier if each.seal()]
    request = last.request.model_copy(
        update={
            "format_version": FORMAT_VERSION,
            "created_at": now(),
            "roster": origin,
            "seats": seats,
            "others": list(last.request.everyone.values()),
            "experiment": of(run).model_copy(update={"interpreting": True}),
            "settings": seating.roster.capped(run_options.settings),
            "parent": Parent(
                run_id=run.id,
                seal=run.seal(),
                changes=[*filter(None, [notice]), *held],
                step="interpreted",
                earlier=[run.id],
            ),
            "warnings": advice,
        }
    )
    request = compiler.seated(request, seating, [seat for seat in seats if seat not in last.request.seats], fixed=())
    return NewReading(f"{run.id}-{_numbers(earlier[-1].id)[1] + 1 if earlier else 1}", request, last, list(kept))


def _readers(run: RunDir, seating: Seating, run_options: RunOptions) -> tuple[list[Seat], str | None, list[str]]:
    """The seats that read what code cannot evaluate, any caveat on their panel, and any advice on a better one."""
    if all(map(ruling.comparison, of(run).registration.criteria.values())):
        return [], None, []
    if len(run_options.handlers) > 2:
        raise BadInput("An experiment is read by one seat or two. Give fewer with --handler.")
    panel, about, advice = compiler.choose_panel(seating, run_options, run.request.brief)
    return compiler.ends_of(panel), about.notice, advice
