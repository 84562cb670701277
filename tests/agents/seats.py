"""Calls a CLI or ACP seat as the call node does, and writes small programs to seat."""

import asyncio
import json
import os
import subprocess
import sys
import textwrap
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

import pytest

from ask.handlers.registry import Handlers
from ask.records.call import Call, Failure
from ask.records.request import Settings
from ask.records.seat import Seat

LOGIN = "dummy-login-token"
SDK_AGENT = [sys.executable, str(Path(__file__).with_name("sdk_agent.py"))]


def write_program(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def is_running(pid):
    """A zombie has ended, although it keeps its id where nothing reaps orphans."""
    stat = Path(f"/proc/{pid}/stat")
    if Path("/proc/self").exists():
        try:
            return stat.read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False
    return (
        subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False).stdout[:1] not in b"Z"
    )


def python_program(ask, name, code):
    """Put a program on the user's PATH, and return its name."""
    source = ask.write(ask.home / f"{name}.py", "import json, os, sys\n" + textwrap.dedent(code))
    write_program(ask.bin / name, f"#!/bin/sh\nexec '{sys.executable}' -I '{source}' \"$@\"\n")
    return name


def recording_program(ask, name, *events, code=0):
    """A program that prints `events`. Returns a function that gives what it was started with."""
    record = ask.home / f"{name}.json"
    python_program(
        ask,
        name,
        f"""
        if "app-server" in sys.argv:  # it would wait for the end of a conversation that it takes no part in
            sys.exit(2)
        files = [word.partition("=")[2] for word in sys.argv if word.startswith("--prompt-file=")]
        seen = dict(argv=sys.argv[1:], env=dict(os.environ), cwd=os.getcwd(), found=os.listdir(), group=os.getpgrp())
        seen |= dict(stdin=sys.stdin.buffer.read().decode(), files=[open(f, "rb").read().decode() for f in files])
        json.dump(seen, open({str(record)!r}, "w"))
        for event in {events!r}:
            print(event if isinstance(event, str) else json.dumps(event))
        sys.exit({code})
        """,
    )
    return lambda: json.loads(record.read_bytes())


class Heard:
    def __init__(self):
        self.said = ""

    def text(self, text, *, replace=False):
        self.said = text if replace else self.said + text

    def status(self, words):
        pass


class Seats:
    def __init__(self, ask):
        self.ask = ask
        self.heard = Heard()

    @contextmanager
    def as_user(self):
        with mock.patch.dict(os.environ, self.ask.env, clear=True), chdir(self.ask.cwd):
            yield

    def route(self, provider="cli", **settings):
        with self.as_user():
            return Handlers(Settings()).route(Seat(name="s", provider=provider, **settings))

    def call(
        self,
        prompt="Which queue?",
        *,
        provider="cli",
        key=None,
        key_variables=(),
        workspace=None,
        until=None,
        **settings,
    ):
        """With `until`, the call is cancelled once that text has been emitted."""
        seat = Seat(name="s", provider=provider, **settings)
        handler, self.heard = Handlers(Settings()).of(seat), Heard()

        async def calling():
            await handler.prepare([seat], lambda *_: None)
            deadline = asyncio.get_running_loop().time() + 240
            call = Call(seat, prompt, deadline, key, frozenset(key_variables), workspace=workspace)
            task = asyncio.create_task(handler(call, self.heard))
            async with asyncio.timeout_at(deadline):
                while until and not task.done() and until not in self.heard.said:
                    await asyncio.sleep(0.02)
                if until:
                    task.cancel()
                return await task

        with self.as_user():
            return asyncio.run(calling())

    def failure(self, *args, **settings):
        with pytest.raises(Failure) as caught:
            self.call(*args, **settings)
        return caught.value
