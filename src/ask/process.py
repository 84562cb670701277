"""Child processes, signals and the terminal. What differs between Linux, macOS and Windows is here."""

import asyncio
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

_TERMINAL = "CONIN$" if sys.platform == "win32" else "/dev/tty"
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

BROWSER_PLACES = (
    "/opt/google/chrome/chrome",
    "/usr/bin/chromium",
    "/usr/bin/chromium-browser",
    "/snap/bin/chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "$HOME/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Chromium\Application\chrome.exe",
)
_KEY_VARIABLE = re.compile(r"API_?KEY|BEARER_TOKEN|(_KEY|_SECRET|_TOKEN|_PASSWORD)$", re.IGNORECASE)
_GRACE_S = 2.0
_POLL_S = 0.02
_QUIET_S = 0.25
_CHUNK_BYTES = 64 * 1024
# Reads a group's id, then waits for the end of its input, which comes only when this process has died.
_WATCHDOG = f'read -r id || exit; read -r _; kill -s TERM -- "-$id" && sleep {_GRACE_S:g}; kill -s KILL -- "-$id"'

if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP: dict[str, Any] = {"start_new_session": True}


def has_display() -> bool:
    return sys.platform in ("darwin", "win32") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def keyboard() -> IO[bytes] | None:
    """The controlling terminal, which is there even when input is piped. A background job has none to read."""
    try:
        terminal = Path(_TERMINAL).open("rb", buffering=0)  # noqa: SIM115
    except OSError:
        return None
    if sys.platform != "win32" and os.tcgetpgrp(terminal.fileno()) != os.getpgrp():
        terminal.close()
        return None
    return terminal


def put_question(text: str) -> None:
    """Write where the person will see it, even if standard error goes to a file."""
    if sys.stderr.isatty() or sys.platform == "win32":
        print(text, end=" ", file=sys.stderr, flush=True)
    else:
        Path(_TERMINAL).write_text(f"{text} ", encoding="utf-8")


def typed_line(terminal: IO[bytes], wanted: Callable[[], bool]) -> str | None:
    """The next line. None at the end of input, or once it is no longer wanted: what was half typed is then dropped."""
    if sys.platform == "win32":
        import msvcrt

        while not msvcrt.kbhit():
            if not wanted():
                return None
            time.sleep(_QUIET_S)
    else:
        import termios

        while not select.select([terminal], [], [], _POLL_S)[0]:
            if not wanted():
                termios.tcflush(terminal, termios.TCIFLUSH)
                return None
    return line.decode(errors="replace").strip() if (line := terminal.readline()) else None


def holds_secret(variable: str) -> bool:
    return bool(_KEY_VARIABLE.search(variable))


def without_keys(named: Collection[str] = ()) -> dict[str, str]:
    """This process's environment, less the `named` variables and each whose name says that it holds a secret."""
    return {name: value for name, value in os.environ.items() if not (holds_secret(name) or name in named)}


def without_secrets(text: str, named: Collection[str] = ()) -> str:
    """The text, less the values of those same variables."""
    for name, value in os.environ.items():
        if (holds_secret(name) or name in named) and len(value.strip()) >= 8:
            text = text.replace(value.strip(), "[key]")
    return text


def through_shell(command: str) -> list[str]:
    return ["cmd", "/d", "/s", "/c", command] if sys.platform == "win32" else ["/bin/sh", "-c", command]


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
            async with asyncio.timeout(limit_s):
                async for chunk in piped(child, child.stdout):
                    echo(chunk)
                    output += chunk
                    del output[:-keep]
                code = await exit_code(child)
    return (None if code is None or code < 0 else code), bytes(output)


def detach(argv: Sequence[str], log: Path) -> subprocess.Popen[bytes]:
    """Start a program that outlives this one and its terminal."""
    with log.open("ab") as output:
        return subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **_OWN_GROUP)


@asynccontextmanager
async def group(argv: Sequence[str], **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run a program in its own process group, all of which ends with the block, or if this process is killed."""
    with _watchdog() as enlist:
        child = await asyncio.create_subprocess_exec(argv[0], *argv[1:], preexec_fn=enlist, **options, **_OWN_GROUP)
        try:
            yield child
        finally:
            try:
                _signal_group(child.pid, force=False)
                await exit_code(child, patience=_GRACE_S)
            finally:
                _signal_group(child.pid, force=True)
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
    if sys.platform == "win32":
        yield None
        return
    streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["/bin/sh", "-c", _WATCHDOG], bufsize=0, env={}, **streams, **_OWN_GROUP) as shell:
        orders = shell.stdin
        assert orders
        try:
            yield lambda: os.write(orders.fileno(), b"%d\n" % os.getpid())
        finally:
            shell.kill()


def _signal_group(pid: int, *, force: bool) -> None:
    if sys.platform == "win32":
        capture(["taskkill", "/T", "/PID", str(pid), *(["/F"] if force else [])], timeout=10)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL if force else signal.SIGTERM)
