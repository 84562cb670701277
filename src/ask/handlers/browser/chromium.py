"""One Chromium, started or attached to, and the windows that we open in it."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import BrowserContext, CDPSession, Dialog, Error, Page, Playwright, async_playwright

from ask.handlers.browser import program
from ask.process import without_keys
from ask.records.call import Failure
from ask.records.request import Settings

_START_MS = 60_000
_CLOSE_S = 10
_DRIVEN = (
    "--enable-automation",
    "--remote-debugging-pipe",  # a port would be open to every local process, and the pipe's end ends the browser
    "--no-startup-window",  # that window would take the focus
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
)


@dataclass(frozen=True)
class Window:
    id: int
    page: Page


@dataclass(frozen=True)
class _Connection:
    context: BrowserContext
    session: CDPSession
    resources: AsyncExitStack


def reason(error: Error) -> str:
    """Playwright's message without the name of the call and the log that follows."""
    return error.message.partition("\n")[0].split(": ", 1)[-1].strip()


class Chromium:
    """Starts when the first window is wanted, and again if the person has quit it meanwhile."""

    def __init__(self, settings: Settings, profile: Path) -> None:
        self._settings, self._profile = settings, profile
        self._connection: asyncio.Task[_Connection] | None = None
        self._lost = False
        self._tidying: list[asyncio.Task[None]] = []

    @asynccontextmanager
    async def window(self) -> AsyncIterator[Window]:
        """A new unfocused window. Its closing only begins with the block's end, so a reply reaches the disk first."""
        if self._connection is None or self._lost:
            self._lost = False
            self._connection = asyncio.create_task(self._connect(self._connection))
        # Shielded, since a window that is cancelled while it opens would be left open.
        opening = asyncio.create_task(self._open(self._connection))
        try:
            yield await asyncio.shield(opening)
        finally:
            self._tidying.append(asyncio.create_task(_close_window(opening)))

    async def close(self) -> None:
        await asyncio.gather(*self._tidying, return_exceptions=True)
        await _disconnect(self._connection)

    async def _connect(self, earlier: asyncio.Task[_Connection] | None) -> _Connection:
        await _disconnect(earlier)
        try:
            async with AsyncExitStack() as stack:
                if not self._settings.cdp_url:
                    await stack.enter_async_context(program.locked(self._profile))
                playwright = await stack.enter_async_context(async_playwright())
                context = await (self._attach if self._settings.cdp_url else self._launch)(playwright, stack)
                assert context.browser
                context.browser.once("disconnected", lambda _: setattr(self, "_lost", True))
                return _Connection(context, await context.browser.new_browser_cdp_session(), stack.pop_all())
        except BaseException:
            self._lost = True
            raise

    async def _launch(self, playwright: Playwright, stack: AsyncExitStack) -> BrowserContext:
        path = program.find_browser()
        try:
            context = await playwright.chromium.launch_persistent_context(
                self._profile,
                executable_path=path,
                # Playwright's own list opens a window, and turns off the sandbox and other protections.
                ignore_default_args=True,
                args=[*program.flags(self._profile), *_DRIVEN, *(program.HEADLESS if self._settings.headless else ())],
                headless=bool(self._settings.headless),
                env=dict(without_keys()),
                no_viewport=True,
                accept_downloads=False,
                handle_sigint=False,  # Ctrl-C reaches the driver too, and we close in order
                timeout=_START_MS,
            )
        except Error as error:
            said = [line.partition("[err] ")[2] for line in error.message.splitlines() if "[err] " in line]
            raise Failure(
                "blocked",
                f"{path} did not start ({(said[-1] if said else reason(error))[:300]}); quit any browser that has "
                f"{self._profile} open, try --headless, or set $ASK_BROWSER to another",
                unbilled=True,
            ) from error
        stack.push_async_callback(_quit, context)
        return context

    async def _attach(self, playwright: Playwright, _: AsyncExitStack) -> BrowserContext:
        try:
            browser = await playwright.chromium.connect_over_cdp(
                self._settings.cdp_url or "", no_defaults=True, timeout=_START_MS
            )
        except Error as error:
            raise Failure(
                "blocked",
                f"no browser answers at --cdp-url ({reason(error)}); start Chrome with --remote-debugging-port and "
                "a --user-data-dir of its own",
                unbilled=True,
            ) from error
        # With no listener, Playwright would dismiss the dialogs in the person's own windows.
        browser.contexts[0].on("dialog", lambda _: None)
        return browser.contexts[0]

    async def _open(self, connecting: asyncio.Task[_Connection]) -> Window:
        connection = await connecting
        mark = f"about:blank#ask-{secrets.token_hex(8)}"  # finds our page without asking the person's pages anything
        try:
            target = await connection.session.send(
                "Target.createTarget",
                {"url": mark, "newWindow": True, "background": True, "width": 1280, "height": 900},
            )
            async with asyncio.timeout(_START_MS / 1000):
                while not (pages := [page for page in connection.context.pages if page.url == mark]):
                    await connection.session.send("Target.getTargetInfo", target)  # fails if it was closed
                    await asyncio.sleep(0.05)
            pages[0].on("dialog", _dismiss)
            # Editors ignore input in a page that believes itself unfocused.
            session = await connection.context.new_cdp_session(pages[0])
            await session.send("Emulation.setFocusEmulationEnabled", {"enabled": True})
            return Window((await connection.session.send("Browser.getWindowForTarget", target))["windowId"], pages[0])
        except (Error, TimeoutError) as error:
            detail = "the browser did not open a window; nothing was sent, so `run --retry` is safe"
            raise Failure("failed", detail, unbilled=True) from error


async def _dismiss(dialog: Dialog) -> None:
    with suppress(Error):
        await (dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss())


async def _close_window(opening: asyncio.Task[Window]) -> None:
    with suppress(Failure, Error, TimeoutError):
        await asyncio.wait_for((await opening).page.close(), _CLOSE_S)


async def _quit(context: BrowserContext) -> None:
    with suppress(Error, TimeoutError):
        await asyncio.wait_for(context.close(), _CLOSE_S)


async def _disconnect(connecting: asyncio.Task[_Connection] | None) -> None:
    if connecting:
        with suppress(Failure, Error):
            await (await connecting).resources.aclose()
