"""`ask setup` connects a coding agent to ask."""

from pathlib import Path

import click

from ask.api import agent_policy
from ask.api import setup as setting_up
from ask.cli import help_layout, options, output
from ask.cli.commands.mcp import project_option, require_sdk
from ask.cli.program import program_name
from ask.records.errors import BadInput

HELP_HEADING = "Connect a coding agent"
HELP_ORDER = 710

_CLIENTS = ("claude", "codex", "gemini", "agy")


@help_layout.command(example="setup --client claude")
@click.option(
    "--client",
    "chosen",
    type=click.Choice([*_CLIENTS, "all"]),
    multiple=True,
    metavar="NAME",
    help=f"{', '.join(_CLIENTS)} or all. Repeats.",
)
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 unless all is installed and current.")
@click.option("--remove", is_flag=True, help="Take out what this command put in.")
@click.option("--home", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Another home folder.")
@project_option
@options.as_json
def setup(
    chosen: tuple[str, ...], check: bool, remove: bool, home: Path | None, project: Path | None, as_json: bool
) -> int:
    """Give a coding agent the skills and the MCP server.

    The rest of its config file stays as it is. Whatever you have edited is left alone, and then this exits 1.
    """
    if not chosen:
        raise BadInput(f"Name the agent with --client: {', '.join(_CLIENTS)} or all.")
    if check and remove:
        raise BadInput("--check changes nothing, and --remove does. Give one of them.")
    if project and remove:
        raise BadInput("--remove takes out the whole entry, whatever its project. Leave out --project.")
    project = project and agent_policy.project_at(project)
    if not remove:
        require_sdk()
    mode: setting_up.Mode = "check" if check else "remove" if remove else "install"
    home = home and home.expanduser().absolute()
    names = [name for name in _CLIENTS if {name, "all"} & set(chosen)]
    parts = [part for name in names for part in setting_up.apply(name, mode, home, project)]
    ok = all(part.ok for part in parts)
    if as_json:
        output.print_json({"ok": ok, "parts": [part.model_dump() for part in parts]})
        return int(not ok)
    for part in parts:
        output.say(f"{part.client:<6}  {part.state:<9}  {part.path}", err=False)
        if part.detail:
            output.say(f"{'':<19}{part.detail[0].upper()}{part.detail[1:]}.", err=False)
    if check and any(part.state in ("absent", "outdated") for part in parts):
        output.say("Run this again without --check to install what is absent or outdated.")
    elif any(part.state in ("installed", "updated") for part in parts):
        output.say(f"Restart the agent. It may call only your roster's seats, which `{program_name()} doctor` lists.")
    return int(not ok)
