"""One turn of a chat: the prompt is sent at most once, and the answer is taken only when it has finished."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from ask.handlers.base import AWAITING_TEXT, Emit
from ask.handlers.browser import picker, prompt_entry, readback
from ask.handlers.browser.chromium import reason
from ask.handlers.browser.markdown import is_copy_of, markdown
from ask.handlers.browser.page import POLL_S, ChatPage, Look, Part, WindowLost
from ask.handlers.browser.page_problems import ProblemWatcher, is_sign_in
from ask.handlers.browser.prompt_entry import HOW_TO_FIX
from ask.handlers.browser.sites import Row
from ask.records.call import Call, Failure, Reply

# The resume token from just before the send until the conversation has an address, which some never get.
UNADDRESSED = "sent, no address yet"

_ATTACHED = "the site turned the packet into an attachment, so the check words decide delivery"
_EMPTY_S = 5  # an empty answer may only be waiting for its first word


def check_token(token: str | None, row: Row) -> None:
    """Refuse a resume token that leads to no conversation, since sending again is for the person to ask for."""
    if token == UNADDRESSED:
        raise Failure(
            "failed",
            "the run was stopped after the packet was sent and before its conversation had an address, so it was not "
            "sent again; the answer may be in the site's history, and `run --retry` asks anew",
            unbilled=True,
        )
    if token and not row.holds(token):
        detail = "the saved conversation is not on this seat's site, so it was not opened; `run --retry` asks anew"
        raise Failure("failed", detail, unbilled=True)


class Turn:
    def __init__(self, page: ChatPage, call: Call, emit: Emit) -> None:
        self._page, self._row, self._call, self._emit = page, page.row, call, emit
        self._problems = ProblemWatcher(call.seat, page.row.place, call.prompt)
        self._which: dict[str, Any] = readback.ends(call.prompt)  # how page.js finds this turn
        self._collecting = bool(call.resume_token)
        self._sent = self._collecting
        self._address = call.resume_token or None
        self._seen_at = self._address  # the page's address when our message last showed
        self._start = ""  # and when it was sent
        self._attached = False
        self._reply = Reply()  # all that is known so far
        self._parts: list[Part] = []
        self._awaited = "the page"

    async def run(self) -> Reply:
        try:
            await prompt_entry.check_selectors(self._page)
            await (self._reopen() if self._collecting else self._send())
            await self._wait()
            return await self._take()
        except asyncio.CancelledError:
            if not self._call.is_out_of_time():
                raise  # the run was stopped
            step = self._after_loss()
            detail = f"time ran out while waiting for {self._awaited}; allow longer with --seat-timeout. {step}"
            raise await self._explained(Failure("timed_out", detail)) from None
        except WindowLost as lost:
            if not self._address and not is_sign_in(self._page.url):  # it may have appeared since the last look
                self._note_address(self._page.url)
            raise await self._explained(Failure("stale_tab", f"its window was closed. {self._after_loss()}")) from lost
        except Error as error:
            detail = f"the page could not be read ({reason(error)}). {self._after_loss()}"
            raise await self._explained(Failure("stale_tab" if self._sent else "failed", detail)) from error
        except Failure as failure:
            await self._explained(failure)
            raise

    async def _send(self) -> None:
        page, seat = self._page, self._call.seat
        self._emit.status(f"opening {self._row.place}")
        await page.open(self._row.url)
        empty = await prompt_entry.wait_for_composer(page, self._problems)
        await picker.choose(page, seat)
        self._emit.status("pasting")
        draft = await prompt_entry.fill(page, self._call.prompt, empty)
        self._attached = not readback.same_draft(self._call.prompt, draft)
        in_menus = await picker.read_menus(page, seat)
        labels = picker.combined(await self._press_send(draft), in_menus, self._row)
        self._reply = picker.confirmed(labels, seat, self._row)
        if self._attached:
            self._reply.warnings.append(_ATTACHED)

    async def _press_send(self, draft: str) -> picker.Labels:
        self._awaited = "the send button"
        end = time.monotonic() + self._row.wait_s
        while not (self._problems.clear(look := await self._page.look()) and look.can_send):
            if time.monotonic() > end and not look.can_send:
                cause = "its attachment never became ready" if self._attached else HOW_TO_FIX
                raise Failure("failed", f"no enabled `send` button showed, so nothing was sent; {cause}")
            await asyncio.sleep(POLL_S)
        self._which["before"], self._start, self._sent = look.before, look.url, True
        self._problems.sending(look)
        self._emit.resume_token(UNADDRESSED)
        try:
            labels: picker.Labels | None = await self._page.once("send", draft=draft)
        except Error:
            return {}  # the press itself made the page navigate; what follows shows whether it was sent
        if labels is None:
            self._sent = False
            self._emit.resume_token("")
            if (await self._page.look()).wrong_mode:
                raise prompt_entry.wrong_mode(self._page)
            raise Failure("failed", "the page changed the draft or its button, so nothing was sent; `run --retry`")
        return labels

    async def _reopen(self) -> None:
        assert self._address
        self._emit.status("collecting the earlier answer")
        if self._call.seat.model or self._call.seat.effort:
            self._reply = Reply(warnings=["the answer was collected later, so its model and tier are unconfirmed"])
        try:
            await self._page.open(self._address)
        except Failure as failure:
            raise Failure("stale_tab", f"{failure.detail}. {self._after_loss()}") from failure

    async def _wait(self) -> None:
        """Until the turn's done sign shows, with no busy or error sign, and the text has then stayed quiet."""
        began = present = active = restless = time.monotonic()
        started = False
        self._emit.status(AWAITING_TEXT)
        while True:
            look, now = await self._page.look(**self._which), time.monotonic()
            clear, changed = self._problems.clear(look), False
            if look.ours:
                self._seen_at = look.url
            if self._is_ours(look.url):
                present, changed = now, self._hear(look)
                started = started or self._has_started(look)
                if clear:
                    self._note_address(look.url)
            if clear and now - present > self._row.wait_s:
                raise Failure("stale_tab", f"its window left the conversation. {self._after_loss()}")
            if clear and not started and now - began > self._row.wait_s:
                raise self._never_started()
            if changed or look.busy or look.done or not started:
                active = now
            elif self._collecting and now - active > self._row.wait_s:
                # Some sites give an answer up when its window closes, and collecting that would never end.
                raise Failure("cut_off", f"the answer at {self._address} never finished; `run --retry` asks anew")
            if changed or look.busy or not (clear and look.done and present == now):
                restless = now
            elif now - restless >= self._row.quiet_s + (0 if self._reply.text else _EMPTY_S):
                return
            await asyncio.sleep(POLL_S)

    def _hear(self, look: Look) -> bool:
        """Pass on the answer so far, and say whether it has changed."""
        self._awaited = "the answer to finish"
        if not look.busy and not look.done:
            self._awaited = f"the site's `{'done' if look.parts else 'answer'}` selector to match ({HOW_TO_FIX})"
        if look.parts == self._parts or not look.parts:
            return False
        self._parts, text = look.parts, markdown(look.parts)
        if text == self._reply.text:
            return False
        self._reply = self._reply.model_copy(update={"text": text})
        self._emit.text(text, replace=True)
        return True

    def _has_started(self, look: Look) -> bool:
        taken = not self._collecting and not self._attached and not look.has_draft
        return look.message or look.busy or bool(look.parts) or taken or bool(self._address and not self._collecting)

    def _never_started(self) -> Failure:
        if self._collecting:
            return Failure("failed", f"{self._address} no longer shows the conversation; `run --retry` asks anew")
        return Failure("failed", f"pressing `send` did nothing that shows, and it was not pressed again; {HOW_TO_FIX}")

    async def _take(self) -> Reply:
        reply, prompt = self._reply, self._call.prompt
        if not reply.text:
            raise Failure("empty", "the turn finished with no text; see the screenshot, then `run --retry`")
        message: str | None = await self._page.do("message", **self._which)
        if message is not None and not self._attached:
            if self._collecting and readback.is_foreign(prompt, message):
                detail = f"{self._address} shows another conversation; `run --retry` asks anew"
                raise Failure("failed", detail, reply=Reply())
            delivery, warning = readback.delivery(prompt, message)
            warnings = [*reply.warnings, warning] if warning else reply.warnings
            reply = reply.model_copy(update={"delivery": delivery, "warnings": warnings})
        elif not (self._attached or self._collecting):
            reply = reply.model_copy(update={"delivery": "confirmed"})  # by the editor's read-back
        with suppress(Error, WindowLost):  # the answer is already in hand; a copy only has its exact source
            copied: str | None = await self._page.once("copy", **self._which)
            if copied and is_copy_of(copied, self._parts):
                reply = Reply.model_validate(reply.model_dump() | {"text": copied.strip()})
        return reply

    def _is_ours(self, url: str) -> bool:
        """False once the person, or the site, has taken the window to another page."""
        return self._seen_at in (None, url)

    def _note_address(self, url: str) -> None:
        if self._sent and not self._collecting and url not in (self._start, self._address) and self._row.holds(url):
            self._address = url
            self._emit.resume_token(url)

    def _after_loss(self) -> str:
        """Leave the token right for `run --retry`, and say what that will do."""
        if self._address:
            return f"`run --retry` collects the answer from {self._address} without sending again"
        if not self._sent:
            return "Nothing was sent, so `run --retry` is safe"
        self._emit.resume_token("")
        return "The conversation has no address to collect it from, so `run --retry` asks anew"

    async def _explained(self, failure: Failure) -> Failure:
        failure.reply, failure.unbilled = failure.reply or self._reply, not self._sent
        if png := await self._page.screenshot():
            self._emit.screenshot(png)
        return failure
