"""A picker's menu: opening it, looking through its submenus, and moving the slider that it may hold."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ask.handlers.browser.page import POLL_S, ChatPage
from ask.records.base import Record
from ask.records.call import Text

WAIT_S = 3

_LOOKS_FOR_SLIDER = 4  # it may be drawn after the items, and a submenu can take its place


class Option(Record):
    title: Text
    submenu: bool


class Slider(Record):
    """Its positions are counted from 0."""

    stop: int
    last: int


class Contents(Record):
    """What a menu shows at one moment."""

    options: list[Option]
    checked: list[Text]
    slider: Slider | None


class Menu:
    def __init__(self, page: ChatPage, key: str) -> None:
        self._page, self._key = page, key

    async def contents(self) -> Contents:
        return Contents.model_validate(await self._page.do("menu", key=self._key))

    async def pick(self, index: int) -> None:
        await self._page.once("pick", key=self._key, index=index)

    async def explore(self) -> AsyncIterator[Contents]:
        """What it shows as each submenu is opened in turn, until nothing new has come for a while."""
        seen: set[str] = set()
        patience = _LOOKS_FOR_SLIDER if "effort_slider" in self._page.row.selectors else 0
        end = time.monotonic() + WAIT_S
        while True:
            await asyncio.sleep(POLL_S)
            shown = await self.contents()
            if patience and shown.options and not (shown.slider or seen):
                patience -= 1
                continue
            yield shown
            if submenus := [n for n, each in enumerate(shown.options) if each.submenu and each.title not in seen]:
                seen.add(shown.options[submenus[0]].title)
                await self.pick(submenus[0])
                end = time.monotonic() + WAIT_S
            elif time.monotonic() > end:
                return

    async def slide_to(self, stop: int) -> None:
        """One arrow key at a time, for as long as the slider follows. It stays where it is if it has no such stop."""
        slider = (await self.contents()).slider
        for _ in self._page.row.slider_stops:
            if not slider or slider.stop == stop or stop > slider.last or not await self._page.do("focusSlider"):
                return
            await self._page.press_key("ArrowRight" if stop > slider.stop else "ArrowLeft")
            before, end = slider, time.monotonic() + WAIT_S
            while (slider := (await self.contents()).slider) == before:
                if time.monotonic() > end:
                    return
                await asyncio.sleep(POLL_S)


@asynccontextmanager
async def opened(page: ChatPage, key: str) -> AsyncIterator[Menu]:
    await page.once("open", key=key)
    yield (menu := Menu(page, key))
    for _ in range(2):  # the first may close only a submenu
        await page.press_key("Escape")
        await asyncio.sleep(POLL_S)
        if not (await menu.contents()).options:
            break
