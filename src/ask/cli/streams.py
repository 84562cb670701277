"""Standard output and error, made so that a reader who leaves early changes neither the work nor the exit code, and so
that no text can give a command to a CI runner."""

import errno
import io
import os
import sys
from typing import Any, TextIO

from ask import inert

# A closed pipe, a closed socket, and a closed pipe as Windows reports it.
_READER_LEFT = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)


class _Outlet(io.RawIOBase):
    """Passes bytes on until a write fails, and discards them from then on."""

    def __init__(self, stream: TextIO, *, holds_result: bool) -> None:
        self._stream, self._raw = stream, getattr(stream.buffer, "raw", stream.buffer)
        # A result that a full disk cut short is an error. Progress, or a terminal that was closed, is not.
        self._reports_errors = holds_result and not stream.isatty()
        self._failed = False

    def write(self, data: Any) -> int:
        if not self._failed:
            try:
                return self._raw.write(data)
            except OSError as error:
                self._failed = True
                if self._reports_errors and error.errno not in _READER_LEFT:
                    raise
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        return self._stream.isatty()


class _Text(io.TextIOWrapper):
    """Any output may end up in a CI log, and a model's words may begin a line wherever they are wrapped."""

    def __init__(self, outlet: "io.BufferedWriter[_Outlet]", *, by_line: bool) -> None:
        super().__init__(outlet, encoding="utf-8", errors="replace", line_buffering=by_line)
        self._defused = inert.Log()

    def write(self, text: str) -> int:
        super().write(self._defused(text))
        return len(text)


def install() -> None:
    """Everything that prints goes through these, so no command has to handle a closed pipe itself."""
    sys.stdout, sys.stderr = _guarded(sys.stdout, holds_result=True), _guarded(sys.stderr, holds_result=False)


def _guarded(stream: TextIO | None, *, holds_result: bool) -> TextIO:
    if stream is None:  # it was closed before the program started
        return open(os.devnull, "w", encoding="utf-8", errors="replace")  # noqa: PTH123
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    outlet = io.BufferedWriter(_Outlet(stream, holds_result=holds_result))
    by_line = stream.line_buffering or stream.write_through
    return _Text(outlet, by_line=by_line)
