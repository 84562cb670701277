"""Reads a PDF, a Word file or a web page in a process of its own.

A file of a few kilobytes can make a parser crash, or take any amount of time and memory. Only a process can be held to
a limit on those.
"""

import subprocess
import sys
from importlib import import_module

from ask import process, system
from ask.records.limits import MAX_READING_BYTES, MAX_READING_S
from ask.request.documents.content import Content, Unreadable

_UNREADABLE = 3  # the exit code when the output is the reason


def read(kind: str, data: bytes) -> Content:
    """`kind` names the module that reads it."""
    argv = [sys.executable, "-P", "-c", f"import {__name__} as reading; reading.main()", kind]
    try:
        done = process.capture(argv, timeout=MAX_READING_S, stdin=data, env=process.without_keys())
    except subprocess.TimeoutExpired:
        raise Unreadable(f"was not read within the limit of {MAX_READING_S} s. Attach a part of it.") from None
    if done.returncode == _UNREADABLE:
        raise Unreadable(done.stdout.decode())
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise Unreadable(
            f"is damaged, or expands past the limit of 1 GiB of memory ({last_words or 'its reader crashed'}). "
            "Save it again, or attach a part of it."
        )
    return Content.model_validate_json(done.stdout)


def main() -> None:
    reader = import_module(f"{__package__}.{sys.argv[1]}")
    system.limit_memory(MAX_READING_BYTES)
    try:
        sys.stdout.buffer.write(reader.read(sys.stdin.buffer.read()).to_json_bytes())
    except Unreadable as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(_UNREADABLE)
