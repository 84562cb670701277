"""An answer on a page, as Markdown."""

import re
from collections.abc import Sequence
from html import unescape

from html_to_markdown import ConversionOptions, convert

from ask.handlers.browser.page import Part
from ask.handlers.browser.readback import letters

_OPTIONS = ConversionOptions(extract_metadata=False, bullets="-", skip_images=True)
_END_LETTERS = 30


def markdown(parts: Sequence[Part]) -> str:
    texts = ((convert(part.html, _OPTIONS).content or "") if part.html else part.text for part in parts)
    return "\n\n".join(text.strip() for text in texts if text.strip())


def is_copy_of(copied: str, parts: Sequence[Part]) -> bool:
    """Whether a copy button gave this answer, and not one code block of it, or the thinking as well."""
    shown = letters("".join(unescape(re.sub(r"<[^>]*>", "", part.html)) + part.text for part in parts))
    source = letters(copied)
    return bool(shown) and source.startswith(shown[:_END_LETTERS]) and shown[-_END_LETTERS:] in source
