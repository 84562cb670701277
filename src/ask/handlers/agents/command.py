"""Checks that CLI and ACP seats share, on the command that a roster gives."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from ask.handlers.agents.programs import WITH_ACCESS
from ask.records.call import Failure
from ask.records.errors import BadInput
from ask.records.seat import Seat


def check(seat: Seat, *, unused: Sequence[str]) -> None:
    """A setting that would be ignored is refused, so that nobody believes that it holds."""
    for key in ("base_url", "wire", "extra_body", "site", *unused):
        if getattr(seat, key):
            raise BadInput(f"`{key}` means nothing to this kind of {seat.provider} seat. Remove it.")
    able = [name for name, kinds in WITH_ACCESS.items() if seat.access in kinds]
    is_own_editor = seat.provider == "cli" and not seat.program and seat.access == "write"  # any command may edit
    if seat.access and seat.program not in able and not is_own_editor:
        raise BadInput(
            f"ask cannot hold {seat.program or 'its command'} to `access: {seat.access}`. "
            f"Remove `access`, or use a cli seat whose `program` is one of {', '.join(able)}."
        )
    if seat.command and (not seat.command[0] or any("\0" in word for word in seat.command)):
        raise BadInput("its command has an empty program name or a null character. Correct it.")


def shown(argv: Sequence[str]) -> str:
    """The whole command on one line, with nothing hidden, since a person approves it from this."""
    return " ".join(shlex.quote(word) if word.isprintable() else ascii(word) for word in argv)


def problem(name: str, install: str | None = None) -> str | None:
    if _find(name):
        return None
    return f"{shown([name])} is not installed or not executable; {install or 'install it, or correct the command'}"


def located(argv: Sequence[str]) -> list[str]:
    """With the program's full path, since it starts in another folder."""
    if not (path := _find(argv[0])):
        raise Failure("blocked", problem(argv[0]) or "", unbilled=True)
    return [str(Path(path).absolute()), *argv[1:]]


def _find(name: str) -> str | None:
    return shutil.which(os.path.expanduser(name))  # noqa: PTH111 (a Path would drop the ./ that marks a path)
