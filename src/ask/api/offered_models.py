"""Asks providers which models they offer, for `init` and `doctor`. No model is called."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from ask import key_gate
from ask.handlers import model_lists
from ask.handlers.http import fetch_models
from ask.handlers.keys import Keyring, key_problem
from ask.handlers.providers import PROVIDERS, provider_of
from ask.records.call import Failure
from ask.records.errors import BadInput, did_you_mean
from ask.records.seat import Seat

_SAME_REQUEST = {"provider", "base_url", "wire", "key_env", "key_command", "headers", "queue"}


@dataclass(frozen=True)
class Offer:
    """What a provider's list says of one seat."""

    models: model_lists.ModelList | None = None  # None: it has no list, or gave none
    failure: str | None = None  # why it gave none
    is_shut_out: bool = False  # the provider refused the key itself

    def lists(self, seat: Seat) -> bool | None:
        return None if self.models is None else model_lists.find(self.models, seat.model) is not None

    def offered(self, seat: Seat) -> list[Seat]:
        """The seat with each of its models that is listed. Without a list, all are taken on trust."""
        return [each for each in seat.in_succession if self.lists(each) is not False]

    def remark(self, seat: Seat) -> str | None:
        if self.models is None:
            return self.failure and f"Its provider's list of models could not be read: {self.failure}"
        if listed := model_lists.find(self.models, seat.model):
            return f"The provider retires {seat.model} on {listed.ends}." if listed.ends else None
        if successors := self.offered(seat):
            return f"The provider does not list {seat.model}. If it refuses it, {successors[0].model} is asked instead."
        return f"The provider does not list {seat.model}.{did_you_mean(seat.model or '', list(self.models.models))}"


def can_ask(seat: Seat) -> bool:
    has_list = seat.provider in PROVIDERS and not seat.queue and provider_of(seat).list_query is not None
    return has_list and not key_problem(seat)


async def offers(seats: Sequence[Seat], keys: Keyring, seconds: float) -> list[Offer]:
    """One for each seat. Seats that have one address and one key share a request."""
    same = {seat.name: seat.model_dump_json(include=_SAME_REQUEST) for seat in seats}
    asking = {same[seat.name]: seat for seat in seats}
    answers = await asyncio.gather(*(_offer(seat, keys, seconds) for seat in asking.values()))
    found = dict(zip(asking, answers, strict=True))
    return [found[same[seat.name]] for seat in seats]


async def _offer(seat: Seat, keys: Keyring, seconds: float) -> Offer:
    if not can_ask(seat):
        return Offer()
    try:
        return Offer(await asyncio.wait_for(fetch_models(seat, keys.read(seat)), seconds))
    except TimeoutError:
        return Offer(failure=f"it did not come within {seconds:g} s.")
    except BadInput:  # its address is no good, which the seat's own check reports
        return Offer()
    except Failure as failure:
        detail = key_gate.masked(failure.detail, key_gate.Origin.PROGRAM)[:400]
        # A key may be allowed to call models, and lack only the scope to list them.
        return Offer(failure=detail, is_shut_out=failure.lasting and "scope" not in detail)
