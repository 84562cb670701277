"""Reads the body of a response within a limit on its size, which holds after it is decompressed."""

import asyncio
import zlib
from collections.abc import AsyncIterator
from typing import Any

import httpx

from ask.handlers.json_numbers import loads
from ask.records.call import Failure

_PIECE_BYTES = 64 * 1024


class Body(httpx.AsyncByteStream):
    """httpx would expand each compressed chunk whole, and a few kilobytes can expand to gigabytes."""

    def __init__(self, response: httpx.Response, limit: int, too_long: Failure) -> None:
        self._response, self._limit, self._too_long = response, limit, too_long
        self._counted = 0

    def start_counting_again(self) -> None:
        """In a stream of events, the limit is on each event."""
        self._counted = 0

    async def whole(self) -> Any:
        data = bytearray()
        async for piece in self:
            data += piece
        return parsed(bytes(data))

    async def __aiter__(self) -> AsyncIterator[bytes]:
        pieces = self._response.aiter_raw()
        encoding = self._response.headers.get("content-encoding", "").lower()
        if encoding in ("gzip", "x-gzip", "deflate"):
            pieces = _inflated(pieces)
        elif any(name in encoding for name in ("br", "zstd", "gzip", "deflate", "compress")):
            detail = f"the reply is compressed as {encoding}, which was not asked for; turn that off in the server"
            raise Failure("failed", detail)
        async for piece in pieces:
            self._counted += len(piece)
            if self._counted > self._limit:
                raise self._too_long
            yield piece


async def _inflated(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    inflater = None
    async for chunk in chunks:
        piece = b""
        while chunk or len(piece) == _PIECE_BYTES:
            if inflater is None or inflater.eof:  # one gzip stream may follow another
                if not chunk:
                    break
                # Some servers send deflate with neither gzip's header nor zlib's.
                has_header = chunk[0] == 0x1F or chunk[0] & 0x0F == zlib.DEFLATED
                inflater = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
            try:
                piece = inflater.decompress(chunk, _PIECE_BYTES)
            except zlib.error as error:
                raise httpx.DecodingError(str(error)) from error
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            yield piece
            await asyncio.sleep(0)  # the other seats and the time limits must get their turn


def parsed(data: str | bytes) -> Any:
    """JSON, or else the text as it came."""
    try:
        return loads(data)
    except (ValueError, RecursionError):
        return data.decode(errors="replace") if isinstance(data, bytes) else data
