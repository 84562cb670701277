"""Turns the bytes of a file that the user named into what the seats are sent: text, or an image."""

import re
from pathlib import Path, PurePosixPath

from ask.records.errors import BadInput
from ask.records.limits import MAX_DOCUMENT_BYTES, MAX_INPUT_BYTES
from ask.request import text as texts
from ask.request.documents import isolated, notebook
from ask.request.documents.content import Content, Unreadable

# Each kind is known by its first bytes, since a download or a pipe has no suffix to go by.
_OPENINGS = {
    "pdf": re.compile(rb"\s*%PDF-\d"),
    "word": re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "image": re.compile(rb"(?s)\x89PNG\r|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0{4}|\0...ftyp"),
}
_OPENING_BYTES = 64
_NOTEBOOK = ".ipynb"
# A file that is named as one of these, and does not open as one, is damaged. It is never sent as text.
SUFFIXES = {
    ".pdf": "pdf",
    ".docx": "word",
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".heic"), "image"),
}


def read_bytes(path: str | Path) -> bytes:
    """A document or an image may be larger than what is sent of it."""
    with texts.opened(path) as file:
        opening = file.read(_OPENING_BYTES)
        limit, what = MAX_INPUT_BYTES, "a brief and its attachments"
        if _kind(opening) or Path(path).suffix.lower() == _NOTEBOOK:
            limit, what = MAX_DOCUMENT_BYTES, "a document or an image"
        return texts.within(opening + file.read(limit), limit, texts.name_of(path), what)


def content_of(data: bytes, name: str, *, is_page: bool = False, charset: str | None = None) -> Content:
    """`is_page` and `charset` are what a server said of it. Raises BadInput."""
    suffix = "" if is_page else PurePosixPath(name).suffix.lower()
    try:
        if (kind := _kind(data) or SUFFIXES.get(suffix)) == "image":
            from ask.request.documents import image  # Pillow is slow to import

            return image.read(data)
        if kind:
            return isolated.read(kind, data)
        text = _decoded(data, charset) if charset else texts.decode(data, name)
        if is_page:
            return isolated.read("page", text.encode())
        return notebook.read(text) if suffix == _NOTEBOOK else Content(text=text)
    except Unreadable as error:
        raise BadInput(f"{name} {error}") from error


def _kind(data: bytes) -> str | None:
    return next((kind for kind, opening in _OPENINGS.items() if opening.match(data[:_OPENING_BYTES])), None)


def _decoded(data: bytes, charset: str) -> str:
    try:
        return texts.decode(data.decode(charset).encode(), "It")
    except (LookupError, ValueError, BadInput) as error:
        raise Unreadable("is not text in the encoding that its server names. Save it, and attach the file.") from error
