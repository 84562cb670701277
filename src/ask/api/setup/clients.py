"""Where each coding agent keeps its skills and its MCP servers, and what its entry for ask says."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ask.handlers.agents.programs import PROGRAMS
from ask.handlers.providers import PROVIDERS
from ask.request import roster as rosters

# What a run reads from its environment, besides keys.
_SURROUNDINGS = (
    *("ASK_ROSTER", "ASK_RUN_ROOT", "ASK_MODEL_CACHE", "ASK_BROWSER", "SCILLM_BASE_URL"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"),
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", "SSL_CERT_FILE"),
)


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


def entry(client: str, launcher: list[str]) -> dict[str, Any]:
    """Codex hands a server few variables, and Gemini no keys, unless they are named. No value is ever written."""
    command: dict[str, Any] = {"command": launcher[0], "args": [*launcher[1:], "mcp"]}
    if client == "claude":
        return {"type": "stdio", **command, "env": {}}
    if client == "codex":
        homes = filter(None, (program.home_variable for program in PROGRAMS.values()))
        return command | {"env_vars": [*_keys(), *_SURROUNDINGS, *homes]}
    if client == "gemini":
        return command | {"env": {name: f"${{{name}:-}}" for name in _keys()}}
    return command


def _keys() -> list[str]:
    own = rosters.load(None).key_variables
    logins = [name for program in PROGRAMS.values() for name in program.login_variables]
    return sorted({*own, *logins, *(name for provider in PROVIDERS.values() for name in provider.key_envs)})
