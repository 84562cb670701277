"""Starts browsers and displays for the tests, and calls the handler as the engine does."""

import asyncio
import os
import shlex
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import httpx

from ask.handlers.browser import BrowserHandler
from ask.handlers.browser.program import HEADLESS
from ask.records.call import Call, Failure, Reply
from ask.records.request import Settings
from ask.records.seat import Seat
from tests.support.user import need, wait_until

PROMPT = (
    "First check word: amber-17\n\nShould the job queue move from Redis to PostgreSQL?\n\n"
    + "".join(f"Fact {'abcdefghij'[n % 10] * (n // 10 + 1)}: the failover in March lost jobs.\n" for n in range(40))
    + "\nLast check word: otter-42\n\nHandler: the seat under test\n"
)
# These spare Chromium work that no test looks at: fewer pixels, fewer processes and no experiments.
THRIFTY = (
    *("--disable-gpu", "--disable-software-rasterizer", "--force-device-scale-factor=0.5"),
    *("--force-prefers-reduced-motion", "--disable-site-isolation-trials", "--disable-field-trial-config"),
    *("--disable-extensions", "--disable-component-extensions-with-background-pages"),
    *(flag for flag in HEADLESS if flag != "--headless"),
)


def long_packet():
    """Over 100,000 characters of what editors like to change."""
    block = (
        "## Part {n} 🚀 👩‍💻 naïve 漢字\n\n\n- **bold**, _under_, `tick` and <b>tags</b> &amp; https://example.org/{n}\n"
        '1. two  spaces -- “curly” "straight"\n\n```python\ndef f_{n}(x):\n    if x < 1 and y > 2:\n\n'
        "\treturn x ** 2  # tab\n```\n> quoted\n\n"
    )
    return f"First check word: amber-17\n\n{''.join(block.format(n=n) for n in range(460))}Last check word: otter-42"


def loopback_chromium(folder):
    """A Chromium that can reach no other host, whatever a test or the product asks of it."""
    path = folder / "loopback-chromium"
    path.write_text(
        f"#!/bin/sh\nPATH={shlex.quote(os.environ['PATH'])} exec {shlex.join([need('chromium'), *THRIFTY])} "
        "--disable-background-networking --no-proxy-server "
        "'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' \"$@\"\n"
    )
    path.chmod(0o755)
    return path


@contextmanager
def running(*argv, **options):
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, **quiet | options) as child:
        try:
            yield child
        finally:
            child.terminate()
            try:
                child.wait(10)
            except subprocess.TimeoutExpired:
                child.kill()


@contextmanager
def own_browser(program, profile, *args, env=None):
    """A browser that the person runs, and the address to attach to."""
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    flags = [f"--user-data-dir={profile}", "--remote-debugging-port=0", "--no-first-run", "--password-store=basic"]
    with running(program, *flags, *sandbox, *args, env=env):
        port = profile / "DevToolsActivePort"
        wait_until(lambda: port.exists() and "\n" in port.read_text(), "the browser to start")
        yield f"http://127.0.0.1:{port.read_text().split()[0]}"


def journals(ask):
    return "".join(path.read_text() for path in ask.runs.glob("**/journal.jsonl"))


def pages(cdp_url):
    """The address of each page that a browser has open, with its id."""
    targets = httpx.get(f"{cdp_url}/json/list", trust_env=False).json()
    return {target["url"]: target["id"] for target in targets if target["type"] == "page"}


def close_page(cdp_url, url):
    """Close a window from outside, as its owner would."""
    target = wait_until(lambda: pages(cdp_url).get(url), f"a page at {url}")
    httpx.get(f"{cdp_url}/json/close/{target}", trust_env=False).raise_for_status()


class Desktop:
    """An X display with a window manager."""

    def __init__(self, display):
        self.env = {"DISPLAY": display}

    def xdotool(self, *args):
        done = subprocess.run([need("xdotool"), *args], env=self.env, capture_output=True, text=True, check=False)
        if args[0] == "search" and "BadWindow" in done.stderr:  # one closed while it was looking, which ends the search
            return self.xdotool(*args)
        return done.stdout.split()

    def windows(self, title):
        return self.xdotool("search", "--onlyvisible", "--name", title)


@contextmanager
def desktop(folder):
    with running(
        need("Xvfb"), "-displayfd", "1", "-screen", "0", "1400x1000x24", "-noreset", stdout=subprocess.PIPE
    ) as xvfb:
        screen = Desktop(f":{int(xvfb.stdout.readline())}")
        # Openbox announces its desktops before it is ready to show a window, and runs this command only after.
        startup = ("--startup", shlex.join([need("touch"), str(ready := Path(folder, "openbox-ready"))]))
        with running(need("openbox"), *startup, env=screen.env | {"HOME": str(folder)}):
            wait_until(ready.exists, "the window manager")
            yield screen


@dataclass
class Heard:
    """What a call emitted, and how it ended."""

    texts: list = field(default_factory=list)
    tokens: list = field(default_factory=list)
    screenshots: list = field(default_factory=list)
    window_id: int | None = None
    reply: Reply | None = None
    failure: Failure | None = None

    @property
    def outcome(self):
        return self.failure.outcome if self.failure else "responded"

    def text(self, text, *, replace=False):
        assert replace
        self.texts.append(text)

    def status(self, words):
        pass

    def resume_token(self, token):
        self.tokens.append(token)

    def screenshot(self, png):
        self.screenshots.append(png)

    def window(self, window_id):
        self.window_id = window_id


class Driver:
    """One handler on an event loop of its own, so that many tests share its Chromium."""

    def __init__(self, **settings):
        self.handler = BrowserHandler(Settings(**settings))
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self.handler.close(), self._loop).result(60)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def start(self, site, prompt=PROMPT, *, token=None, timeout=180, heard=None, **seat):
        """Begin a call, and return the future of its Heard."""
        seat = Seat(**{"name": "seat", "provider": "browser", "site": site} | seat)
        call = Call(seat, prompt, self._loop.time() + timeout, resume_token=token)
        return asyncio.run_coroutine_threadsafe(self._call(call, heard or Heard()), self._loop)

    def __call__(self, *args, **options):
        return self.start(*args, **options).result()

    async def _call(self, call, heard):
        try:
            async with asyncio.timeout_at(call.deadline) as limit:
                heard.reply = await self.handler(replace(call, is_out_of_time=limit.expired), heard)
        except Failure as failure:
            heard.reply, heard.failure = failure.reply, failure
        return heard
