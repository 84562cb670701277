"""What gemini has no flags for is set in files of its working folder."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ask.handlers.agents.child import Start

POLICY_FILE, SYSTEM_FILE = "no-tools.toml", "system.md"

_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
_SETTINGS: dict[str, Any] = {
    "context": {"includeDirectoryTree": False, "fileFiltering": {"respectGeminiIgnore": True}},
    "experimental": {"enableAgents": False, "autoMemory": False},  # `@generalist` in a brief would summon one
    "general": {"maxAttempts": 1},  # it prints the text of every try, run together
    "hooksConfig": {"enabled": False},
    "ide": {"enabled": False},
    "skills": {"enabled": False},
}
# It can also hold a key in the system's keychain, which no cleaning of the environment removes.
_LOGIN_ONLY = {"security": {"auth": {"enforcedType": "oauth-personal"}}}
_MENTION = re.compile(r"(?<!\\)@(?=\S)")


def furnish(start: Start, home: Path, metered: bool, system_prompt: str) -> None:
    (start.aside / POLICY_FILE).write_text(_POLICY)
    (start.aside / SYSTEM_FILE).write_text(system_prompt)
    (start.cwd / ".geminiignore").write_text("*\n")  # so that no `@path` names the files below
    (settings := start.cwd / ".gemini").mkdir()
    (settings / "settings.json").write_text(json.dumps(_SETTINGS if metered else _SETTINGS | _LOGIN_ONLY))
    _pin_dotenv(settings / ".env", home)
    if _includes_folders(home) and _MENTION.search(start.stdin):
        start.stdin = _MENTION.sub(r"\\@", start.stdin)
        start.warnings.append(
            "each @ in the packet was sent as \\@, or gemini would upload files from the includeDirectories of its "
            "settings; a `profile` without that setting avoids this"
        )


def _pin_dotenv(path: Path, home: Path) -> None:
    """It loads the nearest .env above its folder, and in the temporary folder that could be another user's."""
    if own := next((file for file in (home / ".gemini/.env", home / ".env") if file.is_file()), None):
        with suppress(OSError):
            path.symlink_to(own)
            return
    path.touch()


def _includes_folders(home: Path) -> bool:
    """Whether the user's settings add folders to every workspace. A workspace's settings cannot take them out."""
    try:
        settings = (home / ".gemini/settings.json").read_bytes()
    except OSError:
        return False
    return bool(re.search(rb'"includeDirectories"(?!\s*:\s*\[\s*\])', settings))  # JSON with comments
