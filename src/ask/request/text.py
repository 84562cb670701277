"""Reads what users give as UTF-8 text, within a limit."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from ask.records.errors import BadInput
from ask.records.limits import MAX_INPUT_BYTES, MIB

STDIN = "-"

_UNSEEN = re.compile("^[\u200b\u2060\ufeff]+", re.MULTILINE)


def decode(data: bytes, source: str) -> str:
    """The text, with any byte-order mark gone and every line ending in a line feed."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{source} is not UTF-8 text (see line {line}). Save it as UTF-8.") from error
    if "\0" in text:
        raise BadInput(f"{source} is not UTF-8 text: it holds NUL bytes, as UTF-16 and binary files do.")
    return text


def as_typed(text: str) -> str:
    """Less what pasting from a page or a word processor brings: odd spaces, and unseen marks that open a line."""
    return _UNSEEN.sub("", text).replace("\xa0", " ").replace("\u202f", " ")


def argument(text: str, source: str) -> str:
    """An argument as it was typed, whatever the locale made of its bytes."""
    try:
        data = os.fsencode(text)
    except UnicodeEncodeError:  # it came from Python code, not from a shell
        data = text.encode(errors="surrogatepass")
    return decode(data, source)


def read_bytes(path: str | Path, limit: int = MAX_INPUT_BYTES, what: str = "a brief and its attachments") -> bytes:
    with opened(path) as file:
        return within(file.read(limit + 1), limit, name_of(path), what)


def within(data: bytes, limit: int, name: str, what: str) -> bytes:
    if len(data) > limit:
        raise BadInput(f"{name} is past the limit of {limit // MIB} MiB for {what}. Send less.")
    return data


@contextmanager
def opened(path: str | Path) -> Iterator[BinaryIO]:
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def name_of(path: str | Path) -> str:
    return "Standard input" if path == STDIN else os.fsencode(path).decode(errors="replace")
