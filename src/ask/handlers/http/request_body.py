"""Sends a request's JSON in pieces, so that the seats of a round need only one copy of their packet and images."""

import json
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ask.records.call import Prompt
from ask.records.image import Image

_PIECE_BYTES = 256 * 1024


@dataclass(frozen=True)
class DataUrl:
    image: Image


_Long = Prompt | Image | DataUrl


class RequestBody:
    def __init__(self, body: dict[str, Any]) -> None:
        """In `body`, a Prompt stands for its text, an Image for its base64, and a DataUrl for that as an address."""
        mark, long = secrets.token_hex(), list[_Long]()

        def set_aside(value: _Long) -> str:
            long.append(value)
            return mark

        *before, last = _json(body, default=set_aside).split(mark.encode())
        self._parts = [part for text, value in zip(before, long, strict=True) for part in (text, *_parts(value))]
        self._parts.append(last)
        self._size = sum(map(len, self._parts))
        self.headers = {"Content-Type": "application/json", "Content-Length": str(self._size)}

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """A small request goes in one piece, since each piece is a write to the socket."""
        for part in [b"".join(self._parts)] if self._size <= _PIECE_BYTES else self._parts:
            for start in range(0, len(part), _PIECE_BYTES):
                yield part[start : start + _PIECE_BYTES]


def _parts(value: _Long) -> tuple[bytes, ...]:
    if isinstance(value, Prompt):
        return _escaped(value.packet), _json(value.rest)[1:-1]
    if isinstance(value, DataUrl):
        return f"data:{value.image.media_type};base64,".encode(), value.image.base64
    return (value.base64,)


@lru_cache(maxsize=2)  # a reader's prompt has no packet, and must not push out the one that seats are using
def _escaped(packet: str) -> bytes:
    return _json(packet)[1:-1]


def _json(value: Any, **options: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False, **options).encode()
