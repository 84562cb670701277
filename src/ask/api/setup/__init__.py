"""Connects coding agents: the skills and the MCP entry. Only what ask itself wrote is ever replaced or removed."""

import os
import shlex
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ask import system
from ask.api.setup import clients, configs
from ask.files import replacing
from ask.records.base import Record, sha256

Mode = Literal["install", "check", "remove"]
State = Literal["installed", "updated", "current", "removed", "absent", "outdated", "edited", "failed"]

_PACKAGE = Path(__file__).resolve().parents[2]
_CHECKOUT = _PACKAGE.parents[1]
_SKILLS = ("ask", "best-practices-roundtable")
_LEDGER = ".ask-setup.json"
_SERVER = "MCP server"
_EDITED = "it is not as ask wrote it, so it was left alone. Take it out yourself if you do not need it, and try again"


class Part(Record):
    """A skill or the MCP entry, for one client."""

    client: str
    part: str
    path: str
    state: State
    ok: bool
    detail: str | None = None


class _Ledger(Record):
    """What ask wrote, by which its own older copy is told from the user's edit."""

    skills: dict[str, dict[str, str]] = {}  # a skill's files, and their hashes
    entry: dict[str, Any] | None = None
    made: Literal["file", "table"] | None = None  # what did not exist before the entry


def launcher() -> list[str]:
    """How to start this copy of ask from anywhere. A checkout's own script also keeps its environment up to date."""
    own = system.POSIX and Path(sys.prefix).resolve() == _CHECKOUT / ".venv" and (_CHECKOUT / "run.sh").is_file()
    return [str(_CHECKOUT / "run.sh")] if own else [sys.executable, "-P", "-m", "ask"]


def apply(client: str, mode: Mode, home: Path | None, project: Path | None = None) -> Iterator[Part]:
    """A part that cannot be done does not keep the others from being done. A project that was named before is kept."""
    places = clients.places(client, home)
    job = _Job(mode, places.skills / _LEDGER)
    named = str(project) if project else clients.project_in(job.ledger.entry)
    entry = None if mode == "remove" else clients.entry(client, launcher(), named)
    for name, path in ({f"skill {name}": places.skills / name for name in _SKILLS} | {_SERVER: places.config}).items():
        project_of_part = named if entry and name == _SERVER else None
        try:
            if project_of_part and not Path(project_of_part).is_dir():
                raise ValueError(f"its project {named} is no longer there, and --project names another")
            state = job.server(path, entry) if name == _SERVER else job.skill(path)
            detail = _EDITED if state == "edited" else None
            if project_of_part and state in ("installed", "updated", "current"):
                detail = f"it serves the project {named}, wherever the agent is started"
        except (OSError, ValueError, RecursionError) as error:
            why = "it is not UTF-8 text" if isinstance(error, UnicodeError) else getattr(error, "strerror", None)
            state, detail = "failed", f"{why or error}. It was left alone; fix that and run `setup` again"
        ok = state not in ("edited", "failed", "outdated") and (state != "absent" or mode == "remove")
        yield Part(client=client, part=name, path=str(path), state=state, ok=ok, detail=detail)


@dataclass
class _Job:
    mode: Mode
    ledger_path: Path

    @property
    def ledger(self) -> _Ledger:
        with suppress(OSError, ValueError):  # without it, whatever differs counts as the user's
            return _Ledger.model_validate_json(self.ledger_path.read_bytes())
        return _Ledger()

    def note(self, **changes: Any) -> None:
        if self.mode == "check" or (ledger := self.ledger.model_copy(update=changes)) == self.ledger:
            return
        if ledger.skills or ledger.entry:
            _write(self.ledger_path, ledger.to_json().encode())
        else:
            self.ledger_path.unlink()

    def skill(self, folder: Path) -> State:
        files, others = _files_of(folder.name), dict(self.ledger.skills)
        wanted, wrote = {name: sha256(data) for name, data in files.items()}, others.pop(folder.name, {})
        names = [name for name in wanted | wrote if name == Path(name).name and (folder / name).is_file()]
        found = {name: sha256((folder / name).read_bytes()) for name in names}
        linked = any(path.is_symlink() for path in (folder, *(folder / name for name in names)))
        if linked or any(digest not in (wrote.get(name), wanted.get(name)) for name, digest in found.items()):
            return "edited"
        if self.mode == "check":
            return "current" if found == wanted else "outdated" if found else "absent"

        keep = {} if self.mode == "remove" else files
        for name in found.keys() - keep.keys():
            (folder / name).unlink()
        if self.mode == "remove":
            with suppress(OSError):  # the user has put files of their own in it
                folder.rmdir()
            self.note(skills=others)
            return "removed" if found else "absent"
        for name, data in files.items():
            if found.get(name) != wanted[name]:
                _write(folder / name, data, 0o755 if name.endswith(".sh") else 0o644)
        self.note(skills=others | {folder.name: wanted})
        return "current" if found == wanted else "updated" if found else "installed"

    def server(self, path: Path, wanted: configs.Entry | None) -> State:
        ledger, exists = self.ledger, path.exists()
        config = (configs.Toml if path.suffix == ".toml" else configs.Json)(
            path.read_bytes().decode() if exists else ""
        )
        if config.entry == wanted:
            self.note(entry=wanted)
            return "current" if wanted else "absent"
        if config.entry is not None and (config.entry != ledger.entry or config.is_annotated()):
            return "edited"
        if self.mode == "check":
            return "outdated" if config.entry else "absent"

        if wanted is None:
            text = config.without_entry(keep_table=not ledger.made)
            if ledger.made == "file" and text.strip() in ("", "{}") and not path.is_symlink():
                path.unlink()
            else:
                _write(path, text.encode())
            self.note(entry=None, made=None)
            return "removed"
        _write(path, config.with_entry(wanted).encode())
        if config.entry:
            self.note(entry=wanted)
            return "updated"
        made = "table" if exists else "file"
        self.note(entry=wanted, made=None if config.table in config.data else made)
        return "installed"


def _files_of(skill: str) -> dict[str, bytes]:
    source = (_PACKAGE if (_PACKAGE / "skills").is_dir() else _CHECKOUT) / "skills" / skill
    files = {path.name: path.read_bytes() for path in sorted(source.iterdir()) if path.name[0] != "."}
    if "run.sh" in files:  # away from the checkout, it must be told where ask is
        files["run.sh"] = (
            f'#!/bin/sh\n# Written by `ask setup`.\nASK_COMMAND=$0 exec {shlex.join(launcher())} "$@"\n'.encode()
        )
        if not system.POSIX:
            files["run.cmd"] = _batch_file(launcher()).encode()
    return files


def _batch_file(argv: list[str]) -> str:
    """What run.sh is, for cmd and PowerShell. No path on Windows holds a quotation mark, but one may hold a %."""
    command = " ".join(f'"{word}"' for word in argv).replace("%", "%%")
    encoding = [] if command.isascii() else ["chcp 65001 >nul"]  # cmd reads each line in the console's code page
    lines = ["@echo off", "rem Written by `ask setup`.", "setlocal DisableDelayedExpansion", *encoding]
    return "\r\n".join([*lines, 'set "ASK_COMMAND=%~f0"', f"{command} %*", ""])


def _write(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Whole or not at all. A file that is there keeps its mode, and a link to it stays a link."""
    path = Path(os.path.realpath(path))
    if path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
        if not mode & stat.S_IWUSR:
            raise ValueError("it is read-only")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, mode) as file:
        file.write(data)
        Path(file.name).chmod(mode)  # whatever the umask
