"""All that differs between Linux, macOS and Windows."""

import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

POSIX = sys.platform != "win32"
LINUX = sys.platform == "linux"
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
_POLL_S = 0.02
_IN_SNAP_BIN = r"\S*/snap/bin/([a-z0-9][\w-]*)"
_SNAP_COMMAND = rf"{_IN_SNAP_BIN}[\w.-]*$"

if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    # A process ends with the console that it shares, and may end with its parent's job. Not every job can be left.
    OWN_TERMINAL: dict[str, Any] = {"creationflags": OWN_GROUP["creationflags"] | subprocess.CREATE_NO_WINDOW}
    BREAK_AWAY: dict[str, Any] = {"creationflags": OWN_TERMINAL["creationflags"] | subprocess.CREATE_BREAKAWAY_FROM_JOB}
else:
    OWN_GROUP: dict[str, Any] = {"start_new_session": True}
    OWN_TERMINAL = BREAK_AWAY = OWN_GROUP


def user_folder(kind: Literal["config", "data", "cache"]) -> Path:
    from platformdirs import PlatformDirs

    return Path(getattr(PlatformDirs("ask", appauthor=False), f"user_{kind}_dir"))


def snap_behind(program: str) -> str | None:
    """The snap that a program starts: as the snap's own command, a link to that, or a script such as Ubuntu's."""
    path = Path(program)
    with suppress(OSError):
        while not re.search(_SNAP_COMMAND, str(path)) and path.is_symlink():
            path = path.parent / path.readlink()
        if found := re.search(_SNAP_COMMAND, str(path)):
            return found[1]
        with path.open(encoding="latin-1") as file:
            script = file.read(64 * 1024) if file.read(2) == "#!" else ""
        found = re.search(rf"^[ \t]*exec {_IN_SNAP_BIN}", script, re.MULTILINE)
        return found[1] if found else None
    return None


def is_open_to_snaps(folder: Path) -> bool:
    """A snap may write in the user's home, but not in the hidden folders at its top."""
    return folder.is_relative_to(Path.home()) and not str(folder.relative_to(Path.home())).startswith(".")


def sync_folder(folder: str | Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def limit_memory(most_bytes: int) -> None:
    """Hold this process to so much memory. Only Linux enforces such a limit."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (most_bytes if soft < 0 else min(soft, most_bytes), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # native code aborts when it runs out


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def is_own(found: os.stat_result) -> bool:
    """Whether a file belongs to this user. Windows reports no owner."""
    return sys.platform == "win32" or found.st_uid == os.geteuid()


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
            time.sleep(_POLL_S)
    else:
        import termios

        while not select.select([terminal], [], [], _POLL_S)[0]:
            if not wanted():
                termios.tcflush(terminal, termios.TCIFLUSH)
                return None
    return line.decode(errors="replace").strip() if (line := terminal.readline()) else None


@contextmanager
def handling(signals: Iterable[int], handler: Callable[..., object]) -> Iterator[None]:
    """These signals go to that handler until the block ends, and then to the ones that they had."""
    before = {number: signal.signal(number, handler) for number in signals}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def end_group(pid: int, *, force: bool) -> None:
    if sys.platform == "win32":
        argv = ["taskkill", "/T", "/PID", str(pid), *(["/F"] if force else [])]
        subprocess.run(argv, input=b"", capture_output=True, timeout=10, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL if force else signal.SIGTERM)
