"""What the nodes of one execution share: handlers, keys, the budget and the deadline."""

import asyncio
import math

from ask.engine.plan import Plan
from ask.engine.tasks import Watcher
from ask.handlers.base import Handler
from ask.handlers.keys import Keyring
from ask.records.call import Failure
from ask.records.seat import Seat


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

    async def clear(self, seat: Seat) -> None:
        """Wait until this seat can be called. Raises Failure if it cannot."""
        if problem := self.plan.routes[seat.name].problem:
            raise Failure("blocked", problem)
        handler = self.plan.handlers.of(seat)
        if handler not in self._prepared:
            ready = (each for each in self._wanted.values() if not self.plan.routes[each.name].problem)
            seats = [each for each in ready if self.plan.handlers.of(each) is handler]
            self._prepared[handler] = asyncio.create_task(handler.prepare(seats, self.watcher.preparing))
        await asyncio.wait([self._prepared[handler]], timeout=min(self.time_left(), 10**9))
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
