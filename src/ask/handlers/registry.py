"""Finds the handler of each seat, and loads it on first use."""

import asyncio
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from ask.handlers.base import Handler
from ask.handlers.providers import PROVIDERS
from ask.handlers.queue import QueueHandler
from ask.records.call import Route
from ask.records.errors import BadInput, did_you_mean
from ask.records.request import Settings
from ask.records.seat import Seat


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
            return self.of(seat).route(seat)
        except BadInput as error:
            raise BadInput(f"Seat {seat.name}: {error}") from error

    async def close(self) -> None:
        await asyncio.gather(*(handler.close() for handler in self._loaded.values()), return_exceptions=True)
