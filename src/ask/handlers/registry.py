"""Finds the handler of each seat, and loads it on first use."""

import asyncio
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from ask.handlers import vision
from ask.handlers.base import Handler
from ask.handlers.keys import refuse_typed_keys
from ask.handlers.providers import PROVIDERS
from ask.handlers.queue import QueueHandler
from ask.records.call import Bound, Route
from ask.records.errors import BadInput, did_you_mean
from ask.records.request import Settings
from ask.records.seat import Seat

# A schema is made from the replies that it is about. Until they are in, this stands for one.
_LARGE_SCHEMA = {"description": " " * 8000}


@cache
def _installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="ask.handlers")}


def provider_names() -> list[str]:
    """Every value that a seat's `provider` may have."""
    return [*PROVIDERS, *(name for name in _installed() if name != "http")]


class Handlers:
    """The handlers of one run."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: dict[str, Handler] = {}
        self._queues = QueueHandler(settings)
        self._bounds: dict[tuple[str, str | None, bool], tuple[Seat, Bound]] = {}

    def of(self, seat: Seat) -> Handler:
        if seat.queue:  # its provider is the worker's affair, and need not be installed here
            return self._queues
        name = "http" if seat.provider in PROVIDERS else seat.provider
        if name not in self._loaded:
            if seat.provider not in provider_names():
                raise BadInput(
                    f"there is no provider {seat.provider!r}.{did_you_mean(name, provider_names())} "
                    f"The providers are {', '.join(provider_names())}."
                )
            try:
                self._loaded[name] = _installed()[name].load()(self._settings)
            except Exception as error:  # another package's code
                raise BadInput(f"the {name} handler cannot be loaded ({error}). Reinstall its package.") from error
        return self._loaded[name]

    def route(self, seat: Seat) -> Route:
        try:
            refuse_typed_keys(seat)
            return self.of(seat).route(seat)
        except BadInput as error:
            raise BadInput(f"Seat {seat.name}: {error}") from error

    def image_problem(self, seat: Seat) -> str | None:
        """What keeps this seat from being ready for a run that has images."""
        why = self.of(seat).image_problem(seat) or vision.model_problem(seat)
        return why and f"it cannot take images, since {why}; replace the seat, or attach no image"

    def planned_bound(self, seat: Seat, *, with_schema: bool = False) -> Bound:
        """The most that a call which is not yet written can use. The runs of a batch work it out once between them."""
        known = self._bounds.get(key := (seat.name, seat.model, with_schema))
        if known is None or (known[0] is not seat and known[0] != seat):
            bound = self.of(seat).call_bound(seat, _LARGE_SCHEMA if with_schema else None)
        else:
            bound = known[1]
        self._bounds[key] = seat, bound
        return bound

    async def close(self) -> None:
        await asyncio.gather(*(handler.close() for handler in self._loaded.values()), return_exceptions=True)
