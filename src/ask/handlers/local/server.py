"""The llama.cpp server of one model, on which its seats take turns."""

import asyncio
import json
import math
import re
import secrets
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from ask import process, system
from ask.handlers.base import Emit
from ask.handlers.http import HttpHandler
from ask.handlers.local.models import Model, context_length
from ask.handlers.local.sampling import chat_seat, reply_tokens
from ask.records.call import Call, Failure, Reply

_CONTEXT_STEP = 4096  # a context grows by this many tokens, so that prompts of about one size need no restart
_COUNTED = re.compile(r"\((\d+) tokens\) exceeds the available context")


class Server:
    def __init__(self, model: Model, http: HttpHandler, *, shares: int) -> None:
        """`shares` is how many models divide the cores between them."""
        self.key = secrets.token_urlsafe()
        self.base_url = ""
        self._model, self._http, self._shares = model, http, shares
        self._limit = context_length(model)
        self._context = 0
        self._child: Process | None = None
        self._stack = AsyncExitStack()
        self._turn = asyncio.Lock()

    async def answer(self, call: Call, emit: Emit) -> Reply:
        if self._turn.locked():
            emit.status("waiting for its turn")
        async with self._turn:
            emit.status("reading the prompt")
            try:
                await self._make_room(call, emit)
                return self._named(await self._send(call, emit))
            except Failure as failure:
                failure.reply = failure.reply and self._named(failure.reply)
                raise
            except asyncio.CancelledError:
                await self.close()  # or it goes on reading this prompt in the next seat's time
                raise

    async def start(self, tokens: int = 1) -> None:
        """Have it running with room for this many tokens, which takes a restart if it has less or has died."""
        if self._child and self._child.returncode is None and tokens <= self._context:
            return
        await self.close()
        context = min(math.ceil(tokens / _CONTEXT_STEP) * _CONTEXT_STEP, self._limit)
        settings = {
            "path": str(self._model.path),
            "key": self.key,
            "context": context,
            "reading_threads": _cores(),
            "writing_threads": max(_cores() // self._shares, 1),
        }
        argv = [sys.executable, "-P", str(Path(__file__).with_name("serve.py"))]
        # Threads that spin for long while they wait make a busy machine several times slower.
        env = {"GOMP_SPINCOUNT": "1000"} | process.without_keys()
        child = await self._stack.enter_async_context(
            process.group(argv, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env)
        )
        assert child.stdin and child.stdout
        child.stdin.write(json.dumps(settings).encode() + b"\n")
        async for line in child.stdout:
            if line.startswith(b"http://"):
                self._child, self._context, self.base_url = child, context, f"{line.decode().strip()}/v1"
                return
        detail = (
            f"llama.cpp could not load {self._model.name} with room for {context:,} tokens "
            f"(exit {await child.wait()}); free some memory, replace the file if it is damaged, "
            "or upgrade xllamacpp if the model is new"
        )
        raise Failure("blocked", detail, unbilled=True)

    async def close(self) -> None:
        self._child = None
        await self._stack.aclose()

    async def _make_room(self, call: Call, emit: Emit) -> None:
        """Have it running with a context that holds the prompt and the longest reply."""
        room = reply_tokens(self._model, call)
        tokens = len(call.prompt.split())  # never more than the true count, and spares tokenizing megabytes
        if tokens + room <= self._limit:
            await self.start()
            tokens = await self._count(call, emit)
        if tokens + room > self._limit:
            detail = (
                f"the prompt has at least {tokens:,} tokens and the reply may take {room:,}, but {self._model.name} "
                f"holds {self._limit:,} in all; attach less, or seat a model with a larger context"
            )
            raise Failure("failed", detail, unbilled=True)
        await self.start(tokens + room)

    async def _count(self, call: Call, emit: Emit) -> int:
        """The prompt's tokens. Padded past the context, it is refused at once, and the refusal gives the count."""
        try:
            await self._send(replace(call, prompt=call.prompt + " a" * self._context), emit)
        except Failure as refusal:
            if counted := _COUNTED.search(refusal.detail):
                return int(counted[1]) - self._context
            raise
        raise Failure("failed", "llama.cpp took a prompt that is longer than its context; upgrade xllamacpp")

    async def _send(self, call: Call, emit: Emit) -> Reply:
        seat = chat_seat(self._model, call, self.base_url)
        return await self._http(replace(call, seat=seat, key=self.key, schema=None), emit)

    def _named(self, reply: Reply) -> Reply:
        """llama.cpp calls a model by its file's path, which must not reach a run directory."""
        return reply.model_copy(update={"served_model": self._model.name})


def _cores() -> int:
    cores = system.cores()
    # Past four, half are likely to be hyperthreads or efficiency cores, which hold the others back.
    return min(cores, max(4, cores // 2), 16)
