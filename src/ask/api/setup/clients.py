"""Where each coding agent keeps its skills and its MCP servers, and what its entry for ask says."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ask import environment
from ask.handlers.agents.programs import PROGRAMS
from ask.handlers.providers import PROVIDERS
from ask.request import roster as rosters

_PROJECT = "--project"


@dataclass(frozen=True)
class Places:
    config: Path
    skills: Path


def places(client: str, home: Path | None) -> Places:
    """A variable that moves a client's folder is honoured, unless `home` is given."""
    variable = None if home or client == "agy" else PROGRAMS[client].home_variable
    moved = Path(named).expanduser().absolute() if (named := os.environ.get(variable or "")) else None
    home = home or Path.home()
    if client == "claude":
        return Places((moved or home) / ".claude.json", (moved or home / ".claude") / "skills")
    folder, config = {
        "codex": (moved or home / ".codex", "config.toml"),
        "gemini": ((moved or home) / ".gemini", "settings.json"),
        "agy": (home / ".gemini" / "config", "mcp_config.json"),
    }[client]
    return Places(folder / config, folder / "skills")


def entry(client: str, launcher: list[str], project: str | None) -> dict[str, Any]:
    """Codex and Gemini withhold variables from a server unless its entry names them. No value is ever written."""
    arguments = [*launcher[1:], "mcp", *([_PROJECT, project] if project else [])]
    command: dict[str, Any] = {"command": launcher[0], "args": arguments}
    if client == "claude":
        return {"type": "stdio", **command, "env": {}}
    if client == "codex":
        return command | {"env_vars": _variables()}
    if client == "gemini":
        return command | {"env": {name: f"${{{name}:-}}" for name in _variables()}}
    return command


def project_in(entry: dict[str, Any] | None) -> str | None:
    match (entry or {}).get("args"):
        case [*_, flag, str(project)] if flag == _PROJECT:
            return project
    return None


def _variables() -> list[str]:
    names: set[str | None] = {*environment.SETTINGS, *rosters.load(None).key_variables}
    for provider in PROVIDERS.values():
        names.update(provider.key_envs)
    for program in PROGRAMS.values():
        names.update(
            [program.home_variable, program.key_variable, *program.login_variables, *program.billing_variables]
        )
    return sorted(filter(None, names))
