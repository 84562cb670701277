"""`ask mcp` serves ask's tools to a coding agent."""

import os
import sys
from pathlib import Path

import click

from ask import extras
from ask.cli import help_layout, output
from ask.cli.program import program_name
from ask.records.errors import BadInput

HELP_HEADING = "Connect a coding agent"
HELP_ORDER = 720

project_option = click.option(
    "--project",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The project to serve, for an agent that starts its servers in another folder.",
)


def require_sdk() -> None:
    if problem := extras.missing("mcp"):
        raise BadInput(f"The MCP server cannot run: {problem}.")


@help_layout.command()
@project_option
def mcp(project: Path | None) -> None:
    """Serve MCP on standard input and output.

    A coding agent starts this itself, once `setup` has told it how.
    """
    require_sdk()
    from ask import mcp_server
    from ask.api import agent_policy

    if project:
        os.chdir(agent_policy.project_at(project))
    if sys.stdin.isatty():
        output.say(f"Waiting for an MCP client. To connect one, press Ctrl-D and run `{program_name()} setup`.")
    mcp_server.serve()
