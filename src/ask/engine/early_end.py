"""Tells a call node to ask no more: when the run is told to finish, or when its round's grace has passed."""

import asyncio
from typing import NamedTuple

from ask.clock import Alarm
from ask.records.call import Failure
from ask.records.receipt import CallReceipt, Receipt
from ask.rundir import RunDir

TOLD_TO_FINISH = "the run was told to finish"


class EarlyEnd(NamedTuple):
    """What becomes of a call that is in flight, and of one that has not been sent."""

    sent: Failure
    unsent: Failure


class EarlyEnds:
    """A future for each round, which is done once that round must end early."""

    def __init__(self, run: RunDir, grace: float | None) -> None:
        self._run, self._grace, self._loop = run, grace, asyncio.get_running_loop()
        self.finishing: asyncio.Future[EarlyEnd] = self._loop.create_future()
        self._rounds = {name: each for each in run.dag.rounds for name in each.seats}
        self._late: dict[str, asyncio.Future[EarlyEnd]] = {
            each.packet: self._loop.create_future() for each in run.dag.rounds
        }
        self._timers: dict[str, Alarm] = {}

    def of(self, node: str) -> asyncio.Future[EarlyEnd]:
        return self._late[self._rounds[node].packet] if node in self._rounds else self.finishing

    def finish(self) -> None:
        sent = Failure("timed_out", f"{TOLD_TO_FINISH} before this reply was in")
        for future in (self.finishing, *self._late.values()):
            _end(future, EarlyEnd(sent, Failure("not_run", f"{TOLD_TO_FINISH} first")))

    def note(self, receipt: Receipt) -> None:
        """Only a new answer starts a grace, so that a resumed run does not pay for calls just to end them early."""
        round_ = self._rounds.get(receipt.node_id)
        if self._grace is None or not round_ or round_.packet in self._timers or not _counted(receipt):
            return
        if sum(_counted(self._run.call_receipt(name)) for name in round_.seats) >= self._run.dag.quorum:
            late = Failure(
                "timed_out", f"no reply within --grace {self._grace:g} s of quorum; `run --retry` asks again"
            )
            future = self._late[round_.packet]
            self._timers[round_.packet] = Alarm(self._grace, lambda: _end(future, EarlyEnd(late, late)))

    def close(self) -> None:
        for timer in self._timers.values():
            timer.cancel()


def _counted(receipt: Receipt | None) -> bool:
    return isinstance(receipt, CallReceipt) and receipt.counted


def _end(future: asyncio.Future[EarlyEnd], ending: EarlyEnd) -> None:
    if not future.done():
        future.set_result(ending)
