"""Seats on models that run on this machine, through llama.cpp."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec

from ask.handlers.base import Emit, Handler, Progress
from ask.handlers.http import HttpHandler
from ask.handlers.local.cache import download
from ask.handlers.local.models import Model, context_length, model_named
from ask.handlers.local.sampling import chat_seat
from ask.handlers.local.server import Server
from ask.records.call import Call, Failure, Reply, Route
from ask.records.request import Settings
from ask.records.seat import Seat

_EXTRA = ("xllamacpp", "gguf", "huggingface_hub", "numpy")
_CONTEXT_STEP = 4096  # contexts grow by this many tokens, so that prompts of about one size need no restart
_COUNTED = re.compile(r"\((\d+) tokens\) exceeds the available context")


class LocalHandler(Handler):
    reader_rank = 2
    timeout_s = 3600.0  # a seat's clock also runs while it waits for its turn

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._http = HttpHandler(settings)
        self._servers: dict[Model, Server] = {}
        self._unavailable: dict[Model, str] = {}
        self._turn = asyncio.Lock()  # one call at a time has all the cores

    def route(self, seat: Seat) -> Route:
        model = model_named(seat.model)
        self._http.route(chat_seat(model, Call(seat, "", 0), None))  # it checks extra_body
        destination = f"{model.name} on this machine"
        if model.repo and not model.is_here:
            size = f" of {model.download_mb:,} MB" if model.download_mb else ""
            destination += f", after one download{size}"
        dispatch = {"engine": "llama.cpp", "model": model.name}
        return Route(destination=destination, billing="local", problem=_problem(model), dispatch=dispatch)

    async def prepare(self, seats: Sequence[Seat], progress: Progress) -> None:
        async with asyncio.TaskGroup() as downloads:
            for name in {model_named(seat.model): seat.model for seat in seats}.values():
                downloads.create_task(self._get(name, progress))

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        model = model_named(call.seat.model)
        emit.status("waiting for its turn")
        async with self._turn:
            # A fallback may not have been prepared.
            await self._get(call.seat.model, lambda what, *_: emit.status(what))
            if problem := self._unavailable.get(model) or _problem(model):
                raise Failure("blocked", problem, unbilled=True)
            emit.status("loading the model")
            server = self._servers.setdefault(model, Server(model))
            await self._make_room(server, call, emit)
            try:
                return _named(await self._http(_addressed(server, call), emit), model)
            except Failure as failure:
                failure.reply = failure.reply and _named(failure.reply, model)
                raise
            except asyncio.CancelledError:
                await server.close()  # or it reads the rest of the prompt during the next seat's turn
                raise

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers.values()))

    async def _get(self, name: str | None, progress: Progress) -> None:
        model = model_named(name)
        if model not in self._unavailable and not _problem(model):
            try:
                await download(name, progress)
            except Failure as failure:
                self._unavailable[model] = failure.detail

    async def _make_room(self, server: Server, call: Call, emit: Emit) -> None:
        """Have the server running with a context that holds the prompt and the longest reply."""
        limit, room = context_length(server.model), chat_seat(server.model, call, None).max_tokens or 0
        tokens = len(call.prompt.split())  # never more than the true count, and spares tokenizing megabytes
        if tokens + room <= limit:
            await server.ensure(min(_CONTEXT_STEP, limit))
            tokens = await self._count(server, call, emit)
        if tokens + room > limit:
            detail = (
                f"the prompt has at least {tokens:,} tokens and the reply may take {room:,}, but {server.model.name} "
                f"holds {limit:,} in all; attach less, or seat a model with a larger context"
            )
            raise Failure("failed", detail, unbilled=True)
        await server.ensure(min(-(-(tokens + room) // _CONTEXT_STEP) * _CONTEXT_STEP, limit))

    async def _count(self, server: Server, call: Call, emit: Emit) -> int:
        """The prompt's tokens. Padded past the context, it is refused at once, and the refusal gives the count."""
        padded = replace(call, prompt=call.prompt + " a" * server.context)
        try:
            await self._http(_addressed(server, padded), emit)
        except Failure as refusal:
            if counted := _COUNTED.search(refusal.detail):
                return int(counted[1]) - server.context
            raise
        raise Failure("failed", "llama.cpp took a prompt that is longer than its context; upgrade xllamacpp")


def _problem(model: Model) -> str | None:
    if not all(map(find_spec, _EXTRA)):
        return "local models need the local extra: run pip install '.[local]' in a checkout of ask"
    if model.is_here or not model.repo:
        try:
            context_length(model)
        except ValueError as error:
            way_out = "delete its folder in the model cache to download it again" if model.repo else "check the path"
            return f"{model.name} {error}; {way_out}"
    return None


def _addressed(server: Server, call: Call) -> Call:
    return replace(call, seat=chat_seat(server.model, call, server.base_url), key=server.key, schema=None)


def _named(reply: Reply, model: Model) -> Reply:
    """llama.cpp calls a model by its file's path, which must not reach a run directory."""
    return reply.model_copy(update={"served_model": model.name})
