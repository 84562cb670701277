"""What a call costs. A price that is not known is None, never zero."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from importlib import import_module
from types import ModuleType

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
    return _listed(PROVIDERS[seat.provider].prices, (served_model, seat.model), tokens, minute)


@lru_cache(maxsize=1024)  # a plan asks for each worst case many times
def _listed(
    provider: str, models: tuple[str | None, ...], tokens: tuple[int, int, int], minute: datetime
) -> Cost | None:
    with _put_off("httpx2"):  # it is there to download new prices, which is never done
        import genai_prices

    used = genai_prices.Usage(input_tokens=tokens[0], output_tokens=tokens[1], cache_read_tokens=tokens[2])
    for model in filter(None, models):
        try:
            found = genai_prices.calc_price(used, model, provider_id=provider, genai_request_timestamp=minute)
        except LookupError:
            continue
        # A model that is listed without prices comes out as zero, which is not the same as free.
        if found.total_price or model.endswith(":free"):
            return Cost(float(found.total_price), f"genai-prices {genai_prices.__version__} for {found.model.id}")
    return None


@contextmanager
def _put_off(name: str) -> Iterator[None]:
    """Whatever imports that module inside the block gets a stand-in, which loads it on first use."""

    def withdraw() -> None:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]

    def load(attribute: str) -> object:
        withdraw()
        return getattr(import_module(name), attribute)

    stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        withdraw()
