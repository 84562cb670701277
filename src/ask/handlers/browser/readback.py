"""Compares the prompt with what the page holds: in the editor before it is sent, and in the conversation after."""

import re

from ask.records.call import Delivery

_END_LETTERS = 60
_CHIP_LETTERS = 100  # an attachment's name and size have fewer
# Rendered as Markdown, such a line may lose letters: a fence's language, a link's address, a tag, a formula.
_MARKUP = re.compile(r"```|~~~|\]\(|\]:|\[[xX^]|[<>$\\]|&\w+;")
_UNRENDERED = re.compile(r"<!--.*?-->|<(script|style)\b.*?</\1>|\$\$.*?\$\$", re.DOTALL | re.IGNORECASE)
_FOLDED = re.compile(r"(…|\.\.\.)[\w\s]{0,20}$|(show|read|see) more\s*$", re.IGNORECASE)


def letters(text: str) -> str:
    """What is left of a text however a page lays it out. page.js does the same."""
    return "".join(filter(str.isalpha, text))


def ends(prompt: str) -> dict[str, str]:
    """How page.js recognises the message that holds this prompt."""
    text = letters(prompt)
    return {"head": text[:_END_LETTERS], "tail": text[-_END_LETTERS:]}


def same_draft(prompt: str, draft: str) -> bool:
    """Equal but for what editors do to all text: the kind of line end and of space, and space at a line's end."""

    def lines(text: str) -> list[str]:
        return [line.rstrip() for line in re.split(r"\r\n?|\n", text.replace("\xa0", " ").strip())]

    return lines(prompt) == lines(draft)


def is_foreign(prompt: str, message: str) -> bool:
    """Whether a message is plainly another text, and not this prompt as an attachment."""
    shown = letters(message)
    return len(shown) > _CHIP_LETTERS and not any(end in shown for end in ends(prompt).values())


def delivery(prompt: str, message: str) -> tuple[Delivery, str | None]:
    """What the sent message, as the conversation shows it, proves; and a warning if that is not delivery."""
    shown = letters(message)
    if letters(prompt) in shown:
        return "confirmed", None
    lines = [line for line in _UNRENDERED.sub("", prompt).splitlines() if letters(line) and not _MARKUP.search(line)]
    absent, at = [], 0
    for line in lines:
        if (found := shown.find(letters(line), at)) < 0:
            absent.append(line)
        else:
            at = found + len(letters(line))
    if lines and not absent:
        return "confirmed", None
    if _FOLDED.search(message[-100:]) or not lines or not any(end in shown for end in ends(prompt).values()):
        return "unconfirmed", "the page shows the packet folded or as an attachment, so the check words decide delivery"
    return "truncated", (
        f"the sent message lacks {len(absent):,} of the packet's lines, first {absent[0].strip()[:60]!r}; "
        "shorten the brief or its attachments"
    )
