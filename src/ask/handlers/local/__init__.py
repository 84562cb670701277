"""Seats on models that run on this machine, through llama.cpp."""

import asyncio
from collections.abc import Sequence
from typing import Any

from ask import extras
from ask.handlers.base import Emit, Handler, Progress
from ask.handlers.http import HttpHandler
from ask.handlers.local.cache import download
from ask.handlers.local.models import Model, context_length, model_named
from ask.handlers.local.sampling import chat_seat
from ask.handlers.local.server import Server
from ask.records.call import Bound, Call, Failure, Reply, Route
from ask.records.request import Settings
from ask.records.seat import Seat


class LocalHandler(Handler):
    reader_rank = 2
    timeout_s = 3600.0  # a seat's clock also runs while it waits for its turn

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._http = HttpHandler(settings)
        self._servers: dict[Model, Server] = {}
        self._downloads: dict[Model, asyncio.Task[str | None]] = {}

    def route(self, seat: Seat) -> Route:
        model = model_named(seat.model)
        self._http.route(chat_seat(model, Call(seat, "", 0)))  # it checks extra_body
        destination = f"{model.name} on this machine"
        if model.repo and not model.is_here:
            size = f" of {model.download_mb:,} MB" if model.download_mb else ""
            destination += f", after one download{size}"
        dispatch = {"engine": "llama.cpp", "model": model.name}
        problem = _problem(model)
        window = context_length(model) if model.is_here and not problem else model.context_window
        return Route(
            destination=destination, billing="local", problem=problem, context_window=window, dispatch=dispatch
        )

    def call_bound(self, seat: Seat, schema: dict[str, Any] | None) -> Bound:
        return self._http.call_bound(chat_seat(model_named(seat.model), Call(seat, "", 0, schema=schema)), None)

    async def prepare(self, seats: Sequence[Seat], progress: Progress) -> None:
        await asyncio.gather(*(self._download(seat, progress) for seat in seats))

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        model = model_named(call.seat.model)
        # A fallback may not have been prepared. The shield keeps one seat's deadline from ending a shared download.
        problem = await asyncio.shield(self._download(call.seat, lambda what, *_: emit.status(what)))
        if problem := problem or _problem(model):
            raise Failure("blocked", problem, unbilled=True)
        if model not in self._servers:
            self._servers[model] = Server(model, self._http, shares=len(self._downloads))
        reply = await self._servers[model].answer(call, emit)
        return reply.model_copy(update={"may_be_cut": False})

    async def close(self) -> None:
        for task in self._downloads.values():
            task.cancel()
        closing = (server.close() for server in self._servers.values())
        await asyncio.gather(*self._downloads.values(), *closing, return_exceptions=True)

    def _download(self, seat: Seat, progress: Progress) -> asyncio.Task[str | None]:
        """The run's one try at getting this seat's model. Its result is why that failed, or None."""
        model = model_named(seat.model)

        async def attempt() -> str | None:
            return _problem(model) or await download(model, progress)

        if model not in self._downloads:
            self._downloads[model] = asyncio.create_task(attempt())
        return self._downloads[model]


def _problem(model: Model) -> str | None:
    if problem := extras.missing("local"):
        return problem
    if model.is_here or not model.repo:
        try:
            context_length(model)
        except ValueError as error:
            way_out = "delete its folder in the model cache to download it again" if model.repo else "check the path"
            return f"{model.name} {error}; {way_out}"
    return None
