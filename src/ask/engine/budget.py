"""Caps on money, calls and tokens. A call counts at its worst case until its real usage is known."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ask.handlers import prices
from ask.records.call import Billing, Usage
from ask.records.receipt import Attempt
from ask.records.request import Settings
from ask.records.seat import Seat

ASSUMED_MAX_TOKENS = 16_000  # for a seat that cannot be sent a cap on its output


class OverBudget(Exception):
    """Its message names the cap."""


@dataclass(frozen=True, eq=False)
class Charge:
    """One call."""

    seat: Seat
    usd: float | None  # None: metered, at a price that is not known
    tokens: int

    @classmethod
    def at_worst(cls, seat: Seat, billing: Billing, prompt_bytes: int) -> "Charge":
        # No tokenizer makes more tokens than bytes, so this bounds the prompt in any language.
        usage = Usage(input_tokens=prompt_bytes, output_tokens=seat.max_tokens or ASSUMED_MAX_TOKENS)
        cost = prices.cost(seat, usage)
        usd = cost.usd if cost else None if billing == "metered" else 0.0
        return cls(seat, usd, prompt_bytes + (usage.output_tokens or 0))

    def settled(self, attempt: Attempt) -> "Charge":
        if attempt.unbilled:
            return replace(self, usd=0.0, tokens=0)
        usage = attempt.usage or Usage()
        tokens = usage.input_tokens + usage.output_tokens if usage.input_tokens and usage.output_tokens else self.tokens
        return replace(self, usd=self.usd if attempt.cost_usd is None else attempt.cost_usd, tokens=tokens)


def _names(seat: Seat) -> tuple[str, ...]:
    """A cap on a seat also holds when that seat is given `access`, under a name such as repo:claude."""
    return seat.name, seat.name.removeprefix(f"{seat.access}:"), seat.provider


class Budget:
    def __init__(self, settings: Settings, spent: Iterable[Charge], planned: Mapping[str, list[Charge]]) -> None:
        """`planned` has, for each node still to be called, what its first call may be. Room is kept for those."""
        self._settings = settings
        self._spent = list(spent)
        self._planned = dict(planned)
        self._in_flight: set[Charge] = set()
        self._changed = asyncio.Event()

    @property
    def spent_usd(self) -> float:
        return sum(charge.usd or 0 for charge in self._spent)

    def excess(self, *more: Charge) -> str | None:
        """The cap that would be passed, if any, were every call to reach its worst case."""
        caps = self._settings
        calls = [[charge] for charge in (*self._spent, *self._in_flight, *more)]
        calls += [choices for choices in self._planned.values() if choices]
        if caps.max_calls is not None and len(calls) > caps.max_calls:
            return f"that makes {len(calls)} calls, and --max-calls is {caps.max_calls}"
        usd = sum(max(charge.usd or 0 for charge in choices) for choices in calls)
        if caps.max_spend is not None and usd > caps.max_spend:
            return f"that may cost ${usd:,.4f} in all, and --max-spend is {caps.max_spend:g}"
        for name, cap in caps.token_caps.items():
            mine = ([c.tokens for c in choices if name in _names(c.seat)] for choices in calls)
            if (tokens := sum(max(each, default=0) for each in mine)) > cap:
                return f"{name} may use {tokens:,} tokens, and its cap in the roster's token_caps is {cap:,}"
        return None

    async def admit(self, node: str, charge: Charge) -> None:
        """Count a call as in flight, once there is room for it. Raises OverBudget if there never will be."""
        self.release(node)
        while excess := self.excess(charge):
            if not self._in_flight:
                raise OverBudget(excess)
            self._changed.clear()
            await self._changed.wait()  # a call in flight may cost less than its worst case
        self._in_flight.add(charge)

    def settle(self, charge: Charge, attempt: Attempt) -> None:
        self._in_flight.remove(charge)
        self._spent.append(charge.settled(attempt))
        self._changed.set()

    def reserve(self, planned: Mapping[str, list[Charge]]) -> str | None:
        """Keep room for more nodes, or give the cap that they would pass."""
        before, self._planned = self._planned, self._planned | dict(planned)
        if excess := self.excess():
            self._planned = before
        return excess

    def release(self, node: str) -> None:
        """Stop keeping room for a node's first call."""
        self._planned.pop(node, None)
        self._changed.set()
