"""A chat page as Python sees it. The half that runs in the page is page.js."""

import asyncio
from importlib.resources import files
from typing import Any

from playwright.async_api import Error, Page

from ask.handlers.browser.chromium import reason
from ask.handlers.browser.sites import Row
from ask.records.base import Record
from ask.records.call import Failure, Text

POLL_S = 0.25

_SCRIPT = files(__package__).joinpath("page.js").read_text(encoding="utf-8")
_SCREENSHOT_S = 5


class Part(Record):
    """One answer element, as markup or, where the page renders none, as text."""

    html: Text = ""
    text: Text = ""


class Look(Record):
    """What the page shows at one moment."""

    url: Text
    title: Text
    loaded: bool
    status: int
    editor: str | None  # None: there is no composer that takes text
    like_a_chat: bool  # it has an editor, even if the `composer` selector does not find it
    has_draft: bool
    can_send: bool
    wrong_mode: bool
    attachments: int
    before: dict[str, Any]  # the conversation so far, in the form that a later look takes to leave it out
    message: bool  # a new message of the user's shows
    ours: bool  # and it holds the start or the end of our prompt
    parts: list[Part]
    busy: bool
    done: bool
    signs: dict[str, Text | None]  # the site's own marks of trouble, each with its words if it shows
    asks_password: bool
    notices: list[Text]  # dialogs and alerts
    furniture: list[Text]  # the page's other short lines, while no answer is under way


class WindowLost(Exception):
    """The window was closed, or its page crashed."""


class ChatPage:
    def __init__(self, page: Page, row: Row) -> None:
        self.row = row
        self._page = page

    @property
    def url(self) -> str:
        """The page's address, or the last that it had."""
        return self._page.url

    async def open(self, url: str) -> None:
        try:
            await self._page.goto(url, wait_until="commit", timeout=self.row.wait_s * 1000)
        except Error as error:
            if self._page.is_closed():
                raise WindowLost from error
            if "ERR_HTTP_RESPONSE_CODE_FAILURE" not in error.message:  # an empty error page, whose status a look sees
                detail = f"cannot open {self.row.place} ({reason(error)}); check the site's url and the network"
                raise Failure("failed", detail) from error

    async def once(self, verb: str, **args: Any) -> Any:
        """Do one of page.js's verbs. Raises Playwright's Error if the page navigates meanwhile."""
        try:
            return await self._page.evaluate(_SCRIPT, {"verb": verb, "site": self.row.selectors, "args": args})
        except Error as error:
            if self._page.is_closed() or any(word in reason(error) for word in ("crashed", "has been closed")):
                raise WindowLost from error
            raise

    async def do(self, verb: str, **args: Any) -> Any:
        """Do a verb that is safe to repeat, through any navigation."""
        while True:
            try:
                return await self.once(verb, **args)
            except Error as error:
                if "navigat" not in reason(error):
                    raise
            await asyncio.sleep(POLL_S)

    async def look(self, **turn: Any) -> Look:
        return Look.model_validate(await self.do("look", **turn))

    async def press_key(self, key: str) -> None:
        await self._page.keyboard.press(key)

    async def screenshot(self) -> bytes | None:
        try:
            return await asyncio.wait_for(self._page.screenshot(), _SCREENSHOT_S)
        except (Error, TimeoutError):
            return None
