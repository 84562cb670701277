"""Child processes: groups, time limits and cleaned environments. What differs between systems is here."""

import asyncio
import os
import re
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

TERMINAL = "CONIN$" if sys.platform == "win32" else "/dev/tty"
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

_KEY_VARIABLE = re.compile(r"(API_?KEY|_KEY|_SECRET|_TOKEN|_PASSWORD)$", re.IGNORECASE)
_GRACE_S = 2.0

if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP: dict[str, Any] = {"start_new_session": True}


def without_keys() -> dict[str, str]:
    """This process's environment, less every variable whose name says that it holds a secret."""
    return {name: value for name, value in os.environ.items() if not _KEY_VARIABLE.search(name)}


def capture(argv: Sequence[str], *, timeout: float) -> subprocess.CompletedProcess[bytes]:
    """Run a short helper program that the user named or has, such as git or a password manager."""
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, check=False)


def detach(argv: Sequence[str], log: Path) -> subprocess.Popen[bytes]:
    """Start a program that outlives this one and its terminal."""
    with log.open("ab") as output:
        return subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **_OWN_GROUP)


@asynccontextmanager
async def group(argv: Sequence[str], **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run a program in its own process group, all of which ends with the block, however the block ends."""
    child = await asyncio.create_subprocess_exec(*argv, **options, **_OWN_GROUP)
    try:
        yield child
    finally:
        try:
            _signal_group(child.pid, force=False)
            with suppress(TimeoutError):
                await asyncio.wait_for(child.wait(), _GRACE_S)
        finally:
            _signal_group(child.pid, force=True)


def _signal_group(pid: int, *, force: bool) -> None:
    if sys.platform == "win32":
        capture(["taskkill", "/T", "/PID", str(pid), *(["/F"] if force else [])], timeout=10)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL if force else signal.SIGTERM)
