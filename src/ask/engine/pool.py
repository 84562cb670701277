"""What the runs of one process share: one run alone, or all those of a batch."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from ask.engine.budget import Budget
from ask.engine.plan import Plan
from ask.handlers.base import Progress
from ask.handlers.keys import Keyring
from ask.handlers.registry import Handlers
from ask.records.call import Failure
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.rundir import RunDir


@dataclass
class Pool:
    handlers: Handlers
    budget: Budget
    keys: Keyring = field(default_factory=Keyring)
    closed_accounts: dict[str, Failure] = field(default_factory=dict)
    retired_models: set[str] = field(default_factory=set)  # each with where and how it was asked for
    _prepared: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    def plan(self, run: RunDir, settings: Settings) -> Plan:
        """The seats that earlier runs found unusable are not ready in it."""
        plan = Plan(run, settings, self.handlers, self.budget)
        for seat in run.dag.seats.values():
            if closed := self.closed(seat, plan):
                plan.block(seat, closed.detail)
        return plan

    def closed(self, seat: Seat, plan: Plan) -> Failure | None:
        if failure := self.closed_accounts.get(plan.routes[seat.name].account or seat.name):
            return Failure(failure.outcome, f"not called, since its account had just failed: {failure.detail}")
        return None

    def prepared(self, seat: Seat, beside: Sequence[Seat], progress: Progress) -> asyncio.Task[None]:
        """The seat's set-up. It is done once, together with that of the seats `beside` it that have its handler."""
        if seat.name not in self._prepared:
            handler = self.handlers.of(seat)
            seats = [each for each in beside if self.handlers.of(each) is handler and each.name not in self._prepared]
            task = asyncio.create_task(handler.prepare(seats, progress))
            self._prepared |= {each.name: task for each in (seat, *seats)}
        return self._prepared[seat.name]

    async def close(self) -> None:
        for task in self._prepared.values():
            task.cancel()
        await asyncio.gather(*self._prepared.values(), return_exceptions=True)
        await self.handlers.close()
