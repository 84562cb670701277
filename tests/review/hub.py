"""A stand-in for GitHub with one pull request, which the real `gh` reaches through a Unix socket."""

import json
import re
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from tests.review import tools
from tests.support.builders import git

HOST, REPOSITORY, NUMBER = "git.example.test", "shop/pay", 7
TOKEN = "dummy-token-of-the-tests"
_PULL = f"/api/v3/repos/{REPOSITORY}/pulls/{NUMBER}"
_PAGE = 2


class Hub(socketserver.ThreadingUnixStreamServer):
    """Whatever host `gh` asks for, it connects only to this socket."""

    daemon_threads = True

    def __init__(self, ask):
        self._folder = tempfile.TemporaryDirectory()  # since a socket's path must be short
        super().__init__(f"{self._folder.name}/hub", _Handler)
        self.ask, self.reviews, self.comments, self.requests = ask, [], [], []
        self.user = {"login": "reviewer", "type": "User"}
        self.refusal = None  # the status that every post gets
        ask.install(tools.program("gh"))
        ask.write(ask.home / ".config/gh/config.yml", f"version: 1\nhttp_unix_socket: {self.server_address}\n")
        ask.env |= {"GH_HOST": HOST, "GH_ENTERPRISE_TOKEN": TOKEN, "GH_NO_UPDATE_NOTIFIER": "1", "DO_NOT_TRACK": "1"}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self._folder.cleanup()

    def open(self):
        """Makes a pull request of what the user has not committed."""
        git(self.ask, "remote", "add", "origin", f"https://{HOST}/{REPOSITORY}.git")
        self.base = git(self.ask, "rev-parse", "HEAD").strip()
        git(self.ask, "checkout", "-qb", "retry")
        self.push()

    def push(self):
        git(self.ask, "add", "-A")
        git(self.ask, "commit", "-qm", "Retry with a new key")
        self.head = git(self.ask, "rev-parse", "HEAD").strip()
        self.diff = git(self.ask, "diff", f"{self.base}...{self.head}")
        for comment in self.comments:
            comment["line"] = None  # as for one that is outdated

    def accepts(self, comment):
        """GitHub takes a comment only if its lines are in one hunk, and a range only if it has two."""
        file = self.diff.partition(f"+++ b/{comment['path']}\n")[2].partition("\ndiff --git")[0]
        hunks = [range(int(a), int(a) + int(n or 1)) for a, n in re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", file)]
        first, last = comment.get("start_line"), comment["line"]
        return first != last and any(last in hunk and (first or last) in hunk for hunk in hunks)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body, **headers):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        kind = "text/plain" if isinstance(body, str) else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def is_let_in(self):
        self.server.requests.append((self.command, self.headers["Host"], self.path))
        if (self.headers["Host"], self.headers["Authorization"]) == (HOST, f"token {TOKEN}"):
            return True
        return self.reply(401, {"message": "Bad credentials"})

    def do_GET(self):
        hub, address = self.server, urlsplit(self.path)
        listed = {f"{_PULL}/reviews": hub.reviews, f"{_PULL}/comments": hub.comments}.get(address.path)
        if not self.is_let_in():
            return
        if listed is not None:
            page = int(parse_qs(address.query).get("page", [1])[0])
            more = {"Link": f'<https://{HOST}{address.path}?page={page + 1}>; rel="next"'}
            self.reply(200, listed[(page - 1) * _PAGE : page * _PAGE], **more if listed[page * _PAGE :] else {})
        elif address.path == _PULL:
            self.reply(200, hub.diff)
        elif address.path == "/api/v3/user" and hub.user["type"] == "User":
            self.reply(200, hub.user)
        else:
            self.reply(403, {"message": "Resource not accessible by integration"})

    def do_POST(self):
        hub, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.is_let_in():
            return
        if self.path == "/api/graphql":
            self.view(body["variables"])
        elif hub.refusal or self.path != f"{_PULL}/reviews":
            self.reply(hub.refusal or 404, {"message": "Resource not accessible"})
        elif len(body["body"]) > 65_536 or not all(map(hub.accepts, body["comments"])):
            self.reply(422, {"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]})
        else:
            by = {"user": hub.user, "author_association": "NONE"}
            hub.reviews.append(body | by)
            hub.comments += [each | by for each in body["comments"]]
            self.reply(200, {"id": len(hub.reviews)})

    def view(self, asked):
        if (f"{asked['owner']}/{asked['repo']}", asked["pr_number"]) != (REPOSITORY, NUMBER):
            error = {"type": "NOT_FOUND", "message": "Could not resolve to a PullRequest."}
            return self.reply(200, {"data": {"repository": {"pullRequest": None}}, "errors": [error]})
        found = {
            "number": NUMBER,
            "title": "Retry payments",
            "body": "The gateway times out at night.",
            "url": f"https://{HOST}/{REPOSITORY}/pull/{NUMBER}",
            "baseRefOid": self.server.base,
            "headRefOid": self.server.head,
        }
        return self.reply(200, {"data": {"repository": {"pullRequest": found}}})
