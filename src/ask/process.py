"""Child processes: their groups, time limits and environments."""

import asyncio
import os
import re
import subprocess
import threading
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from ask import system

SHORTEST_SECRET = 8  # below this a key is a placeholder such as "none", and may be a word of an answer

_KEY_VARIABLE = re.compile(r"API_?KEY|BEARER_TOKEN|(_KEY|_SECRET|_TOKEN|_PASSWORD)$", re.IGNORECASE)
_GRACE_S = 2.0
_POLL_S = 0.02
_QUIET_S = 0.25
_TICK_S = 0.1
_SUSPENDED_S = 1.0  # a gap this long between two ticks, in which no work was done, was a suspension
_CATCHING_UP_S = 1.0  # after a suspension, the time to read what arrived during it
_CHUNK_BYTES = 64 * 1024
# Reads a group's id, then waits for the end of its input, which comes only when this process has died.
_WATCHDOG = f'read -r id || exit; read -r _; kill -s TERM -- "-$id" && sleep {_GRACE_S:g}; kill -s KILL -- "-$id"'


def _holds_secret(variable: str) -> bool:
    return bool(_KEY_VARIABLE.search(variable))


def without_keys(named: Collection[str] = ()) -> dict[str, str]:
    """This process's environment, less the `named` variables and each whose name says that it holds a secret."""
    return {name: value for name, value in os.environ.items() if not (_holds_secret(name) or name in named)}


def without_secrets(text: str, named: Collection[str] = (), env: Mapping[str, str] = os.environ) -> str:
    """The text, less the values of those same variables."""
    secrets = (value.strip() for name, value in env.items() if _holds_secret(name) or name in named)
    for secret in sorted(secrets, key=len, reverse=True):  # one may be a part of another
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return text


class _AwakeClock:
    """Seconds that leave out the time for which this process was suspended, as by Ctrl-Z or a laptop's lid.

    It notices a suspension as a gap between the ticks of the alarms that are set.
    """

    def __init__(self) -> None:
        self.alarms: set[Alarm] = set()
        self.caught_up_at = 0.0
        self._lock = threading.Lock()
        self._asleep = self._idle = 0.0

    def __call__(self) -> float:
        with self._lock:
            now = time.monotonic()
            idle = now - time.process_time()
            if self.alarms and idle - self._idle > _SUSPENDED_S:
                self._asleep += idle - self._idle
                self.caught_up_at = now - self._asleep + _CATCHING_UP_S
            self._idle = idle
            return now - self._asleep


awake_time = _AwakeClock()


class Alarm:
    """Calls `ring` once this process has been awake for so many seconds. Cancel one that is no longer needed."""

    def __init__(self, seconds: float, ring: Callable[[], object]) -> None:
        self._due, self._ring = awake_time() + seconds, ring
        self._timer = asyncio.get_running_loop().call_later(min(seconds, _TICK_S), self._tick)
        awake_time.alarms.add(self)

    def cancel(self) -> None:
        self._timer.cancel()
        awake_time.alarms.discard(self)

    def _tick(self) -> None:
        now = awake_time()
        if (left := max(self._due, awake_time.caught_up_at) - now) > 0:
            self._timer = asyncio.get_running_loop().call_later(min(left, _TICK_S), self._tick)
        else:
            self.cancel()
            self._ring()


class TimeLimit:
    """Like `asyncio.timeout`, but it counts only the time for which this process is awake."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._timeout = seconds, asyncio.timeout(None)

    async def __aenter__(self) -> "TimeLimit":
        await self._timeout.__aenter__()
        self._alarm = Alarm(self._seconds, self.expire)
        return self

    async def __aexit__(self, *ending: Any) -> None:
        self._alarm.cancel()
        await self._timeout.__aexit__(*ending)

    def restart(self, seconds: float) -> None:
        self._alarm.cancel()
        self._alarm = Alarm(seconds, self.expire)

    def expire(self) -> None:
        with suppress(RuntimeError):  # the block has just ended
            self._timeout.reschedule(0)

    def expired(self) -> bool:
        return self._timeout.expired()


def capture(
    argv: Sequence[str], *, timeout: float, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run a short helper program that the user named or has, such as git or a password manager."""
    return subprocess.run(argv, input=stdin, env=env, capture_output=True, timeout=timeout, check=False)


async def printed(
    argv: Sequence[str], limit_s: float, keep: int, echo: Callable[[bytes], object] = len, **options: Any
) -> tuple[int | None, bytes]:
    """Run a program to its end. Gives its exit code, unless it was killed, and the last `keep` bytes of its output."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    code, output = None, bytearray()
    async with group(argv, **pipes, **options) as child:
        assert child.stdout
        with suppress(TimeoutError):
            async with TimeLimit(limit_s):
                async for chunk in piped(child, child.stdout):
                    echo(chunk)
                    output += chunk
                    del output[:-keep]
                code = await exit_code(child)
    return (None if code is None or code < 0 else code), bytes(output)


def detach(argv: Sequence[str], log: Path) -> subprocess.Popen[bytes]:
    """Start a program that outlives this one and its terminal."""
    with log.open("ab") as output:
        return subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **system.OWN_GROUP)


@asynccontextmanager
async def group(argv: Sequence[str], **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run a program in its own process group, all of which ends with the block, or if this process is killed."""
    with _watchdog() as enlist:
        child = await asyncio.create_subprocess_exec(
            argv[0], *argv[1:], preexec_fn=enlist, **options, **system.OWN_GROUP
        )
        try:
            yield child
        finally:
            try:
                system.end_group(child.pid, force=False)
                await exit_code(child, patience=_GRACE_S)
            finally:
                system.end_group(child.pid, force=True)
                await exit_code(child, patience=_GRACE_S)
                # Process has no public way to close pipes that were not read to their end.
                child._transport.close()  # type: ignore[attr-defined]


async def exit_code(child: asyncio.subprocess.Process, *, patience: float | None = None) -> int | None:
    """Unlike `child.wait()`, this does not also wait for the pipes, which a grandchild may hold open."""
    with suppress(TimeoutError):
        async with asyncio.timeout(patience):
            while child.returncode is None:
                await asyncio.sleep(_POLL_S)
    return child.returncode


async def piped(child: asyncio.subprocess.Process, pipe: asyncio.StreamReader) -> AsyncIterator[bytes]:
    """What comes down a pipe until it closes, or falls quiet after the program's exit."""
    quiet = 0
    while quiet < 2:  # one wait can run out with data at hand, when the event loop was busy
        exited = child.returncode is not None
        try:
            async with asyncio.timeout(_QUIET_S):
                chunk = await pipe.read(_CHUNK_BYTES)
        except TimeoutError:
            quiet += exited
            continue
        if not chunk:
            return
        quiet = 0
        yield chunk


async def followed(child: asyncio.subprocess.Process, file: IO[bytes]) -> AsyncIterator[bytes]:
    """What is added to a file until the program exits."""
    while True:
        exited = child.returncode is not None
        if chunk := file.read(_CHUNK_BYTES):
            yield chunk
        elif exited:
            return
        await asyncio.sleep(0 if chunk else _POLL_S)


@contextmanager
def _watchdog() -> Iterator[Callable[[], object] | None]:
    """No handler runs on SIGKILL, and an agent left running would go on spending. So a shell stands by to end it.

    The child gives the shell its own id before its program starts, since this process could die before it had.
    """
    if not system.POSIX:
        yield None
        return
    streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["/bin/sh", "-c", _WATCHDOG], bufsize=0, env={}, **streams, **system.OWN_GROUP) as shell:
        orders = shell.stdin
        assert orders
        try:
            yield lambda: os.write(orders.fileno(), b"%d\n" % os.getpid())
        finally:
            shell.kill()
