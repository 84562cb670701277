"""Turns what an agent program says about a failure into one that says what to change."""

import re
from collections.abc import Sequence
from typing import Any

from ask.records.call import Failure, Outcome

# These programs pass on a provider's error as prose, so words are all there is to go by.
_OUT_OF_QUOTA = re.compile(
    r"(?<!not your )usage limit|hit your [\w' -]*limit|out of (extra )?(usage|credits)|exhausted your"
    r"|quota exceeded\.|insufficient_quota|credit balance is too low|individual quota|(status|error|code)\W+402\b",
    re.IGNORECASE,
)
_LOGGED_OUT = re.compile(
    r"not (logged|signed) in|please (run )?\W?(log|sign) ?in|(log|sign) in again|unauthorized|authenticat|auth method"
    r"|manual authorization|invalid api key|api key not valid|must specify the \w+_KEY|(status|error|code)\W+401\b",
    re.IGNORECASE,
)
_PLAN_ENDED = re.compile(r"Gemini Code Assist for individuals")
_UNKNOWN_FLAG = re.compile(r"error: (unknown option|unexpected argument) '--")
_RATE_LIMITED = re.compile(r"rate.?limit|limiting requests|too many requests|RESOURCE_EXHAUSTED|\b429\b", re.IGNORECASE)
_TOO_LONG = re.compile(r"context (length|size|window)|prompt is too long|exceeds the maximum length", re.IGNORECASE)
_PASSING = re.compile(
    r"overloaded|high demand|connection (error|failed|refused)|fetch failed|error sending request|unable to connect"
    r"|(status|error|code)\W+5\d\d\b",
    re.IGNORECASE,
)


def explained(said: str, login: str, otherwise: Outcome = "failed") -> Failure:
    """The failure that `said` reports. `login` is the advice for a program that is logged out."""
    if _UNKNOWN_FLAG.search(said):
        return _advised("blocked", said, "it lacks a flag that it was given, so upgrade it", unbilled=True)
    if _PLAN_ENDED.search(said):
        return logged_out(said, login)
    if _OUT_OF_QUOTA.search(said):
        return _advised("rate_limited", said, "wait for the quota to renew, or replace the seat", lasting=True)
    if _RATE_LIMITED.search(said):
        return _advised("rate_limited", said, "retry later", retry_after=0)
    if _LOGGED_OUT.search(said):
        return logged_out(said, login)
    if _TOO_LONG.search(said):
        return _advised("failed", said, "attach less, or seat a model with a larger context")
    if _PASSING.search(said):
        return _advised("failed", said, "retry later", retry_after=0)
    return _advised(otherwise, said, "run the program yourself to see why, or replace the seat")


def logged_out(said: str, advice: str) -> Failure:
    if _PLAN_ENDED.search(said):
        advice = (
            "Google stopped serving gemini to free, Pro and Ultra logins on 2026-06-18, so log in with a Code Assist "
            "licence, or use a cli seat with `key_env: GEMINI_API_KEY`"
        )
    return _advised("blocked", said, advice, lasting=True, unbilled=True)


def _advised(outcome: Outcome, said: str, advice: str, **how: Any) -> Failure:
    return Failure(outcome, f"{' '.join(said.split()).rstrip('.')}; {advice}", **how)


def used_tool(name: str, tool: object, granted: Sequence[str] = ()) -> Failure:
    if granted:
        detail = f"{name} used a tool ({str(tool)[:100]}) beyond its access ({', '.join(granted)})"
        return Failure("failed", f"{detail}; reword the query, or use another researcher")
    return Failure(
        "failed",
        f"{name} used a tool ({str(tool)[:100]}), so its answer would rest on more than the packet; "
        "attach what it looked for, or replace the seat",
    )


def stopped(name: str, reason: object) -> Failure:
    """For a turn whose stop reason is not a normal end."""
    if reason in ("refusal", "content_filter"):
        return Failure("refused", f"{name} declined to answer ({reason}); reword the brief, or replace the seat")
    if reason in ("max_tokens", "max_output_tokens", "model_context_window_exceeded"):
        return Failure("cut_off", f"the reply hit its token cap ({reason}); ask for less, or lower effort")
    return Failure("cut_off", f"{name} stopped before the reply ended ({reason or 'no reason given'}); retry the seat")
