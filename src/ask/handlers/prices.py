"""What a call costs. A price that is not known is None, never zero."""

from dataclasses import dataclass

from ask.handlers import price_list
from ask.handlers.providers import PROVIDERS
from ask.records.base import now
from ask.records.call import Usage
from ask.records.seat import Seat


@dataclass(frozen=True)
class Cost:
    usd: float
    source: str


def has_listed_prices(seat: Seat) -> bool:
    return seat.price is None and seat.provider in PROVIDERS and PROVIDERS[seat.provider].prices is not None


def cost(seat: Seat, usage: Usage | None, served_model: str | None = None) -> Cost | None:
    if usage is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    if seat.price:
        return Cost(
            (usage.input_tokens * seat.price.input + usage.output_tokens * seat.price.output) / 1e6, "the roster"
        )
    if not has_listed_prices(seat):
        return None
    tokens = usage.input_tokens, usage.output_tokens, min(usage.cached_tokens or 0, usage.input_tokens)
    minute = now().replace(second=0, microsecond=0)  # some prices change with the time of day
    for model in filter(None, (served_model, seat.model)):
        rates = price_list.rates(PROVIDERS[seat.provider].prices, model, minute)
        # A model that is listed without prices comes out as zero, which is not the same as free.
        if rates and ((usd := rates.usd(*tokens)) or model.endswith(":free")):
            return Cost(float(usd), f"{price_list.source()} for {rates.model_id}")
    return None
