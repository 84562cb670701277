"""`ask mcp` serves ask's tools to a coding agent."""

import sys

from ask import extras
from ask.cli import help_layout, output
from ask.cli.program import program_name
from ask.records.errors import BadInput

HELP_HEADING = "Connect a coding agent"
HELP_ORDER = 720


def require_sdk() -> None:
    if problem := extras.missing("mcp"):
        raise BadInput(f"The MCP server cannot run: {problem}.")


@help_layout.command()
def mcp() -> None:
    """Serve MCP on standard input and output.

    A coding agent starts this itself, once `setup` has told it how.
    """
    require_sdk()
    from ask import mcp_server

    if sys.stdin.isatty():
        output.say(f"Waiting for an MCP client. To connect one, press Ctrl-D and run `{program_name()} setup`.")
    mcp_server.serve()
