"""Reads an experiment's YAML."""

import json
import re
import shlex
from typing import Any

from pydantic import ValidationError

from ask.records.errors import BadInput, did_you_mean
from ask.records.experiment import Registration
from ask.records.limits import MAX_CHECKLIST_ITEMS, MAX_YAML_BYTES
from ask.request import structured
from ask.request import text as texts


def read(path: str) -> Registration:
    name = texts.name_of(path)
    data = structured.load(texts.decode(texts.read_bytes(path, MAX_YAML_BYTES, "YAML"), name), name)
    fields = list(Registration.model_fields)
    if not isinstance(data, dict):
        raise BadInput(f"{name} is no registration. It needs the keys {', '.join(fields[:-2])}.")
    typed = {re.sub(r"[\s-]+", "_", key.strip().lower()): key for key in data}
    if len(typed) < len(data):
        raise BadInput(f"{name} gives one key twice, in different spellings. Keep one.")
    try:
        given = {field: _value(field, data[key]) for field, key in typed.items() if data[key] is not None}
        found = Registration.model_validate(given)
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = str(first["loc"][0])
        place = f"{name}, line {line}" if (line := structured.line_of(data, [typed.get(key, key)])) else name
        hint = did_you_mean(key, fields) or f" The keys are {', '.join(fields)}."
        problems = {
            "extra_forbidden": f"unknown key {key!r}.{hint}",
            "missing": f"`{key}` is missing or empty. Add it.",
            "string_type": f"`{key}` should be text. Put quotes around text that holds `: `.",
        }
        problem = problems.get(first["type"], f"`{key}` {first['msg'].removeprefix('Input ')}. Fix it.")
        raise BadInput(f"{place}: {problem}") from error
    if len(found.criteria) > MAX_CHECKLIST_ITEMS:
        raise BadInput(f"{name} is past the limit of {MAX_CHECKLIST_ITEMS} criteria. Keep fewer.")
    return found


def _value(field: str, value: Any) -> Any:
    """A description may be written as a list or a mapping, and a command as a list of words."""
    if isinstance(value, str) or field.endswith("_criteria") or field in ("n_trials", "repo"):
        return value
    if field == "command":
        return shlex.join(value) if isinstance(value, list) and all(isinstance(w, str) for w in value) else value
    return json.dumps(value, ensure_ascii=False)
