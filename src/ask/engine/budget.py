"""Caps on money, calls, tokens and calls at once. A call counts at its worst case until its real usage is known."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ask.handlers import prices
from ask.records.call import Billing, Bound, Usage, plausible_cost
from ask.records.receipt import Attempt
from ask.records.request import Settings
from ask.records.result import Cap
from ask.records.seat import Seat


@dataclass(frozen=True)
class Excess:
    """A cap that would be passed. As text, it says by how much."""

    cap: Cap
    words: str

    def __str__(self) -> str:
        return self.words


class OverBudget(Exception):
    def __init__(self, excess: Excess) -> None:
        super().__init__(excess.words)
        self.cap = excess.cap


@dataclass(frozen=True, eq=False)
class Charge:
    """One call."""

    seat: Seat
    usd: float | None  # None: metered, at a price or in an amount that is not known
    tokens: int
    known: bool = False  # or `usd` is its worst case
    is_assumed: bool = False  # nothing holds the call to that worst case

    @classmethod
    def at_worst(cls, seat: Seat, billing: Billing, bound: Bound, prompt_bytes: int) -> "Charge":
        read, written = bound.input_tokens(prompt_bytes), bound.output_tokens
        cost = prices.cost_uncached(seat, read, written)
        usd = cost.usd if cost else None if billing == "metered" else 0.0
        return cls(seat, None if usd and bound.doubt else usd, read + written, is_assumed=bool(bound.assumption))

    def settled(self, attempt: Attempt) -> "Charge":
        if attempt.unbilled:
            return replace(self, usd=0.0, tokens=0, known=True)
        usage = attempt.usage or Usage()
        tokens = usage.input_tokens + usage.output_tokens if usage.input_tokens and usage.output_tokens else self.tokens
        usd = plausible_cost(attempt.cost_usd)
        return replace(self, usd=self.usd if usd is None else usd, tokens=tokens, known=usd is not None)


def _names(seat: Seat) -> tuple[str, ...]:
    """A cap on a seat also holds when that seat is given `access`, under a name such as repo:claude."""
    return seat.name, seat.name.removeprefix(f"{seat.access}:"), seat.provider


def has_token_cap(seat: Seat, settings: Settings) -> bool:
    return any(name in settings.token_caps for name in _names(seat))


class Budget:
    """It keeps totals, not calls, so any number of runs can share one."""

    def __init__(self, settings: Settings, spent: Iterable[Charge], at_once: Mapping[str, int] = {}) -> None:
        """`at_once` has the most calls that a provider may have in flight."""
        self._settings, self._at_once = settings, at_once
        self.calls, self.spent_usd = 0, 0.0
        self.assumed_usd = 0.0  # the part of that which is the worst case of calls whose usage is unknown
        self.unpriced: set[str] = set()  # seats whose calls `spent_usd` lacks
        self.served: Counter[str] = Counter()  # for each provider, the calls that it took and that have ended
        self._tokens: Counter[str] = Counter()
        self._planned: dict[str, list[Charge]] = {}
        self._in_flight: set[Charge] = set()
        self._changed = asyncio.Event()
        for charge in spent:
            self._count(charge)

    def excess(self, more: Iterable[Sequence[Charge]] = ()) -> Excess | None:
        """The cap that would be passed, if any, were every call to reach its worst case.

        Each of `more` is one further call, as the charges that it may turn out to be.
        """
        caps = self._settings
        calls = [choices for choices in (*([c] for c in self._in_flight), *self._planned.values(), *more) if choices]
        if caps.max_calls is not None and (count := self.calls + len(calls)) > caps.max_calls:
            return Excess("max_calls", f"that makes {count} calls, and --max-calls is {caps.max_calls}")
        usd = self.spent_usd + sum(max(charge.usd or 0 for charge in choices) for choices in calls)
        if caps.max_spend is not None and usd > caps.max_spend:
            return Excess("max_spend", f"that may cost ${usd:,.4f} in all, and --max-spend is {caps.max_spend:g}")
        for name, cap in caps.token_caps.items():
            mine = ([c.tokens for c in choices if name in _names(c.seat)] for choices in calls)
            if (tokens := self._tokens[name] + sum(max(each, default=0) for each in mine)) > cap:
                words = f"{name} may use {tokens:,} tokens, and its cap in the roster's token_caps is {cap:,}"
                return Excess("token_caps", words)
        return None

    async def admit(self, node: str, charge: Charge) -> None:
        """Count a call as in flight, once there is room for it. Raises OverBudget if there never will be."""
        while self._is_busy(charge.seat.provider):  # the node keeps its room while it waits for its turn
            await self._change()
        self.release(node)
        while (excess := self.excess([[charge]])) or self._is_busy(charge.seat.provider):
            if excess and not self._in_flight:
                raise OverBudget(excess)
            await self._change()  # a call in flight may cost less than its worst case
        self._in_flight.add(charge)

    async def outlast(self, provider: str, served: int) -> None:
        """Wait until the provider has served more calls than that, or has none of ours in flight."""
        while self.served[provider] == served and self._in_flight_at(provider):
            await self._change()

    def settle(self, charge: Charge, attempt: Attempt) -> None:
        if not attempt.unbilled:
            self.served[charge.seat.provider] += 1
        self.withdraw(charge)
        self._count(charge.settled(attempt))

    def withdraw(self, charge: Charge) -> None:
        self._in_flight.remove(charge)
        self._changed.set()

    def reserve(self, planned: Mapping[str, list[Charge]]) -> Excess | None:
        """Keep room for what each of these nodes' first call may be, or give the cap that they would pass."""
        if not (excess := self.would_pass(planned)):
            self._planned |= planned
        return excess

    def would_pass(self, planned: Mapping[str, list[Charge]]) -> Excess | None:
        return self.excess(choices for node, choices in planned.items() if node not in self._planned)

    def release(self, node: str) -> None:
        """Stop keeping room for a node's first call."""
        self._planned.pop(node, None)
        self._changed.set()

    def _count(self, charge: Charge) -> None:
        self.calls += 1
        self.spent_usd += charge.usd or 0
        self.assumed_usd += 0 if charge.known else charge.usd or 0
        self._tokens.update(dict.fromkeys(_names(charge.seat), charge.tokens))
        if charge.usd is None:
            self.unpriced.add(charge.seat.name)

    def _is_busy(self, provider: str) -> bool:
        limit = self._at_once.get(provider)
        return limit is not None and self._in_flight_at(provider) >= limit

    def _in_flight_at(self, provider: str) -> int:
        return sum(charge.seat.provider == provider for charge in self._in_flight)

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
