"""Works out the most that a request can use, from the body that is really sent."""

import json
import math
import re
from collections.abc import Collection, Iterator
from typing import Any

from ask.records.call import ASSUMED_MAX_TOKENS, MOST_TOKENS, Bound, plausible
from ask.records.seat import Seat

# Servers spell one setting in many ways. These match a field's path, in lower case and with no underscores.
_THINKING = re.compile(r".*(think|reason).*(budget|tokens)|.*budgettokens")
_CAP = re.compile(r"(.*\.)?(max\w*tokens\w*|mintokens|max(gen|new)?len(gth)?|n(um)?predict)")
_REPLIES = re.compile(r"(.*\.)?(n|bestof|ncmpl|candidatecount|num(returnsequences|generations))")
# These bring in text that is not in the request, or output that the cap does not cover.
_MORE_TOKENS = re.compile(
    r"(.*\.)?(tools|plugins|mcpservers|websearch(options)?|searchparameters|enablesearch|datasources|container"
    r"|previousresponseid|conversation|prompt|cachedcontent|prediction|preset|contextmanagement|\w*fallbacks)"
)
_OTHER_PRICE = re.compile(
    r".*\.model|(.*\.)?(models|route|servicetier|speed|inferencegeo|cachecontrol|audio|modalities|deploymentid)"
)
_CHOSEN_HOST = re.compile(r"provider\.(order|only|sort)")
_USUAL: tuple[Any, ...] = (False, [], "auto", "default", "flex", "standard", "standard_only", "global", ["text"])
# The names inside these are the user's own or a schema's, and not settings.
_NO_SETTINGS = {"responseformat", "format", "jsonschema", "guidedjson", "responseschema", "metadata", "logitbias"}


def bound_of(body: dict[str, Any], cap_fields: Collection[str], seat: Seat) -> Bound:
    """`body` is the request less its prompt, and `cap_fields` are the caps that its server is known to obey.

    Where a request carries several caps, the server chooses among them, so the largest counts.
    """
    caps, budgets, replies = list[int](), [0], [1]
    unknown_tokens = unknown_price = None
    for name, value in _settings(body):
        path = re.sub("[_-]", "", name.lower())
        kinds = ((_THINKING, budgets), (_CAP, caps), (_REPLIES, replies))
        figures = next((figures for kind, figures in kinds if kind.fullmatch(path)), None)
        if figures is not None and not isinstance(value, dict):
            number = plausible(value, MOST_TOKENS)
            if number:
                figures.append(math.ceil(number))
            elif number is None or (figures is caps and not path.endswith("mintokens")):  # zero can mean no cap
                unknown_tokens = f"`{name}` in its request is {str(value)[:40]}, which sets no limit"
        elif _MORE_TOKENS.fullmatch(path) and not _does_nothing_on_the_server(value):
            unknown_tokens = f"`{name}` in its extra_body can add tokens or fees that the request does not show"
        elif (_OTHER_PRICE.fullmatch(path) and value not in _USUAL) or (
            _CHOSEN_HOST.fullmatch(path) and not seat.price
        ):
            unknown_price = f"`{name}` in its extra_body can change the model or the price"

    assumed, assumption = [], None
    if not any(name in body for name in cap_fields):
        assumed = [ASSUMED_MAX_TOKENS, seat.max_tokens or 0]
        if cap_fields:
            removed = next((name for name in sorted(cap_fields) if name in seat.extra_body), None)
            unknown_tokens = f"its extra_body removes `{removed}`" if removed else "it has no max_tokens"
        else:
            assumption = f"its server is sent no cap ({max(assumed):,} tokens a reply are assumed)"
    return Bound(
        caps=caps,
        reply_tokens=min(max(caps + assumed, default=ASSUMED_MAX_TOKENS), MOST_TOKENS),
        thinking_tokens=max(budgets),
        replies=max(replies),
        added_bytes=len(json.dumps(body, ensure_ascii=False, default=str).encode(errors="replace")),
        unknown_tokens=unknown_tokens,
        unknown_price=unknown_price,
        assumption=assumption,
    )


def _settings(fields: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting at any depth, with its dotted path."""
    for name, value in fields.items():
        if value is not None and str(name).lower().replace("_", "") not in _NO_SETTINGS:
            yield f"{above}{name}", value
            if isinstance(value, dict):
                yield from _settings(value, f"{above}{name}.")


def _does_nothing_on_the_server(value: Any) -> bool:
    """That is so of a switch or a plugin that is off, and of a tool that only the caller could run."""
    if not isinstance(value, list):
        return value is False
    return all(
        isinstance(each, dict)
        and (each.get("enabled") is False or each.get("type") in ("function", "custom") or "input_schema" in each)
        for each in value
    )
