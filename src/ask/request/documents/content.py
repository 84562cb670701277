"""What reading a file gives."""

from collections.abc import Iterable

from ask.records.base import Record
from ask.records.image import Image
from ask.records.limits import MAX_INPUT_BYTES

LOCKED = "is locked with a password. Save a copy without one, and attach that."
PICTURES_LEFT_OUT = "has pictures, which are not sent. Attach those that matter as images."


class Unreadable(Exception):
    """Its text follows the file's name, and gives the cause and the way out."""


class Content(Record):
    text: str = ""
    image: Image | None = None
    sent_as: str | None = None  # what was made of the file, unless it is plain text
    losses: list[str] = []  # what the seats will not see, each as words that follow the file's name


def joined(pieces: Iterable[str]) -> str:
    """It stops reading as soon as the text is past the limit."""
    kept, size = [], 0
    for piece in pieces:
        if (size := size + len(piece.encode(errors="replace"))) > MAX_INPUT_BYTES:
            raise Unreadable("holds more text than the limit of 8 MiB for a brief and its attachments. Attach less.")
        kept.append(piece)
    return "\n\n".join(kept).replace("\0", "").encode(errors="replace").decode() + "\n"
