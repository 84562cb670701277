"""Starts the board as a user does, and a Chromium that can reach nothing but loopback."""

import json
import signal
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import THRIFTY
from tests.support.user import need

PATIENCE_MS = 60_000
FOREIGN = "foreign.test"
_PRECEDING = 2  # the DOM's bit for it


class Board:
    def __init__(self, ask, port=0):
        self._ask, self._process = ask, ask.start("board", "--json", "--port", port)
        printed = b""
        while not printed.endswith(b"}\n"):
            line = self._process.stdout.readline()
            assert line, self._process.stderr.read()
            printed += line
        self.link = json.loads(printed)["url"]
        self.port = urlsplit(self.link).port
        self.url = f"http://127.0.0.1:{self.port}"

    @contextmanager
    def client(self):
        """An HTTP client that has opened the launch link, and calls as one of the board's pages."""
        with httpx.Client(base_url=self.url, headers={"Origin": self.url}, trust_env=False, timeout=60) as client:
            client.get(self.link)
            yield client

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process.poll() is None:
            self._process.send_signal(signal.SIGINT)
            assert self._ask.finish(self._process, timeout=60).code == 0


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    rules = f"--host-resolver-rules=MAP {FOREIGN} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    with sync_playwright() as playwright:
        flags = [*THRIFTY, "--no-proxy-server", rules]
        yield playwright.chromium.launch(executable_path=need("chromium"), args=flags)


@contextmanager
def tab(browser, **options):
    """A page whose scripts throw nothing, and which breaks none of its own security policy."""
    with browser.new_context(reduced_motion="reduce", **options) as context:  # a spinner keeps a core busy
        context.set_default_timeout(PATIENCE_MS)
        faults = []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield context.new_page()
        assert not faults


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def reach(page, target):
    """Press Tab, or Shift and Tab, until it has the focus, as someone with no mouse does."""
    target = target.element_handle()
    for _ in range(120):
        if not (side := target.evaluate("it => document.activeElement.compareDocumentPosition(it)")):
            return
        page.keyboard.press("Shift+Tab" if side & _PRECEDING else "Tab")
    raise AssertionError(f"Tab never reaches {target}")


def status_is(page, words):
    expect(page.locator(".status .badge")).to_contain_text(words)


def fits_a_phone(page):
    """The page stays that narrow afterwards."""
    page.set_viewport_size({"width": 360, "height": 740})
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
