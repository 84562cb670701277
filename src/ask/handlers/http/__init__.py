"""Seats behind an HTTP API, streamed."""

import json
import ssl
from collections.abc import AsyncIterator
from functools import cached_property
from typing import Any

import httpx
from httpx_sse import EventSource

from ask.handlers.base import Emit, Handler
from ask.handlers.http import errors
from ask.handlers.http.address import Address
from ask.handlers.http.wires import Wire, wire_for
from ask.handlers.keys import key_variable
from ask.handlers.providers import PROVIDERS
from ask.records.call import Call, Failure, Reply, Route
from ask.records.errors import BadInput
from ask.records.limits import MAX_REPLY_BYTES, REPLY_TOO_LONG
from ask.records.seat import Seat

_MAX_EVENT_BYTES = 8 * MAX_REPLY_BYTES  # room for the largest reply with every character escaped
_CONNECT_TIMEOUT_S = 30


class HttpHandler(Handler):
    reader_rank = 0

    def route(self, seat: Seat) -> Route:
        if not seat.model:
            raise BadInput("it names no model. Add `model` to the seat, or write it as PROVIDER:MODEL.")
        if taken := {"model", "messages", "input", "system", "instructions", "stream"} & seat.extra_body.keys():
            raise BadInput(f"extra_body may not set {min(taken)!r}: every seat must be sent the same packet.")
        address, wire, variable = Address.of(seat), wire_for(seat), key_variable(seat)
        key = f"${variable}" if variable else " ".join(seat.key_command or ())
        return Route(
            destination=f"{seat.model} at {address.place}" + (f", key from {key}" if key else ""),
            billing=PROVIDERS[seat.provider].billing,
            account=f"{address.place} {key}" if key else None,
            dispatch={"method": "POST", "url": address.url(wire.path), "model": seat.model, "key_env": variable},
        )

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        address, wire = Address.of(call.seat), wire_for(call.seat)(call, emit)
        try:
            async with (
                self._client(address) as client,
                client.stream("POST", address.url(wire.path), headers=wire.headers(), json=wire.body()) as response,
            ):
                await _listen(response, wire, emit)
        except errors.UNCONNECTED as error:
            raise errors.unreachable(address.place, error) from error
        except httpx.HTTPError as error:
            if not wire.finish:
                detail = f"the connection broke before the reply ended ({str(error) or type(error).__name__})"
                if wire.pieces:
                    raise Failure("cut_off", detail, reply=wire.reply()) from error
                raise Failure("failed", detail, retry_after=0) from error
        return wire.finished()

    async def models(self, seat: Seat, key: str | None) -> list[str]:
        """The ids in the provider's own list of models. No model is called."""
        address = Address.of(seat)
        try:
            async with self._client(address) as client:
                response = await client.get(
                    address.url("/models"), headers=wire_for(seat).auth(seat, key), timeout=_CONNECT_TIMEOUT_S
                )
            if response.status_code != 200:
                raise errors.from_response(seat, response, _decoded(response.content))
            listed = response.json()
            return [str(model["id"]) for model in (listed["data"] if isinstance(listed, dict) else listed)]
        except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
            raise Failure("failed", f"{address.place} gave no list of models ({type(error).__name__})") from error

    def _client(self, address: Address) -> httpx.AsyncClient:
        # A client for each call, sharing one TLS context: a shared pool slows down with the square of its size.
        return httpx.AsyncClient(
            verify=self._tls if address.secure else self._no_tls,
            trust_env=address.secure,  # a proxy must not see a key that travels in the clear
            timeout=httpx.Timeout(None, connect=_CONNECT_TIMEOUT_S),
        )

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    @cached_property
    def _no_tls(self) -> ssl.SSLContext:
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # trusts nothing, and spares loading the certificates


class _Bounded(httpx.AsyncByteStream):
    """Stops a server that never ends an event or a body from filling memory."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.pending = 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self.pending += len(chunk)
            if self.pending > _MAX_EVENT_BYTES:
                raise Failure("cut_off", REPLY_TOO_LONG)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _listen(response: httpx.Response, wire: Wire, emit: Emit) -> None:
    response.stream = bounded = _Bounded(response.stream)
    response.encoding = "utf-8"
    if response.headers.get("x-litellm-attempted-fallbacks", "0") != "0":
        wire.substituted = True
    if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
        emit.status("waiting for the first word")
        async for event in EventSource(response).aiter_sse():
            bounded.pending = 0
            if event.data == "[DONE]":
                break
            if event.data.strip():
                wire.hear(_decoded(event.data))
            if wire.ended:
                break
        return
    body = _decoded(await response.aread())
    if not response.is_success:
        raise errors.from_response(wire.seat, response, body)
    wire.hear(body, whole=True)


def _decoded(data: str | bytes) -> Any:
    """JSON, or else the text as it came."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return data.decode(errors="replace") if isinstance(data, bytes) else data
