"""The browser on this machine: where it is, how it is started, and the profile that it keeps its logins in."""

import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from filelock import AsyncFileLock, Timeout

from ask import system
from ask.records.call import Failure
from ask.records.errors import BadInput
from ask.records.seat import Seat

_NAMES = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome")
_LOCK_WAIT_S = 3  # long enough for a run that is just ending
# Chromium draws parts of its toolbar as web pages, for each window. Unseen, they are two thirds of a short call's CPU.
_TOOLBAR_PAGES = (
    *("InitialWebUI", "PreloadTopChromeWebUI", "WebUIToolbar", "WebUIReloadButton", "WebUILocationBar"),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"),
)
HEADLESS = ("--headless", f"--disable-features={','.join(_TOOLBAR_PAGES)}")


def find_browser() -> str:
    if setting := os.environ.get("ASK_BROWSER"):
        if found := shutil.which(str(Path(setting).expanduser())):
            return found
        raise Failure("blocked", f"$ASK_BROWSER is {setting}, which is not a program; set it to Chrome or Chromium")
    for candidate in (*_NAMES, *map(os.path.expandvars, system.BROWSER_PLACES)):
        if found := shutil.which(candidate):
            return found
    raise Failure(
        "blocked",
        "neither Chrome nor Chromium was found; install one (Debian: `apt install chromium`, macOS: "
        "`brew install --cask google-chrome`, or google.com/chrome), or set $ASK_BROWSER to its path",
    )


def home() -> Path:
    """The folder of the profiles, which must be one that the browser may write in."""
    folder = system.user_folder("data") / "browser"
    with suppress(Failure):  # a missing browser is reported where one is needed
        if (snap := system.snap_behind(find_browser())) and not system.is_open_to_snaps(folder):
            return Path.home() / "snap" / snap / "common" / "ask" / "browser"
    return folder


def profile_of(seat: Seat) -> Path:
    name = seat.profile or "default"
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise BadInput(f"its profile {name!r} is not a plain name. Use letters, digits and dashes, such as `work`.")
    return home() / "profiles" / name


@asynccontextmanager
async def locked(profile: Path) -> AsyncIterator[None]:
    """Have the profile to ourselves. A second Chromium on it would hand its windows to the first and exit."""
    lock = AsyncFileLock(profile / "ask.lock", run_in_executor=False, thread_local=False)
    try:
        profile.mkdir(mode=0o700, parents=True, exist_ok=True)
        await lock.acquire(timeout=_LOCK_WAIT_S)
    except Timeout as error:
        raise Failure(
            "blocked",
            f"the browser profile {profile.name!r} is in use by another run or a login; wait for it to end, or "
            "give this seat another `profile`",
            unbilled=True,
        ) from error
    except OSError as error:
        detail = f"cannot use the browser profile {profile} ({error.strerror}); make that folder writable"
        raise Failure("blocked", detail, unbilled=True) from error
    try:
        yield
    finally:
        await lock.release()


def flags(profile: Path) -> list[str]:
    """What a login and a run must agree on: cookies that one key store encrypted cannot be read with another."""
    return [
        f"--user-data-dir={profile}",
        "--password-store=basic",
        "--use-mock-keychain",
        "--no-first-run",
        "--no-default-browser-check",
        "--hide-crash-restore-bubble",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        *(["--no-sandbox"] if system.is_root() else []),  # Chromium has no sandbox for root
    ]
