"""What passes between a run and a worker. The two may be different releases, so these only ever gain optional keys."""

import zlib
from typing import Any, Self

from ask.records.base import Record
from ask.records.call import Bound, Outcome, Remedy, Reply, Text
from ask.records.image import Image
from ask.records.limits import MIB

WORKFLOW = "ask.call.v1"
PART = "part"
# What a run may say of a queued seat. It prices and records the seat by these, so the worker's must be the same.
STATED = {"provider", "model", "effort", "program", "access"}
# Stated with images. A release that would drop them finds no such key in its seat, and so refuses the call.
NEEDS_IMAGES = {"release": "one that takes images"}

_LARGEST_BYTES = 256 * MIB


class Message(Record):
    def packed(self) -> bytes:
        """Compressed, since escapes could take even a reply of 1 MiB past Temporal's 2 MiB."""
        return zlib.compress(self.model_dump_json(exclude_defaults=True).encode(), 1)

    @classmethod
    def unpacked(cls, data: bytes) -> Self:
        return cls.model_validate_json(zlib.decompressobj().decompress(data, _LARGEST_BYTES))


class Order(Message):
    """A call. It names a seat and cannot define one, so it can make a worker run nothing but its own roster."""

    seat: str
    stated: dict[str, str] = {}
    max_tokens: int | None = None
    allowed: Bound | None = None  # what the run's caps count on
    prompt: str
    images: list[Image] = []
    seconds: float
    reply_schema: dict[str, Any] | None = None
    grammar: str | None = None
    seed: int = 0
    resume_token: str | None = None  # of the worker's own handler


class Report(Message):
    """A heartbeat's news of a call, and at last its result."""

    status: Text = ""
    resume_token: str | None = None
    reply: Reply = Reply()
    failure: Outcome | None = None
    detail: Text = ""
    retry_after: float | None = None
    lasting: bool = False
    unbilled: bool = False
    remedy: Remedy | None = None
    screenshot_base64: str | None = None
