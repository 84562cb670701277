"""Opens a seat's profile for the person to sign in. Nothing drives this browser: sites refuse a sign-in if it does."""

import subprocess
import tempfile
from collections.abc import Callable

from ask import process, system
from ask.handlers.browser import program
from ask.handlers.browser.sites import row_of
from ask.records.base import Record
from ask.records.call import Failure
from ask.records.seat import Seat

TERMS = (
    "Before you sign in: the terms of most of these providers forbid automated use of their chat sites, and an account "
    "that is used this way can be suspended. Seats on an API key carry no such risk."
)


class Login(Record):
    seat: str
    url: str
    profile: str


async def sign_in(seat: Seat, tell: Callable[[str], None]) -> Login:
    """Returns when the person has quit the browser."""
    row, profile, browser = row_of(seat), program.profile_of(seat), program.find_browser()
    if not system.has_display():
        raise Failure(
            "blocked",
            "there is no display to sign in on; run this on a desktop or over `ssh -X`, or sign in with a browser "
            "of your own and attach to it with --cdp-url",
        )
    async with program.locked(profile):
        if not (told := program.home() / "terms-told").exists():
            tell(TERMS)
            told.touch()
        tell(f"Sign in to {row.place} in the window that opens, then quit that browser.")
        with tempfile.TemporaryFile() as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            try:
                async with process.group(
                    [browser, *program.flags(profile), row.url], env=process.without_keys(), **streams
                ) as child:
                    code = await child.wait()
            except OSError as error:
                raise Failure("blocked", f"{browser} did not start ({error.strerror}); set $ASK_BROWSER") from error
            if code:
                log.seek(0)
                said = log.read().decode(errors="replace").strip().rpartition("\n")[2][:300]
                raise Failure("failed", f"{browser} ended with status {code} ({said}); set $ASK_BROWSER to another")
    return Login(seat=seat.name, url=row.url, profile=str(profile))
