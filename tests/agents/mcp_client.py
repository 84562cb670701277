"""The SDK's own client, on a real `ask mcp` process, for tests that are not async."""

import sys
from contextlib import contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support import forks
from tests.support.user import QUEUE, wait_until

BRIEF = Path(QUEUE).read_text(encoding="utf-8")
FRESH = (sys.executable, "-P", "-m", "ask", "mcp")


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def raw(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert sum(len(part.text.encode()) for part in result.content) < 9_900  # Codex adds a heading
        return result

    def __call__(self, tool, **arguments):
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content[0].text
        assert result.structured_content["next"]
        return result.structured_content

    def refused(self, tool, **arguments):
        result = self.raw(tool, **arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text

    def started(self, **arguments):
        return self("start", run=self("preview", brief=BRIEF, **arguments)["run"])["run"]

    def settled(self, run):
        """The first reply that does not say to wait."""

        def over():
            reply = self("wait", run=run)
            return None if reply["next"] == ["Call `wait`."] else reply

        return wait_until(over, "the run", timeout=180)

    def whole(self, tool, **arguments):
        pages = [self(tool, **arguments)]
        while offset := pages[-1].get("next_offset"):
            assert f"offset={offset}" in pages[-1]["next"][0]
            pages.append(self(tool, **arguments, offset=offset))
        return [page["text"] for page in pages]


@contextmanager
def connected(ask, argv=None, **options):
    """Without `argv`, the server is a fork where that is the same."""
    argv = argv or [*forks.python(ask.env), "-m", "ask", "mcp"]
    parameters = StdioServerParameters(command=argv[0], args=list(argv[1:]), env=ask.env, cwd=ask.cwd)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(parameters, **options)) as client:
        yield Agent(portal, client)
