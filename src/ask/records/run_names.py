"""A run's name is the time of its making and two words of its question, unless the user chose another."""

import re
from datetime import datetime

STAMPED = re.compile(r"\d{8}-\d{6}-")

_FILLER = {"and", "are", "can", "change", "decide", "for", "how", "our", "should", "the", "what", "where", "which"}


def stamp(moment: datetime) -> str:
    return f"{moment:%Y%m%d-%H%M%S}-{moment.microsecond // 250:03x}"


def slug(title: str) -> str:
    words = [word for word in re.findall(r"[a-z0-9]{3,12}", title.lower()) if word not in _FILLER]
    return "-".join(words[:2]) or "run"
