"""Turns a provider's error, in a status or inside a 200, into a failure that says what to change."""

import json
import math
import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from ask.handlers.keys import key_variable
from ask.records.base import now
from ask.records.call import Failure, Outcome
from ask.records.seat import Seat

UNCONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)

_LONGEST_WAIT_S = 120
_OUT_OF_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|_spend_limit_exceeded|organization_usage_limit_exceeded"
    r"|enforced_spend_limit_reached|exceeded_current_quota_error|\"quotaId\": \"[^\"]*(PerDay|Daily)"
    r"|credit balance is too low|reached your specified API usage limits"
)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long|too many tokens", re.IGNORECASE)
_NO_IMAGES = re.compile(
    r"support\w* (image|vision|multimodal)|(image|vision)[\w ]{0,20} (not|only) supported|not a multimodal"
    r"|unknown variant .image_url",
    re.IGNORECASE,
)
# An error inside a 200 has a type where it would have had a status.
_STATUS_OF_TYPE = {
    "rate_limit": 429,
    "authentication": 401,
    "invalid_api_key": 401,
    "permission": 403,
    "billing": 402,
    "not_found": 404,
    "overloaded": 529,
    "server_error": 500,
}


def unreachable(place: str, error: Exception) -> Failure:
    detail = f"cannot reach {place} ({str(error) or 'no answer'}); check the address and that it is up"
    return Failure("failed", detail, retry_after=0, unbilled=True)


def from_response(seat: Seat, response: httpx.Response, body: Any) -> Failure:
    status = response.status_code
    if 300 <= status < 400:
        target = response.headers.get("location", "elsewhere").partition("?")[0]
        detail = f"HTTP {status}: a redirect to {target} was not followed; if you trust it, set the seat's base_url"
        return Failure("failed", detail, unbilled=True)
    failure = _classify(seat, status, f"HTTP {status}", _unwrapped(body) or body)
    failure.unbilled = status < 500 or status in (503, 529)
    if failure.retry_after is not None:
        wait = _retry_after(response.headers)
        if wait > _LONGEST_WAIT_S:
            failure.detail += f" (it asks for a wait of {wait:.0f} s)"
        hopeless = wait > _LONGEST_WAIT_S or response.headers.get("x-should-retry") == "false"
        failure.retry_after = None if hopeless else wait
    return failure


def inside(seat: Seat, body: Any) -> Failure | None:
    """The failure that a 200's body or event reports, if it reports one."""
    if not (error := _unwrapped(body)):
        return None
    fields = error if isinstance(error, dict) else {}
    kind = f"{fields.get('code')} {fields.get('type')}"
    status = int(match[0]) if (match := re.match(r"[45]\d\d\b", kind)) else 0
    status = status or next((status for word, status in _STATUS_OF_TYPE.items() if word in kind), 0)
    return _classify(seat, status, f"an error in the reply ({status})" if status else "an error in the reply", error)


def _unwrapped(body: Any) -> Any:
    if isinstance(body, list) and body:  # Gemini wraps its error in a list
        body = body[0]
    if not isinstance(body, dict):
        return None
    is_error = "error" in (body.get("type"), body.get("object"))
    return body.get("error") or body.get("detail") or (body if is_error else None)


def _classify(seat: Seat, status: int, what: str, error: Any) -> Failure:
    whole = json.dumps(error)
    reason = error.get("message") or whole if isinstance(error, dict) else error
    said = f"{what}: {' '.join(str(reason).split()) or 'no reason given'}"

    def failure(outcome: Outcome, advice: str, **how: Any) -> Failure:
        return Failure(outcome, f"{said.rstrip('.')}; {advice}", **how)

    if _OUT_OF_QUOTA.search(whole):
        return failure("rate_limited", "the quota is used up, so raise it or replace the seat", lasting=True)
    if status == 429:
        return failure("rate_limited", "retry later", retry_after=0)
    if status == 402:
        return failure("blocked", "add credit with the provider, or replace the seat", lasting=True)
    if status in (401, 403):
        variable = key_variable(seat)
        source = f"the key in {variable}" if variable else "the seat's key_env or key_command"
        return failure("blocked", f"check {source}, and that it may use {seat.model}", lasting=status == 401)
    if _NO_IMAGES.search(said):
        return failure("failed", f"if {seat.model} reads no images, replace the seat or give it `vision: false`")
    if status == 404:
        return failure("failed", f"{seat.model} may be retired or misspelt, so check the seat's model and base_url")
    if status in (408, 409) or status >= 500:
        return failure("failed", "retry later", retry_after=0)
    if status == 413 or _TOO_LONG.search(whole):
        return failure("failed", "attach less, or seat a model with a larger context")
    return failure("failed", "check the seat's settings, or replace it")


def _retry_after(headers: httpx.Headers) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(wait := float(headers[name]) * unit):
                return max(wait, 0)
    with suppress(KeyError, ValueError, TypeError):
        return max((parsedate_to_datetime(headers["retry-after"]) - now()).total_seconds(), 0)
    return 0
