"""What gemini has no flags for is set in files of its working folder."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ask.handlers.agents.child import WORKSPACE, Start

POLICY_FILE, SYSTEM_FILE = "tools.toml", "system.md"

_DENY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 998\n'
_ALLOW = '[[rule]]\ntoolName = "{}"\ndecision = "allow"\npriority = 999\n'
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
_KEY_ONLY = {"security": {"auth": {"selectedType": "gemini-api-key"}}}  # or a login that was once chosen would win
_MENTION = re.compile(r"(?<!\\)@(?=\S)")


def furnish(start: Start, home: Path, metered: bool, system_prompt: str, tools: tuple[str, ...] = ()) -> None:
    (start.aside / POLICY_FILE).write_text(_DENY + "".join(map(_ALLOW.format, tools)))
    (start.aside / SYSTEM_FILE).write_bytes(os.fsencode(system_prompt.replace(WORKSPACE, str(start.workspace))))
    (start.cwd / ".geminiignore").write_text("*\n")  # so that no `@path` names the files below
    settings = _SETTINGS | (_KEY_ONLY if start.has_key else {} if metered else _LOGIN_ONLY)
    if start.workspace:
        # Through a variable, since its flag splits a path at a comma and its settings expand a $ in one.
        start.env["ASK_WORKSPACE"] = str(start.workspace)
        settings["context"] = settings["context"] | {"includeDirectories": ["$ASK_WORKSPACE"]}
    (folder := start.cwd / ".gemini").mkdir()
    (folder / "settings.json").write_text(json.dumps(settings))
    _pin_dotenv(folder / ".env", home)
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
