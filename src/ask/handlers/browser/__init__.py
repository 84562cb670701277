"""Seats on the user's own chat sites, each in a window of one Chromium."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ask import system
from ask.handlers.base import Emit, Handler
from ask.handlers.browser import program
from ask.handlers.browser.sites import row_of
from ask.records.call import Call, Failure, Reply, Route
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat

if TYPE_CHECKING:  # these load Playwright, which a preview does not need
    from ask.handlers.browser.chromium import Chromium
    from ask.handlers.browser.page import ChatPage


class BrowserHandler(Handler):
    repairs = False
    reader_rank = 9
    timeout_s = 1800.0  # the sites' slowest tiers think for many minutes

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._browsers: dict[Path, Chromium] = {}

    def route(self, seat: Seat) -> Route:
        row, profile, attached = row_of(seat), program.profile_of(seat), self._attached_to()
        warnings = [f"its profile is not used, since --cdp-url gives the browser at {attached}"]
        return Route(
            destination=f"{row.place} in " + (f"your browser at {attached}" if attached else "a browser window"),
            billing="subscription",
            problem=None if attached else self._problem(),
            warnings=warnings if attached and seat.profile else [],
            account=f"{row.url} {attached or profile.name}",
            dispatch={"url": row.url, "profile": None if attached else profile.name, "selectors": row.selectors},
        )

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        from ask.handlers.browser.turn import Turn, check_token

        check_token(call.resume_token, row_of(call.seat))
        if call.resume_token:
            emit.resume_token(call.resume_token)
        emit.status("opening a window")
        try:
            async with self.window(call.seat) as (window_id, page):
                emit.window(window_id)
                return await Turn(page, call, emit).run()
        except Failure as failure:
            if call.resume_token and failure.outcome in ("blocked", "rate_limited"):
                failure.outcome = "stale_tab"  # so that the next try is given the address too, and sends nothing
            raise

    @asynccontextmanager
    async def window(self, seat: Seat) -> AsyncIterator[tuple[int, "ChatPage"]]:
        """A blank window of the seat's own, and its id."""
        from ask.handlers.browser.chromium import Chromium
        from ask.handlers.browser.page import ChatPage

        profile = Path() if self.settings.cdp_url else program.profile_of(seat)
        async with self._browsers.setdefault(profile, Chromium(self.settings, profile)).window() as window:
            yield window.id, ChatPage(window.page, row_of(seat))

    async def close(self) -> None:
        await asyncio.gather(*(browser.close() for browser in self._browsers.values()))
        self._browsers.clear()

    def _attached_to(self) -> str | None:
        if not self.settings.cdp_url:
            return None
        try:
            url = urlsplit(self.settings.cdp_url)
            if url.scheme in ("http", "https", "ws", "wss") and url.hostname and url.port != 0:
                return url.netloc.rpartition("@")[2]
        except ValueError:
            pass
        raise BadInput("--cdp-url must look like http://127.0.0.1:9222.")

    def _problem(self) -> str | None:
        try:
            program.find_browser()
        except Failure as failure:
            return failure.detail
        if self.settings.headless or system.has_display():
            return None
        return "there is no display for its window; add --headless, or attach to a browser with --cdp-url"
