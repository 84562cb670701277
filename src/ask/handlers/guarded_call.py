"""The one way to call a handler: within a time limit and the limit on a reply's size, and with every key masked."""

from collections.abc import Callable
from dataclasses import dataclass

from ask import key_gate
from ask.clock import TimeLimit
from ask.handlers.base import Handler, SilentEmit
from ask.key_gate import Origin
from ask.records.call import Call, Failure, Reply
from ask.records.limits import MAX_REPLY_BYTES, REPLY_TOO_LONG


class ReplyCollector(SilentEmit):
    """An Emit that keeps the text so far, so that a call which fails still has it."""

    def __init__(self) -> None:
        self.chars = self._bytes = 0
        self.disk_error: OSError | None = None  # an error of ours, which must not be blamed on the handler
        self._pieces: list[str] = []

    def text(self, text: str, *, replace: bool = False) -> None:
        if replace:
            self._pieces, self.chars, self._bytes = [], 0, 0
        self._bytes += len(text.encode(errors="replace"))
        self.chars += len(text)
        self._pieces.append(text)
        if self._bytes > MAX_REPLY_BYTES:
            raise Failure("cut_off", REPLY_TOO_LONG)
        self.status("answering")

    def text_so_far(self) -> str:
        return "".join(self._pieces)

    def reply(self) -> Reply:
        return Reply(text=self.text_so_far())


@dataclass(frozen=True)
class CallResult:
    """How a call ended. Only `reply` and `detail` may be stored or shown, since they hold no key."""

    reply: Reply
    failure: Failure | None = None
    detail: str = ""

    @classmethod
    def failed(cls, failure: Failure, collector: ReplyCollector) -> "CallResult":
        reply = masked_reply(failure.reply or collector.reply(), cut=True)
        return cls(reply, failure, key_gate.masked(failure.detail, Origin.PROGRAM))


async def call_handler(
    handler: Handler,
    call: Call,
    collector: ReplyCollector,
    limit: TimeLimit,
    *,
    why_late: Callable[[], Failure],
    complete: Callable[[Reply], Reply],
) -> CallResult:
    """Send the call once. `why_late` explains a limit that ran out, and `complete` adds to a finished reply."""
    try:
        async with limit:
            reply = await handler(call, collector)
        if len(reply.text.encode()) > MAX_REPLY_BYTES:
            raise Failure("cut_off", REPLY_TOO_LONG, reply=reply)
        reply = complete(reply)
    except Failure as failure:
        return CallResult.failed(failure, collector)
    except Exception as error:  # a fault in one handler must not take the other seats' answers with it
        if collector.disk_error:
            raise collector.disk_error from None
        broken = Failure("failed", f"its handler broke ({type(error).__name__}: {error})")
        return CallResult.failed(why_late() if limit.expired() else broken, collector)
    return CallResult(masked_reply(reply, cut=False))


def masked_reply(reply: Reply, *, cut: bool) -> Reply:
    """The reply as it may be kept: with no key in it, and within the limits. One that was `cut` did not finish."""
    text = key_gate.masked(reply.text, Origin.MODEL, cut=cut or not reply.end_proven)
    served, effort = (
        each and key_gate.masked(each, Origin.MODEL)[:200] for each in (reply.served_model, reply.selected_reasoning)
    )
    return reply.model_copy(
        update={
            "text": text.encode()[:MAX_REPLY_BYTES].decode(errors="ignore"),
            "served_model": served,
            "selected_reasoning": effort,
            "warnings": [key_gate.masked(each, Origin.PROGRAM) for each in reply.warnings],
        }
    )
