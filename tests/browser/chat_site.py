"""A chat site on loopback whose every page follows a plan, and which records what it is sent."""

import json
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.browser import installs
from tests.support.server import answer_text, check_line

PAGES = Path(__file__).with_name("pages")
SELECTORS = {
    "composer": "#box",
    "send": "#send",
    "busy": "#stop",
    "done": ".bot .copy",
    "answer": ".bot .text",
    "user": ".user",
}

# The steps of a turn. HOLD waits until the test sets `released`; ANSWER is a well-formed answer to what was sent.
BUSY, IDLE, DONE, HOLD, NEXT = ("busy", True), ("busy", False), ("done", None), ("hold", None), ("next", None)
ANSWER = ("answer", None)
HELD = [BUSY, HOLD, ANSWER, IDLE, DONE]


@dataclass
class Plan:
    name: str
    steps: list
    editor: str = "textarea"
    address: str | None = "push"  # how the conversation gets its address: "push", "load" or never
    on_load: str = ""  # JavaScript
    title: str | None = None
    cut: list = field(default_factory=list)  # spans that the page drops as it sends
    fold: int = 0  # the user's message is shown up to here
    deaf: bool = False  # nothing on the page shows that the button was pressed


@dataclass
class Sent:
    text: str
    labels: list
    cookie: str | None


class ChatSite(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.plans, self.walls, self.sent = {}, {}, {}
        self.holding = set()  # the pages that have reached HOLD
        self.visits = []  # (path, cookie)
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def page(self, name, *steps, site=None, **plan):
        """Serve a chat, and return the `site:` mapping of a roster for it."""
        self.plans[name] = Plan(name, list(steps) or [BUSY, ANSWER, IDLE, DONE], **plan)
        self.sent[name] = []
        if self.plans[name].editor in ("prosemirror", "quill", "lexical"):
            installs.editors()
        return {"url": f"{self.url}/{name}/", **SELECTORS, **(site or {})}

    def seats(self, *names, steps=(), **plan):
        """Roster entries for seats on this site, each with a chat of its own name."""
        return {name: {"provider": "browser", "site": self.page(name, *steps, **plan)} for name in names}

    def wall(self, name, html, status=200, headers=None):
        """Serve this in place of the chat."""
        self.walls[name] = html, status, headers or {}
        self.sent.setdefault(name, [])
        return {"url": f"{self.url}/{name}/", **SELECTORS}

    def steps(self, name, text):
        answer = ("text", f"{answer_text(who=name)}\n{check_line(text)}")
        return [answer if step == ANSWER else step for step in self.plans[name].steps]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def respond(self, body, kind="text/html", status=200, headers=None):
        data = body.encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": f"{kind}; charset=utf-8", **(headers or {})}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def do_GET(self):
        site, (name, _, rest) = self.server, self.path[1:].partition("/")
        site.visits.append((self.path, self.headers["Cookie"]))
        if name.endswith(".js"):
            folder = PAGES if (PAGES / name).exists() else installs.editors()
            return self.respond((folder / name).read_text(encoding="utf-8"), "text/javascript")
        if name in site.walls:
            html, status, headers = site.walls[name]
            return self.respond(html, status=status, headers=headers)
        if name not in site.plans:
            return self.respond("Not found", status=404)
        plan = asdict(site.plans[name])
        if rest.startswith("c/") and int(rest[2:]) < len(site.sent[name]):
            text = site.sent[name][int(rest[2:])].text
            plan["conversation"] = {"text": text, "steps": site.steps(name, text)}
        scripts = "<script>const plan = " + json.dumps(plan).replace("<", "\\u003c") + "</script>"
        if plan["editor"] not in ("textarea", "contenteditable"):
            scripts += f'<script src="/{plan["editor"]}.js"></script>'
        return self.respond((PAGES / "chat.html").read_text(encoding="utf-8").replace("<!-- PLAN -->", scripts))

    def do_POST(self):
        site, (name, _, verb) = self.server, self.path[1:].partition("/")
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if verb == "hold":
            site.holding.add(name)
            site.released.wait(300)
            return self.respond("")
        site.sent[name].append(Sent(**body, cookie=self.headers["Cookie"]))
        turn = {"address": f"/{name}/c/{len(site.sent[name]) - 1}", "steps": site.steps(name, body["text"])}
        return self.respond(json.dumps(turn), "application/json")
