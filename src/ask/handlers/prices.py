"""What a call costs. A price that is not known is None, never zero."""

from dataclasses import dataclass

from ask.handlers import model_lists, price_list
from ask.handlers.providers import PROVIDERS, provider_of
from ask.records.base import now
from ask.records.call import Usage
from ask.records.seat import Price, Seat

_CACHE_SURCHARGE = 0.25  # on a token that is written to the cache, for a price that has only two figures


@dataclass(frozen=True)
class Cost:
    usd: float
    source: str


def cost(seat: Seat, usage: Usage | None, served_model: str | None = None) -> Cost | None:
    if usage is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    cached, stored = usage.cached_tokens or 0, usage.cache_write_tokens or 0
    return cost_of_tokens(seat, usage.input_tokens, usage.output_tokens, cached, stored, served_model)


def cost_uncached(seat: Seat, read: int, written: int) -> Cost | None:
    """Of a call that is yet to be made. Some providers will put all of its prompt in their cache, and charge for it."""
    is_stored = seat.provider in PROVIDERS and provider_of(seat).writes_cache
    return cost_of_tokens(seat, read, written, stored=read if is_stored else 0)


def cost_of_tokens(
    seat: Seat, read: int, written: int, cached: int = 0, stored: int = 0, served_model: str | None = None
) -> Cost | None:
    cached, stored = min(cached, read), min(stored, max(read - cached, 0))
    if seat.price:
        input_usd = (read + stored * _CACHE_SURCHARGE) * seat.price.input
        return Cost((input_usd + written * seat.price.output) / 1e6, "the roster")
    for model in filter(None, (served_model, seat.model)):
        rates, source = _rates(seat, model)
        # A model that is listed without prices comes out as zero, which is not the same as free.
        if rates and ((usd := rates.usd(read, written, cached, stored)) or model.endswith(":free")):
            return Cost(float(usd), f"{source} for {rates.model_id}")
    return None


def is_known(seat: Seat) -> bool:
    return cost_of_tokens(seat, 1, 1) is not None


def per_million(seat: Seat) -> Price | None:
    """Its price for a short prompt."""
    if seat.price or not (seat.model and is_known(seat)):
        return seat.price
    rates, _ = _rates(seat, seat.model)
    assert rates
    return Price(input=float(rates.tiers[0].input * 10**6), output=float(rates.tiers[0].output * 10**6))


def context_window(seat: Seat) -> int | None:
    rates = _rates(seat, seat.model)[0] if seat.model else None
    return model_lists.listed(seat).context_window or (rates.context_window if rates else None)


def _rates(seat: Seat, model: str) -> tuple[price_list.Rates | None, str]:
    """From the provider's own list if that has them, or else from genai-prices; and which it was."""
    if (own := model_lists.kept(seat)) and (listed := own.models.get(model)) and listed.rates:
        return listed.rates, f"the provider's list of {own.read_on}"
    if seat.provider not in PROVIDERS or (row := provider_of(seat)).prices is None:
        return None, ""
    minute = now().replace(second=0, microsecond=0)  # some prices change with the time of day
    return price_list.rates(row.prices, model.removeprefix(row.publisher), minute), price_list.source()
