"""Opens a site and says which of its selectors are found. Nothing is sent."""

import asyncio
import time
from typing import Literal

from playwright.async_api import Error

from ask.handlers.browser import BrowserHandler, picker, prompt_entry
from ask.handlers.browser.chromium import reason
from ask.handlers.browser.page import POLL_S, ChatPage, WindowLost
from ask.handlers.browser.page_problems import ProblemWatcher
from ask.handlers.browser.sites import row_of
from ask.records.base import Record
from ask.records.call import Failure
from ask.records.seat import Seat

State = Literal["found", "missing", "invalid", "not shown"]

# The other selectors belong to a conversation, a menu or trouble, so an empty chat does not show them.
_ON_AN_EMPTY_CHAT = ("composer", "send", "model_picker", "effort_picker")
_SEND_S = 3


class Finding(Record):
    key: str
    selector: str
    state: State
    count: int


class SiteCheck(Record):
    seat: str
    url: str
    ok: bool
    problem: str | None = None
    editor: str | None = None
    model: str | None = None  # the model that the page shows as chosen
    selectors: tuple[Finding, ...] = ()


async def check(handler: BrowserHandler, seat: Seat) -> SiteCheck:
    problem = handler.route(seat).problem
    if not problem:
        try:
            async with handler.window(seat) as (_, page):
                # A page whose script never yields would hold a look for ever.
                return await asyncio.wait_for(_inspect(page, seat), 2 * page.row.wait_s + 30)
        except Failure as failure:
            problem = failure.detail
        except WindowLost:
            problem = "its window was closed; check again"
        except (Error, TimeoutError) as error:
            problem = f"the page could not be read ({reason(error) if isinstance(error, Error) else 'it hangs'})"
    return SiteCheck(seat=seat.name, url=row_of(seat).url, ok=False, problem=problem)


async def _inspect(page: ChatPage, seat: Seat) -> SiteCheck:
    problem = editor = model = None
    await page.open(page.row.url)
    try:
        await prompt_entry.check_selectors(page)
        editor = (await prompt_entry.wait_for_composer(page, ProblemWatcher(seat, page.row.place))).editor
        in_menus = await picker.read_menus(page, seat)
        model = picker.combined(await page.do("labels"), in_menus, page.row)["model_picker"]
    except Failure as failure:
        problem = failure.detail.removesuffix(f"; {prompt_entry.HOW_TO_FIX}")
    counts: dict[str, int | None] = await page.do("count")
    if editor and not counts["send"]:
        counts["send"] = await _count_send(page)
    findings = [
        Finding(key=key, selector=selector, state=_state(key, counts[key]), count=counts[key] or 0)
        for key, selector in page.row.selectors.items()
    ]
    if not problem and not counts["send"]:
        problem = "no `send` button showed"
    return SiteCheck(
        seat=seat.name,
        url=page.row.url,
        ok=not problem,
        problem=problem,
        editor=editor,
        model=model,
        selectors=tuple(findings),
    )


async def _count_send(page: ChatPage) -> int:
    """Many sites show their send button only beside a draft, so put one in for a moment."""
    draft = await page.do("draft")
    await page.do("insert", text=".", editor=page.row.editor)
    end = time.monotonic() + _SEND_S
    while not (count := (await page.do("count"))["send"]) and time.monotonic() < end:
        await asyncio.sleep(POLL_S)
    await page.do("insert", text=draft, editor=page.row.editor)
    return int(count)


def _state(key: str, count: int | None) -> State:
    if count is None:
        return "invalid"
    return "found" if count else "missing" if key in _ON_AN_EMPTY_CHAT else "not shown"
