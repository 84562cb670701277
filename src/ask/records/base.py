"""What all records share."""

import hashlib
from datetime import UTC, datetime

import pydantic_core
from pydantic import BaseModel, ConfigDict

FORMAT_VERSION = 2


class Record(BaseModel):
    # defer_build: a command pays only for the validators that it uses.
    model_config = ConfigDict(
        frozen=True, defer_build=True, validate_by_name=True, serialize_by_alias=True, allow_inf_nan=False
    )

    def to_json(self) -> str:
        return self.to_json_bytes().decode()

    def to_json_bytes(self) -> bytes:
        """For a large record: as text, one emoji would make each of its characters take four bytes."""
        return pydantic_core.to_json(self, indent=2) + b"\n"


class Strict(Record):
    """A record that a person writes, in which an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid")


def sha256(data: str | bytes) -> str:
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()


def now() -> datetime:
    return datetime.now(UTC)
