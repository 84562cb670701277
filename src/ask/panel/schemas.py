"""JSON Schema, in the subset that providers enforce."""

from collections.abc import Sequence
from typing import Any

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}


def record(**fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def one_of(values: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(values)} if 0 < len(values) <= 200 else TEXT


def many(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def maybe(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "null"}]}
