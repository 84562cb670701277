"""What llama.cpp is told besides the prompt: how to sample, for how long, and under which grammar."""

import json
from typing import Any

from ask.handlers.local.models import Model
from ask.records.call import Call
from ask.records.seat import Seat

# No repeat penalty: it counts the prompt's last lines, so the digits in a model's name would tilt its vote.
_SAMPLING = {"temperature": 0.3, "top_p": 0.9, "min_p": 0.05, "repeat_penalty": 1.0}
_FEW_NAMES = 20
_LARK = "%llguidance {}\n"  # the first line by which llama.cpp tells Lark from GBNF


def chat_seat(model: Model, call: Call, base_url: str | None = None) -> Seat:
    """The call's seat, as one on a llama.cpp server."""
    body: dict[str, Any] = _SAMPLING | {"seed": call.seed % 2**31}
    if grammar := _grammar(model, call):
        body["grammar"] = grammar if grammar.startswith(_LARK) else _LARK + grammar
        # A grammar leaves no room to think, so no part of the reply may be taken for reasoning.
        body |= {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_format": "none"}
    return Seat(
        name=call.seat.name,
        provider="llama.cpp",
        model=model.name,
        base_url=base_url,
        effort=call.seat.effort,
        max_tokens=reply_tokens(model, call),
        extra_body=body | call.seat.extra_body,
    )


def reply_tokens(model: Model, call: Call) -> int:
    """The cap on a reply. The context must have this much room after the prompt."""
    return call.seat.max_tokens or (1024 if model.tiny else 2048) * (2 if call.schema else 1)


def _grammar(model: Model, call: Call) -> str | None:
    if call.schema:
        schema = _bounded(call.schema, *((5, 160) if model.tiny else (10, 400)))
        # Where any white space is allowed, a small model writes it until the cap.
        spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        return f"start: %json {json.dumps(schema | {'x-guidance': spacing})}"
    return call.grammar if model.tiny else None


def _bounded(schema: Any, items: int, characters: int) -> Any:
    """A copy of a JSON Schema in which every list and text must end, so that a model cannot loop."""
    if isinstance(schema, list):
        return [_bounded(part, items, characters) for part in schema]
    if not isinstance(schema, dict):
        return schema
    bounded = {key: _bounded(part, items, characters) for key, part in schema.items()}
    kinds = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    if "array" in kinds:
        names = len(schema.get("items", {}).get("enum", ()))  # one camp may have to hold every seat
        bounded.setdefault("maxItems", max(items, schema.get("minItems", 0), names if names <= _FEW_NAMES else 0))
    if "string" in kinds and not {"enum", "const"} & schema.keys():
        bounded.setdefault("maxLength", max(characters, schema.get("minLength", 0)))
    if "object" in kinds:
        bounded.setdefault("additionalProperties", False)
    return bounded
