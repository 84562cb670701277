"""Runs the real coding agents as clients of the MCP server."""

import subprocess

from tests.agents.vendors import events

# A scripted model calls at once, so the client must wait for the server before its first turn.
_WAITING = ("required=true", "startup_timeout_sec=100", "default_tools_approval_mode=approve")
CODEX = ["codex", *(f"--config=mcp_servers.ask.{each}" for each in _WAITING), "exec", "--skip-git-repo-check"]


def client(ask, *argv):
    done = subprocess.run(
        argv, cwd=ask.cwd, env=ask.env, input="", capture_output=True, text=True, timeout=200, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def in_namespace(tool):
    """A call of one of ask's tools, as a model makes it to Codex."""

    def reply(got):
        said = list(events(got, tool))
        said[1]["item"]["namespace"] = "mcp__ask"
        got.stream(*said)

    return reply
