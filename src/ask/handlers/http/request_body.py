"""Sends a request's JSON in pieces, so that the seats of a round need only one copy of their packet."""

import json
import secrets
from collections.abc import AsyncIterator
from functools import lru_cache
from typing import Any

from ask.records.call import Prompt

_PIECE_BYTES = 256 * 1024


class RequestBody:
    def __init__(self, body: dict[str, Any], prompt: Prompt) -> None:
        """`prompt` stands once in `body`, where its text belongs."""
        mark = secrets.token_hex()
        before, _, after = _json(body, default=lambda _: mark).partition(mark.encode())
        self._parts = (before, _escaped(prompt.packet), _json(prompt.rest)[1:-1] + after)
        self._size = sum(map(len, self._parts))
        self.headers = {"Content-Type": "application/json", "Content-Length": str(self._size)}

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """A small request goes in one piece, since each piece is a write to the socket."""
        for part in [b"".join(self._parts)] if self._size <= _PIECE_BYTES else self._parts:
            for start in range(0, len(part), _PIECE_BYTES):
                yield part[start : start + _PIECE_BYTES]


@lru_cache(maxsize=2)  # a reader's prompt has no packet, and must not push out the one that seats are using
def _escaped(packet: str) -> bytes:
    return _json(packet)[1:-1]


def _json(value: Any, **options: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False, **options).encode()
