"""What the nodes of one execution share: the pool, the deadline and the inbox."""

import asyncio
import math
from typing import Any

from ask.clock import Alarm, awake_time
from ask.engine.early_end import EarlyEnd, EarlyEnds
from ask.engine.plan import Plan
from ask.engine.pool import Pool
from ask.engine.watcher import Watcher
from ask.records.call import Failure
from ask.records.result import Cap
from ask.records.seat import Seat

POLL_S = 0.1
_TOO_LATE = "the run's deadline had run out; raise --execution-timeout-seconds"


class Stopped(Exception):
    """A `stop` arrived in the inbox."""


class Execution:
    def __init__(self, plan: Plan, watcher: Watcher, pool: Pool) -> None:
        self.plan, self.run, self.watcher, self.pool = plan, plan.run, watcher, pool
        self.keys, self.budget = pool.keys, pool.budget
        self._seats_due = {seat.name: seat for node in plan.pending for seat in plan.ready(node)}
        self.lost_keys = False
        self.stopped_by_cap: Cap | None = None
        for seat in self._seats_due.values():
            try:
                self.keys.read(seat)
            except Failure as failure:
                plan.block(seat, failure.detail)
                self.lost_keys = True
        self.journal = self.run.journal()
        self.early_ends = EarlyEnds(self.run, plan.settings.grace)
        self.finishing = self.early_ends.finishing
        self._began = next(entry.at for entry in reversed(self.journal) if entry.event == "start")
        self.budget.reserve(plan.first_calls(plan.due()))
        seconds = plan.settings.execution_timeout_seconds or math.inf
        self._deadline = awake_time() + seconds
        self._expired: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._alarm = Alarm(seconds, lambda: self._expired.set_result(None))

    def read_inbox(self) -> None:
        """A `finish` holds for every later execution, and a `stop` only for the one that it was sent to."""
        for message in self.run.inbox():
            if message.order == "finish":
                self.early_ends.finish()
            elif message.order == "stop" and message.at >= self._began:
                raise Stopped

    async def listen(self) -> None:
        while True:
            await asyncio.sleep(POLL_S)
            self.read_inbox()

    async def wait_until_ready(self, seat: Seat, early_end: asyncio.Future[EarlyEnd]) -> None:
        """Wait until this seat can be called. Raises Failure if it cannot, or once `early_end` is done."""
        if early_end.done():
            raise self.unsent(early_end)
        if problem := self.plan.routes[seat.name].problem:
            raise Failure("blocked", problem)
        ready = [each for each in self._seats_due.values() if not self.plan.routes[each.name].problem]
        prepared = self.pool.prepared(seat, ready, self.watcher.preparing)
        endings: list[asyncio.Future[Any]] = [prepared, early_end, self._expired]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        if early_end.done() or self.time_left() <= 0 or not prepared.done():
            raise self.unsent(early_end)
        if error := prepared.exception():
            known = isinstance(error, Failure)  # without its traceback, which would grow with each run of a batch
            raise error.with_traceback(None) if known else Failure("blocked", f"its set-up failed ({error!r})")

    def unsent(self, early_end: asyncio.Future[EarlyEnd]) -> Failure:
        """Why a call ran out of time before it was sent."""
        return early_end.result().unsent if early_end.done() else Failure("not_run", _TOO_LATE)

    def time_left(self) -> float:
        return self._deadline - awake_time()

    def close(self) -> None:
        self._alarm.cancel()
        self.early_ends.close()
        for node in self.plan.pending:
            self.budget.release(self.plan.key(node.id))
