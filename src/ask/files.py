"""Finds a file without leaving its folder, and writes a file whole or not at all.

A run comes here hundreds of times, so paths are kept as text. With pathlib they would cost more than the files do.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from ask import system

PRIVATE = 0o600
_PLAIN_NAME = re.compile(r"\.?\w[\w.-]*(/\.?\w[\w.-]*)*", re.ASCII)


def inside(folder: str, name: str) -> tuple[str, bool] | None:
    """The path of a name in a resolved folder, and whether a file is there. None if the name or a link leads out."""
    if system.POSIX and _PLAIN_NAME.fullmatch(name):  # Windows has links that lstat does not show as such
        path = folder
        for part in name.split("/"):
            path = f"{path}/{part}"
            try:
                mode = os.lstat(path).st_mode
            except OSError:
                return f"{folder}/{name}", False
            if stat.S_ISLNK(mode):
                break
        else:
            return path, stat.S_ISREG(mode)
    path = str(Path(folder, name))
    if "\0" in name or not Path(os.path.realpath(path)).is_relative_to(folder):
        return None
    return path, os.path.isfile(path)


@contextmanager
def replacing(
    path: str | Path, mode: int = 0o666, *, durable: bool = True, sync_folder: bool = True, **text: Any
) -> Iterator[IO[Any]]:
    """A hidden file that takes the place of `path` when the block ends well. With an `encoding`, it takes text.

    A durable one is on disk by then. Without `sync_folder` only its content is, and its name follows when the folder
    is next synced, so that several files can share that sync.
    """
    folder, name = os.path.split(path)
    partial = os.path.join(folder, f".{name}.{os.getpid()}.partial")
    try:
        with open(partial, "x" if text else "xb", opener=lambda new, flags: _create(new, flags, mode), **text) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        os.replace(partial, path)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(partial)
        raise
    if durable and sync_folder:
        system.sync_folder(folder or os.curdir)


def _create(path: str, flags: int, mode: int) -> int:
    try:
        return os.open(path, flags, mode)
    except FileExistsError:  # a killed process had the same id
        os.unlink(path)
        return os.open(path, flags, mode)


def append(path: str | Path, data: bytes) -> None:
    """To a private file. It is on disk when this returns."""
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
