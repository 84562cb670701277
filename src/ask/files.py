"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ask import system

PRIVATE = 0o600


@contextmanager
def replacing(
    path: Path, mode: int = 0o666, *, durable: bool = True, sync_folder: bool = True, **text: Any
) -> Iterator[IO[Any]]:
    """A hidden file that takes the place of `path` when the block ends well. With an `encoding`, it takes text.

    A durable one is on disk by then. Without `sync_folder` only its content is, and its name follows when the folder
    is next synced, so that several files can share that sync.
    """
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.unlink(missing_ok=True)  # a killed process may have had the same id
        with open(
            partial, "x" if text else "xb", opener=lambda name, flags: os.open(name, flags, mode), **text
        ) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
    if durable and sync_folder:
        system.sync_folder(path.parent)


def append(path: Path, data: bytes) -> None:
    """To a private file. It is on disk when this returns."""
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
