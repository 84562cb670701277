"""What a transport implements. Retries, budget, redaction and receipts sit above it, in the call node."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ask.records.call import ASSUMED_MAX_TOKENS, Bound, Call, Reply, Route
from ask.records.request import Settings
from ask.records.seat import Seat

# (what is being done, bytes done, bytes in all or None when that is unknown)
Progress = Callable[[str, int, int | None], None]

AWAITING_TEXT = "waiting for the first word"  # a status too ordinary for a line of its own


class Emit(Protocol):
    """How a handler reports while it works. What it emits is kept even if the call is cancelled."""

    def text(self, text: str, *, replace: bool = False) -> None:
        """More of the reply, or with `replace` all of it so far. Raises Failure past the limit on a reply's size."""

    def status(self, words: str) -> None:
        """A few words for the live display, such as "thinking"."""

    def resume_token(self, token: str) -> None:
        """How to collect this reply later. It is on disk when this returns."""

    def screenshot(self, png: bytes) -> None:
        """A picture to keep in the seat's folder."""

    def window(self, window_id: int) -> None:
        """The browser window that this call has to itself."""


class SilentEmit:
    """An Emit that ignores everything, as for a request that is only put together and never sent."""

    def text(self, text: str, *, replace: bool = False) -> None: ...

    def status(self, words: str) -> None: ...

    def resume_token(self, token: str) -> None: ...

    def screenshot(self, png: bytes) -> None: ...

    def window(self, window_id: int) -> None: ...


class Handler:
    """One instance serves all the seats of its kind in a run, at the same time."""

    repairs = True  # whether a reply in the wrong format may be sent back once
    reader_rank = 1  # among seats that counted, the lowest rank is asked to read first
    timeout_s = 900.0  # for a seat that sets none

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def route(self, seat: Seat) -> Route:
        """Say where this seat's prompt would go and whether it is ready, quickly and without calling it.

        Raises BadInput for settings that can never work.
        """
        return Route(destination=f"the {seat.provider} handler")

    def look_up(self, seats: Sequence[Seat], *, thorough: bool) -> None:
        """Find out what `route` needs and is too slow for it, such as a quota. No model may be called.

        It comes before the user has agreed, and the seats may be those of someone else's run. `thorough` is for
        `doctor`, whose seats are the user's own, and which wants no remembered answer.
        """

    def image_problem(self, seat: Seat) -> str | None:
        """Why this seat cannot be sent images. A handler that sends `call.images` gives None."""
        return f"ask sends only text to a {seat.provider} seat"

    def call_bound(self, seat: Seat, schema: dict[str, Any] | None) -> Bound:
        """The most that a call with this JSON Schema can use. Where no request can be read, it is an estimate."""
        tokens = seat.max_tokens or ASSUMED_MAX_TOKENS
        return Bound(
            reply_tokens=tokens, assumption=f"ask cannot limit what it uses ({tokens:,} tokens a reply are assumed)"
        )

    async def prepare(self, seats: Sequence[Seat], progress: Progress) -> None:
        """Do slow set-up, such as a download, before any seat's clock starts.

        A Failure raised here blocks all of `seats`.
        """

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        """Send the prompt once. Return a finished reply, or raise Failure.

        The call node saves the Reply before the event loop runs anything else. At the deadline, or when the run is
        stopped, this is cancelled.
        """
        raise TypeError(f"{type(self).__name__} must define __call__")

    async def close(self) -> None:
        """Release what the seats shared. It is called however the run ends."""
