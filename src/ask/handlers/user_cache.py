"""Records in the user's cache. Each can be found out again, so a file that cannot be read or written is no error."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ask import files, system
from ask.records.base import Record

R = TypeVar("R", bound=Record)


def locate(name: str) -> Path:
    return system.user_folder("cache") / name


def load(path: Path, model: type[R]) -> R | None:
    with suppress(OSError, ValueError):
        return model.model_validate_json(path.read_bytes())
    return None


def save(path: Path, record: Record) -> None:
    with suppress(OSError, ValueError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with files.replacing(path, files.PRIVATE, durable=False) as file:
            file.write(record.model_dump_json(exclude_defaults=True).encode())
