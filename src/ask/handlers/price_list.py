"""A model's rates in the genai-prices list. Loading that is slow, so what was looked up is kept in the user's cache."""

from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from importlib.metadata import version

from pydantic import Field

from ask.handlers import user_cache
from ask.records.base import Record


class Tier(Record):
    """The dollars for each token of a call that reads at least `start` tokens."""

    start: int
    per_call: Decimal
    input: Decimal
    output: Decimal
    cache_discount: Decimal
    cache_surcharge: Decimal


class Rates(Record):
    model_id: str
    context_window: int | None
    tiers: list[Tier] = Field(min_length=1)

    def usd(self, read: int, written: int, cached: int, stored: int) -> Decimal:
        tier = next(tier for tier in reversed(self.tiers) if read >= tier.start)
        caching = stored * tier.cache_surcharge - cached * tier.cache_discount
        return tier.per_call + read * tier.input + written * tier.output + caching


class _Cache(Record):
    """It holds for one version of the list and one day in UTC, since a price can start on a date."""

    stamp: str
    models: dict[str, Rates | None] = {}


@cache
def source() -> str:
    return f"genai-prices {version('genai-prices')}"


@lru_cache(maxsize=256)
def rates(provider: str, model: str, minute: datetime) -> Rates | None:
    """The rates in that minute of UTC, or None for a model that is not listed."""
    path, name = user_cache.locate("prices.json"), f"{provider} {model}"
    kept, stamp = user_cache.load(path, _Cache), f"{source()} on {minute.date()}"
    if not kept or kept.stamp != stamp:
        kept = _Cache(stamp=stamp)
    if name in kept.models:
        return kept.models[name]
    found, holds_all_day = _look_up(provider, model, minute)
    if holds_all_day:
        kept.models[name] = found
        user_cache.save(path, kept)
    return found


def _look_up(provider: str, model: str, minute: datetime) -> tuple[Rates | None, bool]:
    """The rates, and whether they hold all day. They come from the library's own prices for a few sample calls."""
    from genai_prices import Usage, calc_price, types

    def priced(read: int, written: int = 0, cached: int = 0, stored: int = 0) -> types.PriceCalculation:
        usage = Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached, cache_write_tokens=stored)
        return calc_price(usage, model, provider_id=provider, genai_request_timestamp=minute)

    def tier(start: int) -> Tier:
        read = start + 1
        base = priced(read).total_price
        each = priced(read + 1).total_price - base
        return Tier(
            start=start,
            per_call=base - read * each,
            input=each,
            output=priced(read, written=1).total_price - base,
            cache_discount=base - priced(read, cached=1).total_price,
            cache_surcharge=priced(read, stored=1).total_price - base,
        )

    try:
        listed = priced(1)
    except LookupError:
        return None, True
    tiered = [price for price in vars(listed.model_price).values() if isinstance(price, types.TieredPrices)]
    starts = {0, *(each.start + 1 for price in tiered for each in price.tiers)}
    conditions = [each.constraint for each in listed.model.prices] if isinstance(listed.model.prices, list) else []
    holds_all_day = all(isinstance(each, types.StartDateConstraint | None) for each in conditions)
    tiers = [tier(start) for start in sorted(starts)]
    found = Rates(model_id=listed.model.id, context_window=listed.model.context_window, tiers=tiers)
    return found, holds_all_day and listed.auto_update_timestamp is None
