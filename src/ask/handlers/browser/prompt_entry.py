"""Everything before the send: the page loaded, and the prompt whole in its composer."""

import asyncio
import time

from ask.handlers.browser import readback
from ask.handlers.browser.page import POLL_S, ChatPage, Look
from ask.handlers.browser.page_problems import ProblemWatcher
from ask.records.call import Failure

HOW_TO_FIX = "`doctor --browser` shows which selectors to fix in the roster"

_LOAD_S = 5  # a page with a request that hangs never counts as loaded
_SETTLE_S = 3
_MODE_S = 1
_MODE_PRESSES = 5  # a page that is still starting up ignores the first
_PLACEHOLDER_CHARS = 60  # such as "[Pasted text #1]"


async def check_selectors(page: ChatPage) -> None:
    counts: dict[str, int | None] = await page.do("count")
    if wrong := [key for key, count in counts.items() if count is None]:
        detail = f"its site's `{wrong[0]}` is not a CSS selector: {page.row.selectors[wrong[0]]}; fix it in the roster"
        raise Failure("failed", detail)


def wrong_mode(page: ChatPage) -> Failure:
    return Failure(
        "blocked",
        f"{page.row.place} is in a mode other than plain chat, which may spend another quota, so nothing was sent; "
        "switch it back in the window that `login` opens, or fix its `chat_mode` selector, then `run --retry`",
    )


async def wait_for_composer(page: ChatPage, problems: ProblemWatcher) -> Look:
    """Until the page takes text as a plain chat. A site that opens in another mode is switched back."""
    end, usable_since, presses = time.monotonic() + page.row.wait_s, None, 0
    while True:
        look, now = await page.look(), time.monotonic()
        clear = problems.clear(look)
        if clear and look.wrong_mode:
            if presses == _MODE_PRESSES:
                raise wrong_mode(page)
            await page.do("leaveMode")
            usable_since, presses = None, presses + 1
            await asyncio.sleep(_MODE_S)
        elif clear and look.editor:
            # Only from the second look on, so that the page's scripts have taken the composer over.
            if usable_since and (look.loaded or now - usable_since > _LOAD_S):
                return look
            usable_since = usable_since or now
        else:
            usable_since = None
            if clear and now > end:
                raise Failure(
                    "failed", f"no `composer` showed on {page.row.place} in {page.row.wait_s:g} s; {HOW_TO_FIX}"
                )
        await asyncio.sleep(POLL_S)


async def fill(page: ChatPage, prompt: str, before: Look) -> str:
    """Put the prompt in, and return the draft: the prompt itself, or next to nothing if it became an attachment."""
    draft = ""
    for _ in range(2):  # a page that was still starting up may wipe the first paste
        await page.do("insert", text=prompt.replace("\r\n", "\n").replace("\r", "\n"), editor=page.row.editor)
        changed = time.monotonic()
        while time.monotonic() - changed < _SETTLE_S:
            await asyncio.sleep(POLL_S)
            if draft != (latest := await page.do("draft")):
                draft, changed = latest, time.monotonic()
            if readback.same_draft(prompt, draft):
                return draft
            if len(draft) < _PLACEHOLDER_CHARS and (await page.look()).attachments > before.attachments:
                return draft
        if draft.strip():
            break
    held = f"changed the packet ({len(draft):,} characters came back for {len(prompt):,})"
    way_out = "shorten the brief or its attachments, or set the site's `editor`"
    if not draft.strip():
        held, way_out = "stayed empty", "if the screenshot shows an attachment, give its selector as `attachment`"
    raise Failure("truncated", f"the editor on {page.row.place} {held}, so nothing was sent; {way_out}")
