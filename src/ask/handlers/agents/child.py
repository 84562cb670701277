"""One run of an agent program: its empty folder, its process group, and bounded reading of what it prints."""

import asyncio
import json
import re
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from ask import process
from ask.handlers import json_numbers
from ask.key_gate import Origin, masked
from ask.records.call import Failure
from ask.records.limits import MIB

Json = dict[str, Any]

# In an argument or a system prompt this stands for the repository that the program may read.
WORKSPACE = "{workspace}"

_MAX_OUTPUT_BYTES = 64 * MIB  # room for the largest reply when every few characters have an event of their own
_KEPT_STDERR_BYTES = 16 * 1024
_COMPLAINT_CHARS = 400
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Stack frames, and what the known programs print on every start.
_NOISE = re.compile(
    r"\s+at \S|\[claude-code:|WARNING: proceeding, even though|Warning: .*(color|terminal)|Ripgrep is not"
    r"|Loaded cached credentials|\[STARTUP\]"
)


@dataclass
class Start:
    """All that a program is started with."""

    argv: list[str]
    env: dict[str, str] = field(repr=False)
    cwd: Path
    aside: Path  # for files that it needs but must not find in its working folder
    workspace: Path | None = None
    has_key: bool = False  # the seat has one of its own, which is in `env`
    stdin: str = field(default="", repr=False)
    warnings: list[str] = field(default_factory=list)


@contextmanager
def empty_folders(argv: list[str], env: dict[str, str]) -> Iterator[Start]:
    with TemporaryDirectory(prefix="ask-", ignore_cleanup_errors=True) as name:
        aside = Path(name).resolve()
        (cwd := aside / aside.name).mkdir()  # gemini files its history under the folder's name
        yield Start(argv, env, cwd, aside)


class Child:
    def __init__(self, running: Process, output: AsyncIterator[bytes]) -> None:
        self.process, self._output = running, output
        self._stderr = b""
        self._listening = asyncio.create_task(self._listen())

    async def output(self) -> AsyncIterator[bytes]:
        total = 0
        async for chunk in self._output:
            if (total := total + len(chunk)) > _MAX_OUTPUT_BYTES:
                raise Failure("cut_off", "the program's output went over the limit of 64 MiB; replace the seat")
            yield chunk

    async def events(self) -> AsyncIterator[Json]:
        """Each line of output that is a JSON object. Wrappers print banners among them."""
        pending = bytearray()
        async for chunk in self.output():
            pending += chunk
            if b"\n" in chunk:
                *lines, pending = pending.split(b"\n")
                for event in _objects(lines):
                    yield event
        for event in _objects([pending]):
            yield event

    def send(self, message: Json) -> None:
        # Not drained: a program that dies unread must end the conversation through its output, with its own reason.
        assert self.process.stdin
        if not self.process.stdin.is_closing():
            self.process.stdin.write(json.dumps(message).encode() + b"\n")

    def end_input(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    async def complaint(self) -> str:
        """The last that it said on standard error."""
        await asyncio.wait([self._listening], timeout=2)
        lines = _COLOUR.sub("", masked(self._stderr.decode(errors="replace"), Origin.PROGRAM)).splitlines()
        return " ".join(" ".join(line for line in lines if not _NOISE.match(line)).split())[-_COMPLAINT_CHARS:]

    def close(self) -> None:
        self._listening.cancel()

    async def _listen(self) -> None:
        assert self.process.stderr
        async for chunk in process.piped(self.process, self.process.stderr):
            self._stderr = (self._stderr + chunk)[-_KEPT_STDERR_BYTES:]


@asynccontextmanager
async def running(start: Start, *, converse: bool = False, output_to_file: bool = False) -> AsyncIterator[Child]:
    """Start the program. With `converse` its input is a pipe; otherwise it is `start.stdin`."""
    async with AsyncExitStack() as stack:
        streams: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        if not converse:
            # A file, since gemini gives up on a pipe that stays empty for a second, as it can on a busy machine.
            streams["stdin"] = prompt = stack.enter_context(TemporaryFile(dir=start.aside))  # noqa: SIM115
            prompt.write(start.stdin.encode())
            prompt.seek(0)
        if output_to_file:
            streams["stdout"] = stack.enter_context((start.aside / "output").open("ab"))
        try:
            child = await stack.enter_async_context(process.group(start.argv, cwd=start.cwd, env=start.env, **streams))
        except OSError as error:
            detail = f"cannot start {start.argv[0]} ({error.strerror}); check that it runs in a terminal"
            raise Failure("blocked", detail, unbilled=True) from error
        if child.stdout:
            output = process.piped(child, child.stdout)
        else:
            output = process.followed(child, stack.enter_context((start.aside / "output").open("rb", buffering=0)))
        started = Child(child, output)
        stack.callback(started.close)
        yield started


def _objects(lines: list[bytearray]) -> Iterator[Json]:
    for line in lines:
        if line.lstrip().startswith(b"{"):
            with suppress(ValueError, RecursionError):
                yield json_numbers.loads(line.decode(errors="replace"))
