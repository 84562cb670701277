"""Seats behind an HTTP API, streamed."""

import asyncio
import math
from contextlib import suppress
from typing import Any

import httpx
from httpx_sse import EventSource

from ask.clock import TimeLimit
from ask.handlers import model_lists, prices, seat_defaults
from ask.handlers.base import AWAITING_TEXT, Emit, Handler, SilentEmit
from ask.handlers.http import connections, errors
from ask.handlers.http.address import Address
from ask.handlers.http.bodies import Body, parsed
from ask.handlers.http.request_body import RequestBody
from ask.handlers.http.wires import Wire, wire_for
from ask.handlers.keys import key_source, key_variable, own_headers
from ask.handlers.providers import provider_of
from ask.records.call import Bound, Call, Failure, Reply, Route
from ask.records.errors import BadInput
from ask.records.limits import MAX_REPLY_BYTES, REPLY_TOO_LONG
from ask.records.seat import Seat

_MAX_EVENT_BYTES = 8 * MAX_REPLY_BYTES  # room for the largest reply with every character escaped
_AFTER_FINISH_S = 1.5  # the wait for the usage, which may follow the finish reason on a stream that never closes


class HttpHandler(Handler):
    reader_rank = 0

    def route(self, seat: Seat) -> Route:
        if not seat.model:
            raise BadInput("it names no model. Add `model` to the seat, or write it as PROVIDER:MODEL.")
        if taken := {"model", "messages", "input", "system", "instructions", "stream"} & seat.extra_body.keys():
            raise BadInput(f"extra_body may not set {min(taken)!r}: every seat must be sent the same packet.")
        if (row := provider_of(seat)).unusable:
            raise BadInput(f"{row.unusable}. Seat that model at another provider.")
        address, key = Address.of(seat), key_source(seat)
        place = f"{row.relays_to}, by way of {address.place}" if row.relays_to else address.place
        url = address.url(wire_for(seat).path)
        warnings = seat_defaults.changes(seat)
        if address.model not in (None, seat.model):
            warnings.append(f"its address names {address.model}, but its `model` decides, so {seat.model} is asked")
        return Route(
            destination=f"{seat.model} at {place}" + (f", key from {key}" if key else ""),
            billing=row.billing,
            warnings=warnings,
            account=f"{address.place} {key}" if key else None,
            context_window=prices.context_window(seat),
            dispatch={"method": "POST", "url": url, "model": seat.model, "key_env": key_variable(seat)},
        )

    def image_problem(self, seat: Seat) -> None:
        return None

    def call_bound(self, seat: Seat, schema: dict[str, Any] | None) -> Bound:
        return wire_for(seat)(Call(seat, "", 0, schema=schema), SilentEmit()).bound()

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        address, wire = Address.of(call.seat), wire_for(call.seat)(call, emit)
        body = RequestBody(wire.body())
        headers = _with_own(call.seat, wire.headers() | body.headers)
        try:
            async with (
                _client(address) as client,
                client.stream("POST", address.url(wire.path), headers=headers, content=body) as response,
            ):
                await _listen(response, wire, emit)
        except errors.UNCONNECTED as error:
            raise errors.unreachable(address, error) from error
        except asyncio.CancelledError:
            if not (wire.ending.reason and call.is_out_of_time()):  # a reply that has finished is never late
                raise
        except httpx.HTTPError as error:
            if not wire.ending.reason:
                detail = f"the connection broke before the reply ended ({str(error) or type(error).__name__})"
                if wire.pieces:
                    raise Failure("cut_off", detail, reply=wire.reply()) from error
                raise Failure("failed", detail, retry_after=0) from error
        return wire.finished()


async def fetch_models(seat: Seat, key: str | None) -> model_lists.ModelList | None:
    """The provider's own list of models, which is also kept for later runs. Many gateways have none."""
    address, headers = Address.of(seat), _with_own(seat, wire_for(seat).auth(seat, key))
    url = httpx.URL(address.url("/models")).copy_merge_params(provider_of(seat).list_query or {})
    try:
        async with _client(address) as client, client.stream("GET", url, headers=headers) as response:
            too_long = Failure("failed", f"{address.place} sent over 8 MiB as its list of models")
            if response.status_code in (404, 405):
                return None
            if response.status_code != 200:
                raise await _refusal(seat, response)
            models = model_lists.read(seat, await Body(response, _MAX_EVENT_BYTES, too_long).whole())
    except errors.UNCONNECTED as error:
        raise errors.unreachable(address, error) from error
    except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
        raise Failure("failed", f"{address.place} gave no list of models ({type(error).__name__})") from error
    model_lists.keep(seat, models)
    return models


def _client(address: Address) -> httpx.AsyncClient:
    """A client for each call, since a shared pool slows down with the square of its size."""
    return connections.client(secure=address.secure, headers={"Accept-Encoding": "identity"})


def _with_own(seat: Seat, usual: dict[str, str]) -> httpx.Headers:
    """A seat's own header replaces a usual one of that name, in any letter case."""
    headers = httpx.Headers(usual)
    headers.update(own_headers(seat))
    return headers


async def _listen(response: httpx.Response, wire: Wire, emit: Emit) -> None:
    if not response.is_success:
        raise await _refusal(wire.seat, response)
    if response.headers.get("x-litellm-attempted-fallbacks", "0") != "0":
        wire.substituted = True
    body = Body(response, _MAX_EVENT_BYTES, Failure("cut_off", REPLY_TOO_LONG))
    if "text/event-stream" not in response.headers.get("content-type", ""):
        wire.hear(await body.whole(), whole=True)
        return
    emit.status(AWAITING_TEXT)
    events = EventSource(httpx.Response(200, headers={"Content-Type": "text/event-stream"}, stream=body))
    with suppress(TimeoutError):
        async with TimeLimit(math.inf) as patience:
            async for event in events.aiter_sse():
                body.start_counting_again()
                if event.data == "[DONE]":
                    break
                was_final = wire.ending.is_final
                if event.data.strip():
                    wire.hear(parsed(event.data))
                if wire.ended:
                    break
                if wire.ending.is_final != was_final:
                    patience.restart(_AFTER_FINISH_S if wire.ending.is_final else math.inf)


async def _refusal(seat: Seat, response: httpx.Response) -> Failure:
    """The status says what to do, even where the body cannot be read."""
    try:
        said = await Body(response, MAX_REPLY_BYTES, Failure("failed", REPLY_TOO_LONG)).whole()
    except Failure as unread:
        said = unread.detail
    return errors.from_response(seat, response, said)
