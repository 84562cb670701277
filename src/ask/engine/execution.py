"""What the nodes of one execution share: handlers, keys, the budget, the deadline and the inbox."""

import asyncio
import math

from ask.engine.plan import Plan
from ask.engine.tasks import Watcher
from ask.handlers.base import Handler
from ask.handlers.keys import Keyring
from ask.records.call import Failure
from ask.records.seat import Seat

POLL_S = 0.1
TOLD_TO_FINISH = "the run was told to finish"


class Stopped(Exception):
    """A `stop` arrived in the inbox."""


class Execution:
    def __init__(self, plan: Plan, watcher: Watcher, keys: Keyring) -> None:
        self.plan, self.run, self.watcher = plan, plan.run, watcher
        self.keys = keys
        self._wanted = {seat.name: seat for node in plan.pending for seat in plan.ready(node)}
        self.lost_keys = False
        for seat in self._wanted.values():
            try:
                self.keys.read(seat)
            except Failure as failure:
                plan.block(seat, failure.detail)
                self.lost_keys = True
        self.budget = plan.budget()
        self.journal = self.run.journal()
        self.deadline = asyncio.get_running_loop().time() + (plan.settings.execution_timeout_seconds or math.inf)
        self.closed_accounts: dict[str, Failure] = {}
        self._prepared: dict[Handler, asyncio.Task[None]] = {}
        self.finishing: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._began = next(entry.at for entry in reversed(self.journal) if entry.event == "start")

    def read_inbox(self) -> None:
        """A `finish` holds for every later execution, and a `stop` only for the one that it was sent to."""
        for message in self.run.inbox():
            if message.order == "finish" and not self.finishing.done():
                self.finishing.set_result(None)
            elif message.order == "stop" and message.at >= self._began:
                raise Stopped

    async def listen(self) -> None:
        while True:
            await asyncio.sleep(POLL_S)
            self.read_inbox()

    async def clear(self, seat: Seat, cut: asyncio.Future[None]) -> None:
        """Wait until this seat can be called. Raises Failure if it cannot, or once `cut` is done."""
        if cut.done():
            raise Failure("not_run", f"{TOLD_TO_FINISH} first")
        if problem := self.plan.routes[seat.name].problem:
            raise Failure("blocked", problem)
        handler = self.plan.handlers.of(seat)
        if handler not in self._prepared:
            ready = (each for each in self._wanted.values() if not self.plan.routes[each.name].problem)
            seats = [each for each in ready if self.plan.handlers.of(each) is handler]
            self._prepared[handler] = asyncio.create_task(handler.prepare(seats, self.watcher.preparing))
        either = [self._prepared[handler], cut]
        await asyncio.wait(either, timeout=min(self.time_left(), 10**9), return_when=asyncio.FIRST_COMPLETED)
        if cut.done():
            raise Failure("not_run", f"{TOLD_TO_FINISH} first")
        if self.time_left() <= 0 or not self._prepared[handler].done():
            raise Failure("not_run", "the run's deadline had passed; raise --execution-timeout-seconds")
        if error := self._prepared[handler].exception():
            raise error if isinstance(error, Failure) else Failure("blocked", f"its set-up failed ({error!r})")

    def time_left(self) -> float:
        return self.deadline - asyncio.get_running_loop().time()

    async def close(self) -> None:
        for task in self._prepared.values():
            task.cancel()
        await asyncio.gather(*self._prepared.values(), return_exceptions=True)
        await self.plan.handlers.close()
