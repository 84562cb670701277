"""Brave Search as a researcher. The prompt is one query a line, and the reply is JSON: the sources that it found."""

import asyncio
import html
import json
import re
from contextlib import suppress
from typing import Any

import httpx

from ask.handlers.base import Emit, Handler
from ask.handlers.http import connections, errors
from ask.handlers.http.address import Address
from ask.handlers.http.bodies import Body
from ask.handlers.keys import key_source, key_variable
from ask.records.call import Call, Failure, Reply, Route
from ask.records.errors import BadInput
from ask.records.limits import MIB
from ask.records.seat import Seat

_BASE_URL, _PATH = "https://api.search.brave.com/res/v1", "/web/search"
_MAX_QUERIES = 5
_RESULTS = 5
_QUERY_WORDS, _QUERY_CHARS = 50, 400  # Brave rejects a longer query
# No spellcheck, so that it searches for the words that the preview showed.
_PARAMETERS = {"count": str(_RESULTS), "result_filter": "web", "text_decorations": "false", "spellcheck": "false"}
_MAX_BODY_BYTES = 4 * MIB
_LONGEST_PAUSE_S = 5
_STORAGE = (
    "the run stores what Brave Search finds, and Brave allows that only on a plan that grants storage rights; "
    "check yours, or use another researcher"
)
_HIGHLIGHT = re.compile(r"</?strong>")  # and no other tag: `Vec<T>` is text


class BraveHandler(Handler):
    repairs = False
    timeout_s = 120.0

    def route(self, seat: Seat) -> Route:
        if seat.access == "repo":
            raise BadInput("Brave Search cannot read a repository. Remove `access`, or use an agent CLI.")
        if not (seat.key_env or seat.key_command):
            raise BadInput("Brave Search needs a key. Give the seat `key_env: BRAVE_API_KEY` or a `key_command`.")
        address, key = _address(seat), key_source(seat)
        return Route(
            destination=f"queries to Brave Search at {address.place}, key from {key}",
            warnings=[_STORAGE],
            account=f"{address.place} {key}",
            dispatch={"method": "GET", "url": address.url(_PATH), "key_env": key_variable(seat)},
        )

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        queries, warnings = _queries(call.prompt)
        if not queries:
            raise Failure("failed", "there is nothing to search for; give a query", unbilled=True)
        if not call.key:
            raise Failure("blocked", "Brave Search needs a key; give the seat a key_env", unbilled=True)
        sources: list[dict[str, str]] = []
        pause = 0.0
        async with connections.client(
            secure=_address(call.seat).secure,
            headers={"Accept": "application/json", "Accept-Encoding": "gzip", "X-Subscription-Token": call.key},
        ) as client:
            for done, query in enumerate(queries):
                await asyncio.sleep(pause)
                emit.status(f"searching ({done + 1} of {len(queries)})")
                try:
                    body, headers = await _search(client, call.seat, query)
                    sources += _sources(body, query)
                except Failure as failure:
                    if not sources:
                        failure.unbilled &= not done
                        raise
                    # A retry would pay again for the queries that were answered.
                    warnings.append(f"only {done} of {len(queries)} queries were searched: {failure.detail}")
                    break
                pause = _pause(headers)
        text = json.dumps({"sources": sources}, ensure_ascii=False)
        emit.text(text)
        return Reply(text=text, warnings=warnings)


def _address(seat: Seat) -> Address:
    return Address.at(seat.base_url or _BASE_URL)


def _queries(prompt: str) -> tuple[list[str], list[str]]:
    """The queries as they can be sent, and a warning for whatever was left out."""
    lines = [words for line in prompt.splitlines() if (words := line.split())]
    queries, warnings = [], []
    for number, words in enumerate(lines[:_MAX_QUERIES], 1):
        queries.append(" ".join(words[:_QUERY_WORDS])[:_QUERY_CHARS].rstrip())
        if queries[-1] != " ".join(words):
            warnings.append(f"query {number} was cut to Brave's {_QUERY_WORDS} words and {_QUERY_CHARS} characters")
    if len(lines) > _MAX_QUERIES:
        warnings.append(f"only the first {_MAX_QUERIES} of {len(lines)} queries were sent")
    return queries, warnings


async def _search(client: httpx.AsyncClient, seat: Seat, query: str) -> tuple[Any, httpx.Headers]:
    address = _address(seat)
    too_long = Failure("failed", f"{address.place} sent over 4 MiB for one query; check the seat's base_url")
    url = httpx.URL(address.url(_PATH)).copy_merge_params({"q": query} | _PARAMETERS)
    try:
        async with client.stream("GET", url) as response:
            body = await Body(response, _MAX_BODY_BYTES, too_long).whole()
    except errors.UNCONNECTED as error:
        raise errors.unreachable(address, error) from error
    except httpx.HTTPError as error:
        detail = f"the connection to {address.place} broke ({type(error).__name__}); retry later"
        raise Failure("failed", detail, retry_after=0) from error
    if not response.is_success:
        raise _refusal(seat, response, body)
    return body, response.headers


def _refusal(seat: Seat, response: httpx.Response, body: Any) -> Failure:
    """Brave's status does not tell a bad key from a bad query, nor a spent quota from a busy second. Its code does."""
    status, code = response.status_code, ""
    match body:
        case {"error": {"code": str(), "detail": str()} as error}:
            code = error["code"]
            body = f"{error['detail'].rstrip('.')} ({code})"
    if code == "QUOTA_LIMITED" or status == 402:
        detail = f"HTTP {status}: {body}; raise the plan's limit in Brave's dashboard, or use another researcher"
        return Failure("rate_limited", detail, lasting=True, unbilled=True)
    if code in ("SUBSCRIPTION_TOKEN_INVALID", "OPTION_NOT_IN_PLAN") or status in (401, 403):
        detail = f"HTTP {status}: {body}; check the key from {key_variable(seat) or 'its key_command'}, and its plan"
        return Failure("blocked", detail, lasting=True, unbilled=True)
    if status == 404:
        return Failure("failed", f"HTTP 404; the seat's base_url must be the part before {_PATH}", unbilled=True)
    failure = errors.from_response(seat, response, body)
    failure.unbilled = True  # Brave bills only requests that succeed
    return failure


def _sources(body: Any, query: str) -> list[dict[str, str]]:
    with suppress(AttributeError, LookupError, TypeError):
        if body["type"] == "search":
            results = (body.get("web") or {}).get("results") or []  # with no hits there is no `web`
            return [
                {
                    "address": result["url"].strip(),
                    "title": _plain(result.get("title")),
                    "excerpt": _plain(result.get("description")),
                    "query": query,
                }
                for result in results[:_RESULTS]
            ]
    raise Failure("failed", "the reply is not a list of Brave's search results; check the seat's base_url")


def _plain(markup: str | None) -> str:
    return " ".join(html.unescape(_HIGHLIGHT.sub("", markup or "")).split())


def _pause(headers: httpx.Headers) -> float:
    """A plan may allow one request a second. Each header lists that window first, then the month's."""
    with suppress(KeyError, ValueError):
        left, reset = (int(headers[f"x-ratelimit-{name}"].partition(",")[0]) for name in ("remaining", "reset"))
        return 0 if left > 0 else min(max(reset, 1), _LONGEST_PAUSE_S)
    return 0
