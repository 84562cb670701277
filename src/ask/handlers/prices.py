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


def cost(seat: Seat, usage: Usage | None, served_model: str | None = None) -> Cost | None:
    if usage is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    return cost_of_tokens(seat, usage.input_tokens, usage.output_tokens, usage.cached_tokens or 0, served_model)


def cost_of_tokens(
    seat: Seat, read: int, written: int, cached: int = 0, served_model: str | None = None
) -> Cost | None:
    if seat.price:
        return Cost((read * seat.price.input + written * seat.price.output) / 1e6, "the roster")
    for model in filter(None, (served_model, seat.model)):
        rates = _rates(seat, model)
        # A model that is listed without prices comes out as zero, which is not the same as free.
        if rates and ((usd := rates.usd(read, written, min(cached, read))) or model.endswith(":free")):
            return Cost(float(usd), f"{price_list.source()} for {rates.model_id}")
    return None


def context_window(seat: Seat) -> int | None:
    rates = _rates(seat, seat.model) if seat.model else None
    return rates.context_window if rates else None


def _rates(seat: Seat, model: str) -> price_list.Rates | None:
    if seat.provider not in PROVIDERS or (listed_as := PROVIDERS[seat.provider].prices) is None:
        return None
    minute = now().replace(second=0, microsecond=0)  # some prices change with the time of day
    return price_list.rates(listed_as, model, minute)
