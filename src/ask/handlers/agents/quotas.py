"""How claude and codex report what remains of a subscription. No request here holds a prompt, so none is paid for."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime

from ask import process
from ask.handlers.agents.child import Json, Start, running
from ask.records.base import now
from ask.records.call import plausible
from ask.records.quota import Quota, QuotaWindow

_LAST_SECOND = 2**32
_MOST_MINUTES = 10**6
_CLAUDE_WINDOWS = {
    "five_hour": QuotaWindow(name="5 hours"),
    "seven_day": QuotaWindow(name="7 days"),
    "seven_day_opus": QuotaWindow(name="7 days", model="opus"),
    "seven_day_sonnet": QuotaWindow(name="7 days", model="sonnet"),
}


def from_claude_event(info: Json) -> Quota | None:
    """The `rate_limit_event` of a reply. One that names no window is a passing rate limit."""
    found = dict(info.get("unifiedWindows") or {})
    named, rejected = info.get("rateLimitType"), info.get("status") == "rejected"
    found[named] = found.get(named, {}) | info
    windows = []
    for kind, window in _CLAUDE_WINDOWS.items():
        if said := found.get(kind):
            used = _share(said.get("utilization"), 1)
            facts = {"used": used, "used_up": rejected and (kind == named or used == 1)}
            windows.append(window.model_copy(update=facts | {"resets_at": _time(said.get("resetsAt"))}))
    has_credits = info.get("overageStatus") in ("allowed", "allowed_warning")
    return Quota(windows=windows, has_credits=has_credits, read_at=now()) if windows else None


async def ask_claude(start: Start) -> Quota | None:
    """A control request, which unlike the prompt `/usage` cannot be taken for a message to the model."""
    start.argv.append("--input-format=stream-json")
    request = {"subtype": "get_usage", "skip_behaviors": True}
    start.stdin = json.dumps({"type": "control_request", "request_id": "quota", "request": request}) + "\n"
    found = None
    async with running(start) as child:
        async for event in child.events():
            match event:
                case {"type": "control_response", "response": {"response": {"rate_limits": dict(limits)}}}:
                    extra = limits.get("extra_usage") or {}
                    has_credits = bool(extra.get("is_enabled")) and _share(extra.get("utilization"), 100) != 1
                    found = Quota(windows=[*_claude_windows(limits)], has_credits=has_credits, read_at=now())
                case {"type": "control_response", "response": {"response": {"rate_limits_available": False}}}:
                    # A token may not read its own quota. Any other such login has none: it is an API account's.
                    found = None if start.env.get("CLAUDE_CODE_OAUTH_TOKEN") else Quota(read_at=now())
    return found


def _claude_windows(limits: Json) -> Iterator[QuotaWindow]:
    found = [(window.name, window.model, limits.get(kind)) for kind, window in _CLAUDE_WINDOWS.items()]
    found += [("7 days", each["display_name"].lower(), each) for each in limits.get("model_scoped") or ()]
    for name, model, said in found:
        if said and (used := _share(said.get("utilization"), 100)) is not None:
            yield QuotaWindow(name=name, model=model, used=used, used_up=used == 1, resets_at=said.get("resets_at"))


async def ask_codex(start: Start) -> Quota | None:
    found = None
    async with running(start, converse=True) as child:
        child.send({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "ask", "version": "1"}}})
        async for event in child.events():
            match event:
                case {"id": 1, "result": _}:
                    child.send({"method": "initialized"})
                    child.send({"id": 2, "method": "account/rateLimits/read"})
                case {"id": 2, "result": dict(result)}:
                    found = _codex_quota(result)
                    break
                case {"id": 1 | 2, "error": error}:
                    # A login to an API account has no quota. Any other error, such as the network's, tells nothing.
                    found = Quota(read_at=now()) if "authentication required" in str(error) else None
                    break
        child.end_input()
        await process.exit_code(child.process, patience=2)  # it may be saving a renewed login
    return found


def _codex_quota(result: Json) -> Quota:
    main = result["rateLimits"]
    others = (each for each in (result.get("rateLimitsByLimitId") or {}).values() if each != main)
    buckets = [(None, main), *((each["limitName"].lower(), each) for each in others if each.get("limitName"))]
    windows = []
    for model, bucket in buckets:
        for said in filter(None, (bucket.get("primary"), bucket.get("secondary"))):
            used, name = _share(said.get("usedPercent"), 100), _length(said.get("windowDurationMins"))
            used_up = used == 1 and not (model is None and result.get("ordinaryUsageAllowed"))
            resets_at = _time(said.get("resetsAt"))
            windows.append(QuotaWindow(name=name, model=model, used=used, used_up=used_up, resets_at=resets_at))
    held = main.get("credits") or {}
    has_credits = bool(held.get("hasCredits") or held.get("unlimited")) and not main.get("spendControlReached")
    return Quota(windows=windows, has_credits=has_credits, read_at=now())


def _length(reported: object) -> str:
    if not (minutes := int(plausible(reported, _MOST_MINUTES) or 0)):
        return "this period"
    unit, size = next(each for each in (("day", 1440), ("hour", 60), ("minute", 1)) if minutes % each[1] == 0)
    return f"1 {unit}" if minutes == size else f"{minutes // size} {unit}s"


def _share(reported: object, whole: int) -> float | None:
    """The call that passes a limit is finished, so more than the whole can be used."""
    return None if (used := plausible(reported, 100 * whole)) is None else min(used / whole, 1)


def _time(reported: object) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if (seconds := plausible(reported, _LAST_SECOND)) else None
