"""Child processes: their groups, time limits and environments."""

import asyncio
import os
import subprocess
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from ask import key_gate, system
from ask.clock import TimeLimit

Echo = Callable[[bytes], object]  # it is given a program's output as that comes

_GRACE_S = 2.0
_POLL_S = 0.02
_QUIET_S = 0.25
_CHUNK_BYTES = 64 * 1024
# Reads a group's id, then waits for the end of its input, which comes only when this process has died.
_WATCHDOG = f'read -r id || exit; read -r _; kill -s TERM -- "-$id" && sleep {_GRACE_S:g}; kill -s KILL -- "-$id"'


@dataclass(frozen=True)
class ShellLine:
    """A command for the system's shell. As one word of a list, its quotation marks would reach `cmd` escaped."""

    text: str


def without_keys(named: Collection[str] = ()) -> dict[str, str]:
    """This process's environment, less the `named` variables and each whose name says that it holds a secret."""
    return {name: value for name, value in os.environ.items() if not (key_gate.holds_a_key(name) or name in named)}


def capture(
    argv: Sequence[str], *, timeout: float, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run a short helper program that the user named or has, such as git or a password manager."""
    return subprocess.run(argv, input=stdin, env=env, capture_output=True, timeout=timeout, check=False)


async def printed(
    argv: Sequence[str] | ShellLine, limit_s: float, keep: int, echo: Echo | None = None, **options: Any
) -> tuple[int | None, bytes]:
    """Run a program to its end. Gives its exit code, unless it was killed, and the last `keep` bytes of its output."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    code, output = None, bytearray()
    async with group(argv, **pipes, **options) as child:
        assert child.stdout
        with suppress(TimeoutError):
            async with TimeLimit(limit_s):
                async for chunk in piped(child, child.stdout):
                    if echo:
                        echo(chunk)
                    output += chunk
                    del output[:-keep]
                code = await exit_code(child)
    return (None if code is None or code < 0 else code), bytes(output)


def detach(argv: Sequence[str], log: Path) -> tuple[subprocess.Popen[bytes], bool]:
    """Start a program that outlives this one and its terminal. Also says whether the system let it break away."""
    with log.open("ab") as output:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        try:
            return subprocess.Popen(argv, **streams, **system.BREAK_AWAY), True
        except PermissionError:
            return subprocess.Popen(argv, **streams, **system.OWN_TERMINAL), False


@asynccontextmanager
async def group(argv: Sequence[str] | ShellLine, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run a program in its own process group, all of which ends with the block, or if this process is killed."""
    with _watchdog() as enlist:
        # This is what create_subprocess_exec does, but it keeps the transport, which alone can close unread pipes.
        loop = asyncio.get_running_loop()
        streams: dict[str, Any] = {"stdin": None, "stdout": None, "stderr": None}
        options = streams | options | system.OWN_GROUP | {"preexec_fn": enlist}
        reader = partial(asyncio.subprocess.SubprocessStreamProtocol, _CHUNK_BYTES, loop)
        if isinstance(argv, ShellLine):
            transport, protocol = await loop.subprocess_shell(reader, argv.text, **options)
        else:
            transport, protocol = await loop.subprocess_exec(reader, argv[0], *argv[1:], **options)
        child = asyncio.subprocess.Process(transport, protocol, loop)
        try:
            yield child
        finally:
            try:
                system.end_group(child.pid, force=False)
                await exit_code(child, patience=_GRACE_S)
            finally:
                system.end_group(child.pid, force=True)
                await exit_code(child, patience=_GRACE_S)
                transport.close()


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
