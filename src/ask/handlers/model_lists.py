"""What a provider's own list says of its models. `init` and `doctor` fetch it, and it is kept for the runs after."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from ask.handlers import user_cache
from ask.handlers.price_list import Rates, Tier
from ask.handlers.providers import EFFORTS, PROVIDERS, provider_of
from ask.records.base import Record, now, sha256
from ask.records.call import MOST_TOKENS, plausible, value_at
from ask.records.seat import Effort, Seat

_KEPT_DAYS = 90
_LONGEST_ID = 200
# In dollars. Outside these, a price is a placeholder or in another unit.
_LEAST_PRICE, _MOST_FOR_A_TOKEN, _MOST_FOR_A_CALL = Decimal("1e-10"), Decimal("0.01"), Decimal(100)

# Providers spell one fact in many ways. The first of these paths that has a value is used.
_WINDOW = ("max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens")
_HIGHEST_CAP = ("top_provider.max_completion_tokens", "max_completion_tokens", "max_output_length")
_INPUT = ("prompt", "input", "prompt_text_token_price")
_OUTPUT = ("completion", "output", "completion_text_token_price")
_CACHED = ("input_cache_read", "cached_prompt_text_token_price")
_STORED = ("input_cache_write",)
_ENDS = ("shutdown_date", "retires_at", "expiration_date", "deprecation")


class Listed(Record):
    context_window: int | None = None
    most_tokens: int | None = None
    efforts: tuple[Effort, ...] | None = None
    rates: Rates | None = None
    ends: date | None = None


_UNLISTED = Listed.model_construct()  # `Listed()` would build its validator on import


class ModelList(Record):
    read_on: date
    models: dict[str, Listed]


def read(seat: Seat, body: Any) -> ModelList:
    """From the reply to a request for the list. Raises LookupError or TypeError if it is no list of models."""
    unit, models = provider_of(seat).list_price_unit, {}
    for entry in body["data"] if isinstance(body, dict) else body:
        name = str(entry["id"]).removeprefix("models/")
        if entry.get("lifecycle") == "retired" or entry.get("active") is False:
            continue
        window = _count(entry, *_WINDOW)
        tiers = _tiers(entry, Decimal(unit)) if unit else []
        # In other lists than Anthropic's, `max_tokens` can be the context window.
        caps = (*_HIGHEST_CAP, "max_tokens") if "max_input_tokens" in entry else _HIGHEST_CAP
        listed = Listed(
            context_window=window,
            most_tokens=_count(entry, *caps),
            efforts=_efforts(entry),
            rates=Rates(model_id=name, context_window=window, tiers=tiers) if tiers else None,
            ends=_day(_first(entry, *_ENDS)),
        )
        aliases = entry.get("aliases")
        for each in (name, *(aliases if isinstance(aliases, list) else ())):
            if isinstance(each, str) and each.isprintable() and 0 < len(each) < _LONGEST_ID:
                models[each] = listed
    return ModelList(read_on=now().date(), models=models)


def find(models: ModelList, model: str | None) -> Listed | None:
    """Ollama lists a model with the tag that it may be named without, and OpenRouter lists none with a routing tag."""
    name = (model or "").removeprefix("models/")
    names = (name, f"{name}:latest", name.removesuffix(":nitro").removesuffix(":floor").removesuffix(":online"))
    return next((models.models[each] for each in names if each in models.models), None)


def keep(seat: Seat, models: ModelList) -> None:
    user_cache.save(_path(seat.provider, seat.base_url), models)
    _kept.cache_clear()


def kept(seat: Seat) -> ModelList | None:
    """The list that was last fetched from this seat's address."""
    if seat.provider not in PROVIDERS or seat.queue:
        return None
    return _kept(seat.provider, seat.base_url, now().replace(second=0, microsecond=0))


def listed(seat: Seat) -> Listed:
    """What is known of the seat's model from that list, which may be nothing."""
    models = kept(seat)
    found = find(models, seat.model) if models else None
    return found or _UNLISTED


@lru_cache(maxsize=64)  # with the minute, so that a server which stays up sees a newer list
def _kept(provider: str, base_url: str | None, minute: datetime) -> ModelList | None:
    models = user_cache.load(_path(provider, base_url), ModelList)
    return models if models and (minute.date() - models.read_on).days <= _KEPT_DAYS else None


def _path(provider: str, base_url: str | None) -> Path:
    return user_cache.locate(f"model-lists/{provider}-{sha256(base_url or '')[:12]}.json")


def _first(entry: Any, *paths: str) -> Any:
    return next((value for path in paths if (value := value_at(entry, path)) is not None), None)


def _count(entry: Any, *paths: str) -> int | None:
    return int(plausible(_first(entry, *paths), MOST_TOKENS) or 0) or None


def _day(value: Any) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(str(value)[:10])
    return None


def _efforts(entry: Any) -> tuple[Effort, ...] | None:
    if isinstance(named := _first(entry, "reasoning.supported_efforts", "reasoning_efforts"), list):
        optional = _first(entry, "reasoning.mandatory") is False
        return tuple(each for each in EFFORTS if each in named or (each == "none" and optional))
    if _first(entry, "capabilities.effort", "capabilities.thinking") is None:
        return None
    adaptive = _first(entry, "capabilities.thinking.types.adaptive.supported") is not False  # an effort is sent with it
    tiers = [each for each in EFFORTS if adaptive and _first(entry, f"capabilities.effort.{each}.supported")]
    return ("none", *tiers) if _first(entry, "capabilities.thinking.types.disabled.supported") else tuple(tiers)


def _tiers(entry: dict[str, Any], unit: Decimal) -> list[Tier]:
    """A price that holds only at some hours counts at all hours if it is the dearer, so that a cap holds."""
    tiers: dict[int, Tier] = {}
    for start, prices in _price_tables(entry):
        read, written, cached, stored = (_price(prices, names, unit) for names in (_INPUT, _OUTPUT, _CACHED, _STORED))
        if str(entry["id"]).endswith(":free"):  # of any other model, a price of zero is a placeholder
            read, written = read or Decimal(0), written or Decimal(0)
        if read is None or written is None:
            return []
        if start not in tiers or read + written > tiers[start].input + tiers[start].output:
            tiers[start] = Tier(
                start=start,
                per_call=_price(prices, ("request",), unit, most=_MOST_FOR_A_CALL) or Decimal(0),
                input=read,
                output=written,
                cache_discount=read - (cached or read),
                cache_surcharge=max((stored or read) - read, Decimal(0)),
            )
    return [tiers[start] for start in sorted(tiers)]


def _price_tables(entry: dict[str, Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each set of prices, after the size of prompt from which it holds."""
    base = entry["pricing"] if isinstance(entry.get("pricing"), dict) else entry
    yield 0, base
    overrides = base.get("overrides")
    for each in overrides if isinstance(overrides, list) else ():
        if isinstance(each, dict):
            yield _count(each, "min_prompt_tokens") or 0, base | each
    if start := _count(entry, "long_context_threshold"):
        suffix = "_long_context"
        yield start, base | {name.removesuffix(suffix): each for name, each in base.items() if each and suffix in name}


def _price(
    prices: dict[str, Any], names: tuple[str, ...], unit: Decimal, most: Decimal = _MOST_FOR_A_TOKEN
) -> Decimal | None:
    price = Decimal(str(plausible(_first(prices, *names), MOST_TOKENS) or 0)) * unit
    return price if _LEAST_PRICE <= price <= most else None
