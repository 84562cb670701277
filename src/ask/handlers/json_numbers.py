"""Reads JSON in which a number may have any length."""

import json
from typing import Any

_MOST_DIGITS = 100


def loads(data: str | bytes) -> Any:
    """Python refuses a whole document for one integer of thousands of digits. Here that integer becomes a float."""
    return json.loads(data, parse_int=lambda digits: int(digits) if len(digits) <= _MOST_DIGITS else float(digits))
