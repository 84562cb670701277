"""Signing in to a chat site, and checking its selectors. Neither sends anything to a model."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from ask.handlers.browser import BrowserHandler, checkup
from ask.handlers.browser.checkup import SiteCheck
from ask.handlers.browser.login import Login, sign_in
from ask.handlers.browser.sites import SITES
from ask.handlers.registry import Handlers
from ask.records.call import Failure
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.request.seats import Seating


def login(spec: str, roster: str | Path | None, tell: Callable[[str], None]) -> Login:
    """Open the seat's site in its profile, and return when the person has quit that browser."""
    seat = Seating.load(roster).seat(spec)
    if seat.provider != "browser":
        raise BadInput(f"{seat.name} is not a browser seat. Name one from the roster, or one of {', '.join(SITES)}.")
    Handlers(Settings()).route(seat)  # refuses, by the seat's name, a site that can never work
    try:
        return asyncio.run(sign_in(seat, tell))
    except Failure as failure:
        raise BadInput(f"Seat {seat.name}: {failure.detail}.") from failure


def check_sites(seats: Sequence[Seat], settings: Settings) -> list[SiteCheck]:
    """Open every seat's site at once, and say what was found there."""
    for seat in seats:
        Handlers(settings).route(seat)

    async def check_all() -> list[SiteCheck]:
        handler = BrowserHandler(settings)
        try:
            return await asyncio.gather(*(checkup.check(handler, seat) for seat in seats))
        finally:
            await handler.close()

    return asyncio.run(check_all())
