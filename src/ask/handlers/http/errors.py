"""Turns a provider's error, in a status or inside a 200, into a failure that says what to change."""

import json
import math
import re
import ssl
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.request import getproxies

import httpx
import socksio

from ask.handlers.http.address import Address
from ask.handlers.http.bodies import parsed
from ask.handlers.keys import key_variable
from ask.handlers.providers import PROVIDERS
from ask.handlers.seat_defaults import cap_sent
from ask.records.base import now
from ask.records.call import Failure, Outcome, Remedy, value_at
from ask.records.seat import Seat

UNCONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, socksio.ProtocolError)

_LONGEST_WAIT_S = 120
_SMALLEST_CAP = 2000  # below this, an answer is unlikely to fit
_OUT_OF_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|_spend_limit_exceeded|organization_usage_limit_exceeded"
    r"|enforced_spend_limit_reached|exceeded_current_quota_error|\"quotaId\": \"[^\"]*(PerDay|Daily)"
    r"|credit balance is too low|reached your specified API usage limits"
)
_OTHER_CALLS_FIRST = re.compile(r"in_flight_budget|current in-flight requests")
_CALL_TOO_DEAR = re.compile(r"weight_exceeds_budget|can only afford|fewer max_tokens")
_NO_SUCH_MODEL = re.compile(
    r"model[ _](not[ _]found|decommissioned|not[ _]available)|not a valid model|model not exist"
    r"|(invalid|unknown|unavailable)[ _]model|model identifier is invalid|supported API model names are"
    r"|model:?( [^\s,]+){0,3} (does not exist"
    r"|(is|was|has been) (now )?(deprecated|retired|decommissioned|no longer (available|supported)))",
    re.IGNORECASE,
)
_ABOUT_A_MODEL = re.compile(r"model|deployment|No endpoints found|Requested entity", re.IGNORECASE)
_ONLY_RESPONSES = re.compile(r"only (supported|available) (in|on|through) (the )?/?(v1/)?responses", re.IGNORECASE)
_BARRED_BY_SETTINGS = re.compile(r"data policy|guardrail|No allowed providers|No endpoints found (that|matching)")
_BAD_KEY = re.compile(r"API_KEY_INVALID|Incorrect API key|API key not valid")
_PAST_A_MINUTES_TOKENS = re.compile(r"Request too large.*Limit:? (\d{1,9}), Requested:? (\d{1,9})")
_HIGHEST_CAP = re.compile(
    r"max_\w*tokens\W+(?:must be less than or equal to \W?|\d+ > |is too large.{0,40} at most |is \[1, "
    r"|\d+\W+exceeds .{0,40}\()(\d{1,9})"
)
_RETRY_DELAY = re.compile(r'"retryDelay\\?": ?\\?"(\d{1,9}(?:\.\d+)?)s')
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


def unreachable(address: Address, error: Exception) -> Failure:
    said = f"cannot reach {address.place} ({str(error) or 'no answer'})"
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        advice = "if your company signs its own certificates, add its root to the system's store or set SSL_CERT_FILE"
        return Failure("failed", f"{said}; {advice}", unbilled=True)
    if address.secure and {"https", "all"} & getproxies().keys():
        advice = "check the proxy in HTTPS_PROXY or ALL_PROXY and its password, or name this host in NO_PROXY"
    else:
        advice = "check the address and that it is up"
    return Failure("failed", f"{said}; {advice}", retry_after=0, unbilled=True)


def from_response(seat: Seat, response: httpx.Response, body: Any) -> Failure:
    status = response.status_code
    if 300 <= status < 400:
        target = response.headers.get("location", "elsewhere").partition("?")[0]
        detail = f"HTTP {status}: a redirect to {target} was not followed; if you trust it, set the seat's base_url"
        return Failure("failed", detail, unbilled=True)
    failure = _classify(seat, status, f"HTTP {status}", _unwrapped(body) or body)
    failure.unbilled = status < 500 or status in (503, 529)
    if isinstance(body, str):  # a web server's page says nothing of models
        failure.remedy = None
    if failure.retry_after is not None:
        wait = _retry_after(response.headers) or _retry_delay(body)
        if wait > _LONGEST_WAIT_S:
            failure.detail += f" (it asks for a wait of {wait:.0f} s)"
        hopeless = wait > _LONGEST_WAIT_S or response.headers.get("x-should-retry") == "false"
        failure.retry_after = None if hopeless else wait
    return failure


def inside(seat: Seat, body: Any) -> Failure | None:
    """The failure that a 200's body or event reports, if any. It is `unbilled` only if nothing came before it."""
    if not (error := _unwrapped(body)):
        return None
    kind = f"{value_at(error, 'code')} {value_at(error, 'type')}"
    if numbered := re.match(r"[45]\d\d\b", kind):
        status = int(numbered[0])
    else:
        status = next((number for word, number in _STATUS_OF_TYPE.items() if word in kind), 0)
    marks = ", ".join(str(each) for each in (status, value_at(body, "native_finish_reason")) if each)
    failure = _classify(seat, status, f"an error in the reply ({marks})" if marks else "an error in the reply", error)
    failure.unbilled = 400 <= status < 500
    return failure


def _unwrapped(body: Any) -> Any:
    if isinstance(body, list) and body:  # Gemini wraps its error in a list
        body = body[0]
    if not isinstance(body, dict):
        return None
    is_error = "error" in (body.get("type"), body.get("object"))
    return body.get("error") or body.get("detail") or (body if is_error else None)


def _classify(seat: Seat, status: int, what: str, error: Any) -> Failure:
    whole = json.dumps(error)
    reason, vendor = _reason(error)
    said = f"{what}: {reason}"

    def failure(outcome: Outcome, advice: str, **how: Any) -> Failure:
        return Failure(outcome, f"{said.rstrip('.')}; {advice}", **how)

    ours = not vendor  # what a vendor behind a gateway says does not close the account at the gateway
    if _OTHER_CALLS_FIRST.search(whole):
        advice = "the balance does not cover so many calls at once, so add credit or lower max_tokens"
        return failure("rate_limited", advice, retry_after=0, remedy=Remedy(patience=True))
    if status == 402 and _CALL_TOO_DEAR.search(whole):
        return failure("blocked", "the balance does not cover this one call, so add credit or lower max_tokens")
    if _OUT_OF_QUOTA.search(whole):
        whole_account = ours and "PerModel" not in whole
        return failure("rate_limited", "the quota is used up, so raise it or replace the seat", lasting=whole_account)
    if (cap := _cap_that_fits(seat, reason)) is not None:
        if cap < _SMALLEST_CAP:
            return failure(
                "failed", "the prompt and max_tokens count together, so attach less or raise your plan's limit"
            )
        return failure("failed", f"lower the seat's max_tokens to {cap}", remedy=Remedy(max_tokens=cap))
    if _ONLY_RESPONSES.search(reason):
        return failure("failed", "give the seat `wire: responses`")
    if status == 404 and not (vendor or _ABOUT_A_MODEL.search(whole) or _names_the_model(reason, seat)):
        return failure("failed", "check the seat's base_url and model")
    if status in (400, 403, 410, 422) and (status == 410 or _NO_SUCH_MODEL.search(whole)):
        status = 404
    if status == 400 and _BAD_KEY.search(whole):
        status = 401
    if status == 429:
        return failure("rate_limited", "retry later", retry_after=0)
    if status == 402:
        return failure("blocked", "add credit with the provider, or replace the seat", lasting=ours)
    if status in (401, 403):
        variable = key_variable(seat)
        source = f"the key in {variable}" if variable else "the seat's key_env or key_command"
        source = source if ours else f"any key to {vendor} that you gave {seat.provider}"
        return failure("blocked", f"check {source}, and that it may use {seat.model}", lasting=ours and status == 401)
    if _NO_IMAGES.search(said):
        return failure("failed", f"if {seat.model} reads no images, replace the seat or give it `vision: false`")
    if status == 404 and _BARRED_BY_SETTINGS.search(said):
        return failure("failed", f"change the seat's extra_body or your account's settings at {seat.provider}")
    if status == 404:
        advice = f"{seat.model} may be retired or misspelt, so check the seat's model and base_url"
        return failure("failed", advice, remedy=Remedy(another_model=True))
    if status in (408, 409) or status >= 500:
        return failure("failed", "retry later", retry_after=0)
    if status == 413 or _TOO_LONG.search(whole):
        return failure("failed", "attach less, or seat a model with a larger context")
    return failure("failed", "check the seat's settings, or replace it")


def _reason(error: Any) -> tuple[str, str | None]:
    """The provider's own words, and the vendor that they came from if a gateway is passing them on."""
    if not isinstance(error, dict):
        return " ".join(str(error).split()) or "no reason given", None
    reason, more = str(error.get("message") or json.dumps(error)), error.get("metadata")
    vendor = None
    if isinstance(more, dict) and error.get("message"):
        vendor, raw = more.get("provider_name"), more.get("raw")
        raw = parsed(raw) if isinstance(raw, str) else raw
        inner = _unwrapped(raw) or raw
        words = (inner.get("message") or json.dumps(inner)) if isinstance(inner, dict) else inner
        marks = ", ".join(str(each) for each in (vendor, more.get("error_type"), more.get("provider_code")) if each)
        reason += (f" ({marks})" if marks else "") + (f": {words}" if words else "")
    return " ".join(reason.split()), vendor and str(vendor)


def _names_the_model(reason: str, seat: Seat) -> bool:
    return bool(re.search(rf"\b{re.escape(seat.model or '')}\b", reason))


def _cap_that_fits(seat: Seat, reason: str) -> int | None:
    """Where a call was refused for the size of its cap, the highest that the refusal leaves room for."""
    if seat.provider not in PROVIDERS or not (sent := cap_sent(seat)):
        return None
    if allowance := _PAST_A_MINUTES_TOKENS.search(reason):
        limit, requested = map(int, allowance.groups())
        fitting = sent - (requested - limit)
    else:
        fitting = int(highest[1]) if (highest := _HIGHEST_CAP.search(reason)) else sent
    return fitting if fitting < sent else None


def _retry_delay(body: Any) -> float:
    """Google names the wait in the error's details."""
    return float(found[1]) if (found := _RETRY_DELAY.search(json.dumps(body))) else 0


def _retry_after(headers: httpx.Headers) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(wait := float(headers[name]) * unit):
                return max(wait, 0)
    with suppress(KeyError, ValueError, TypeError):
        return max((parsedate_to_datetime(headers["retry-after"]) - now()).total_seconds(), 0)
    return 0
