"""Starts and stops the llama.cpp server of one model."""

import json
import os
import secrets
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import AsyncExitStack
from pathlib import Path

from ask import process
from ask.handlers.local.models import Model
from ask.records.call import Failure


def _threads() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    # Past four, half are likely to be hyperthreads or efficiency cores, which hold the others back.
    return min(cores, max(4, cores // 2), 16)


class Server:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.key = secrets.token_urlsafe()
        self.base_url = ""
        self.context = 0  # in tokens, for a prompt and its reply
        self._child: Process | None = None
        self._stack = AsyncExitStack()

    async def ensure(self, context: int) -> None:
        """Have it running with at least this context, which takes a restart if it has less or has died."""
        if self._child and self._child.returncode is None and context <= self.context:
            return
        await self.close()
        argv = [sys.executable, "-P", str(Path(__file__).with_name("serve.py"))]
        # Threads that spin for long while they wait make a busy machine many times slower.
        env = {"GOMP_SPINCOUNT": "1000"} | process.without_keys()
        child = await self._stack.enter_async_context(
            process.group(argv, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env)
        )
        assert child.stdin and child.stdout
        settings = {"path": str(self.model.path), "key": self.key, "context": context, "threads": _threads()}
        child.stdin.write(json.dumps(settings).encode() + b"\n")
        async for line in child.stdout:
            if line.startswith(b"http://"):
                self._child, self.context, self.base_url = child, context, f"{line.decode().strip()}/v1"
                return
        detail = (
            f"llama.cpp could not load {self.model.name} with room for {context:,} tokens (exit {await child.wait()}); "
            "free some memory, replace the file if it is damaged, or upgrade xllamacpp if the model is new"
        )
        raise Failure("blocked", detail, unbilled=True)

    async def close(self) -> None:
        self._child = None
        await self._stack.aclose()
