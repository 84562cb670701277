"""The roster's `max_spend_per_day`, which caps all that agents spend through MCP in 24 hours.

Each execution is granted a part of the cap, which becomes its `--max-spend`, so the engine's own budget enforces it.
The grants are kept in one ledger outside the runs, which every project and server shares and which outlives a run.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import takewhile
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from pydantic import AwareDatetime, ValidationError

from ask import files, system
from ask.api import executor, previews
from ask.engine import plan
from ask.records.base import Record, now
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.rundir import Damaged, RunDir

_DAY = timedelta(hours=24)
_HEADROOM = 2  # times a run's worst case, since that leaves out the retries after an error


class OverDailyCap(BadInput):
    """What is left of the cap does not cover the run."""


class Grant(Record):
    """One execution of a run by an agent."""

    id: str
    run: str  # its folder
    at: AwareDatetime  # when it was last seen to be running, and once it has ended, when it ended
    usd: float  # what it may spend, and once it has ended, what it spent
    ended: bool = False
    journal_lines: int  # how far the run had come before
    calls: int
    max_spend: float | None  # as it was executed
    own_max_spend: float | None  # as it would have been without the daily cap


class _Ledger(Record):
    grants: list[Grant] = []


@dataclass(frozen=True)
class Spending:
    spent: float
    held: float  # for runs that have not ended

    def left(self, cap: float) -> float:
        return max(cap - self.spent - self.held, 0)

    def describe(self, cap: float) -> str:
        held = f", ${self.held:,.2f} is held for runs that have not ended" if self.held else ""
        return f"${self.spent:,.2f} was spent in the last 24 hours{held}, and ${self.left(cap):,.2f} is left"


def spending() -> Spending:
    """This also notes what has ended, after which a run can be deleted without counting at its whole grant."""
    with _ledger() as grants:
        return _total(grants)


def own_max_spend(run: RunDir) -> float | None:
    """The cap that the run was last executed with, unless that was only a day's grant."""
    had = run.settings().max_spend
    with _ledger() as grants:
        last = next((grant for grant in reversed(grants) if grant.run == str(run.path)), None)
    return last.own_max_spend if last and last.max_spend == had else had


def limited(run: RunDir, settings: Settings, cap: float | None) -> Settings:
    """The settings that the run would be given now. Raises OverDailyCap if too little is left."""
    return settings.model_copy(update={"max_spend": _grant(run, settings, cap, spending()).max_spend})


def execute(run: RunDir, settings: Settings, cap: float | None, warn: Callable[[str], None]) -> None:
    """Execute the run in a process of its own, within what is left. With no cap, its spending is only recorded."""
    with _ledger() as grants:
        grants.append(grant := _grant(run, settings, cap, _total(grants)))
    try:
        executor.detach(run, settings.model_copy(update={"max_spend": grant.max_spend}), warn)
    except BadInput:  # it did not start
        with _ledger() as grants:
            grants[:] = [each for each in grants if each.id != grant.id]
        raise


def _grant(run: RunDir, settings: Settings, cap: float | None, so_far: Spending) -> Grant:
    def refusal(max_spend: float) -> str | None:
        return previews.plan_of(run, settings.model_copy(update={"max_spend": max_spend})).refusal()

    charges, own = list(plan.spent(run)), settings.max_spend
    spent, ceiling = sum(charge.usd or 0 for charge in charges), sys.float_info.max if own is None else own
    # It takes no more than it could use, which leaves the rest for runs beside it.
    usd = _HEADROOM * sum(charge.usd or 0 for charge in previews.plan_of(run, settings).worst_case())
    max_spend = min(spent + usd, ceiling)
    if cap is not None:
        max_spend = min(spent + so_far.left(cap), max_spend)
        if refusal(max_spend) and not refusal(ceiling):
            raise OverDailyCap(
                f"Agents may spend ${cap:g} a day: {so_far.describe(cap)}, which does not cover this run. "
                "Only the person can raise `max_spend_per_day` in the roster, or execute the run themselves."
            )
    return Grant(
        id=uuid4().hex,
        run=str(run.path),
        at=now(),
        usd=max(max_spend - spent, 0),
        journal_lines=len(run.journal()),
        calls=len(charges),
        max_spend=own if cap is None else max_spend,
        own_max_spend=own,
    )


def _total(grants: list[Grant]) -> Spending:
    recent = [grant for grant in grants if now() - grant.at < _DAY]
    return Spending(
        spent=sum(grant.usd for grant in recent if grant.ended),
        held=sum(grant.usd for grant in recent if not grant.ended),
    )


def _updated(grant: Grant) -> Grant:
    """With what it really spent, if it has ended. Where that cannot be read, it counts at all that it was granted."""
    if grant.ended:
        return grant
    run = RunDir(Path(grant.run))
    if not run.looks_like_a_run():
        return grant.model_copy(update={"ended": True})
    with suppress(Damaged):
        running, journal = run.is_running(), run.journal()[grant.journal_lines :]
        if not journal:  # its process is only now starting
            return grant
        # A later execution is the person's, or has a grant of its own.
        rest = takewhile(lambda entry: entry.event != "start", journal[1:])
        own = [journal[0], *(rest if journal[0].event == "start" else ())]
        if running and own == journal and own[-1].event != "end":
            return grant.model_copy(update={"at": now()})
        charges = list(plan.spent(run))[grant.calls :][: sum(entry.event == "dispatch" for entry in own)]
        usd = sum(charge.usd or 0 for charge in charges)
        return grant.model_copy(update={"ended": True, "at": own[-1].at, "usd": usd})
    return grant


@contextmanager
def _ledger() -> Iterator[list[Grant]]:
    """The grants, brought up to date. No one else reads them until the block ends and its changes are saved."""
    path = system.user_folder("data") / "agent-spending.json"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock"), mode=files.PRIVATE, poll_interval=0.005):
        try:
            saved = _Ledger.model_validate_json(path.read_bytes()).grants if path.exists() else []
        except ValidationError as error:
            raise BadInput(f"{path} is damaged, so what agents spent is unknown. The person can remove it.") from error
        # An old grant is kept as long as its run, which may yet be resumed under its own cap.
        grants = [each for each in map(_updated, saved) if now() - each.at < _DAY or Path(each.run).exists()]
        yield grants
        if grants != saved:
            with files.replacing(path, files.PRIVATE) as file:
                file.write(_Ledger(grants=grants).to_json().encode())
