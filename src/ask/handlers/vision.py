"""Which models are known to read no images, and how many tokens an image counts as."""

import math
import re
from collections.abc import Sequence

from ask.records.image import Image
from ask.records.seat import Seat

_TEXT_ONLY = re.compile(
    r"(?!.*(vision|vl|ocr))(.*[/.])?"
    r"(deepseek-(chat|reasoner|coder|r1|v[23]|v4-pro)|gpt-(oss|3\.5)|o[13]-mini|codestral|qwen[\d.]+-coder"
    r"|llama-?3\.[13](?!\d))",
    re.IGNORECASE,
)
_USUAL_PATCH_PIXELS = 28  # the side of the square that counts as one token
_PATCH_PIXELS = 16  # for the worst case
_FIXED_TOKENS = 3000  # covers the vendors that charge a flat figure, or one for each tile
_GPT_4O_MINI_TOKENS = 2833 + 8 * 5667  # its tiles cost 33 times the usual tokens, and an image has up to eight


def model_problem(seat: Seat) -> str | None:
    """Why the seat's model cannot be sent images. One that is not known to lack vision is sent them."""
    if seat.vision is False:
        return "its roster entry says `vision: false`"
    if seat.vision is None and _TEXT_ONLY.match(seat.model or ""):
        return f"{seat.model} reads only text (if that has changed, give the seat `vision: true` in the roster)"
    return None


def likely_tokens(images: Sequence[Image]) -> int:
    return sum(image.width * image.height for image in images) // _USUAL_PATCH_PIXELS**2


def most_tokens(seat: Seat, images: Sequence[Image]) -> int:
    if "gpt-4o-mini" in (seat.model or ""):
        return _GPT_4O_MINI_TOKENS * len(images)
    return sum(
        math.ceil(image.width / _PATCH_PIXELS) * math.ceil(image.height / _PATCH_PIXELS) + _FIXED_TOKENS
        for image in images
    )
