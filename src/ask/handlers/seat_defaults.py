"""What an API seat gets from its provider's row and list: its address, its key, its effort and its cap."""

import os
import re
from string import Template

from ask.handlers import model_lists
from ask.handlers.providers import EFFORTS, PROVIDERS, Provider, provider_of, wire_of
from ask.records.seat import Effort, Seat

_MAX_TOKENS = 16_000
_MAX_TOKENS_WHEN_THINKING_HARD = 32_000
_SETTING = re.compile(r"[\w.:/?=&-]{1,200}", re.ASCII)


def completed(seat: Seat, *, is_capped: bool) -> Seat:
    """A run stores all this with the seat, so it goes on as it was previewed even if the environment changes."""
    if seat.provider not in PROVIDERS:
        return seat
    row, added = provider_of(seat), dict[str, object]()
    if not (seat.base_url or seat.queue) and (url := own_url(row)):
        added["base_url"] = url
    if row.key_command and not (seat.key_env or seat.key_command or seat.queue or variable_with_key(row)):
        added["key_command"] = list(row.key_command)
    if not seat.max_tokens and (row.hosted or seat.price or is_capped):  # or a paid call would have no worst case
        is_hard = effort_used(seat) in ("high", "xhigh", "max")
        usual = _MAX_TOKENS_WHEN_THINKING_HARD if is_hard else _MAX_TOKENS
        added["max_tokens"] = min(usual, row.most_tokens or usual)
    return seat.model_copy(update=added) if added else seat


def own_url(row: Provider) -> str | None:
    """The customer's own address, from the variables that the provider's own tools read."""
    for template in map(Template, row.own_urls):
        values = {name: os.environ.get(name, "").strip() for name in template.get_identifiers()}
        if all(map(_SETTING.fullmatch, values.values())):
            return template.substitute(values)
    return None


def address_variables(row: Provider) -> list[str]:
    return [name for url in row.own_urls for name in Template(url).get_identifiers()]


def variable_with_key(row: Provider) -> str | None:
    return next((name for name in row.key_envs if os.environ.get(name, "").strip()), None)


def cap_sent(seat: Seat) -> int | None:
    most = model_lists.listed(seat).most_tokens or provider_of(seat).most_tokens
    return min(seat.max_tokens, most) if seat.max_tokens and most else seat.max_tokens


def effort_sent(seat: Seat) -> Effort | None:
    """The nearest to the seat's own that its model takes. Reasoning is turned off only where that was asked for."""
    if not (wanted := seat.effort):
        return None
    taken = model_lists.listed(seat).efforts
    taken = provider_of(seat).efforts if taken is None else taken
    tiers = [each for each in taken if each != "none" or wanted == "none"]
    if wire_of(seat) == "messages":  # it has no such tier on any server
        tiers = [each for each in tiers if each != "minimal"]

    def distance(tier: Effort) -> tuple[int, int]:
        place = EFFORTS.index(tier)
        return abs(place - EFFORTS.index(wanted)), abs(place - EFFORTS.index("high"))

    return min(tiers, key=distance, default=None)


def effort_used(seat: Seat) -> Effort | None:
    """How hard its model will reason, as far as that is known."""
    if seat.provider not in PROVIDERS:
        return seat.effort
    return effort_sent(seat) or provider_of(seat).default_effort


def changes(seat: Seat) -> list[str]:
    """A warning for each of the seat's settings that is not sent as it stands."""
    said = []
    if (effort := effort_sent(seat)) != seat.effort:
        how = f"is sent as {effort}, the nearest that" if effort else "is not sent, since it is no setting that"
        said.append(f"effort {seat.effort} {how} {seat.model} takes")
    if (cap := cap_sent(seat)) != seat.max_tokens:
        said.append(f"max_tokens {seat.max_tokens} is sent as {cap}, the most that {seat.model} takes")
    return said
