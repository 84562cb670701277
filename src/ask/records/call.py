"""What passes between the call node and a handler."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from ask.records.base import Record
from ask.records.seat import Seat

Outcome = Literal[
    "responded",
    "abstained",
    "empty",
    "cut_off",
    "truncated",
    "malformed",
    "refused",
    "rate_limited",
    "timed_out",
    "stale_tab",
    "blocked",
    "failed",
    "not_run",
]
Delivery = Literal["confirmed", "truncated", "unconfirmed"]
Billing = Literal["metered", "subscription", "local"]


def well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair, and a stream can split one. Join the halves; replace a stray one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


Text = Annotated[str, BeforeValidator(well_formed)]


class Route(Record):
    """Where a seat's prompt would go. It is found without calling a model, and holds no secret."""

    destination: str  # one line for the preview
    billing: Billing = "metered"
    problem: str | None = None  # why the seat is not ready, and the way out
    warnings: list[str] = []
    account: str | None = None  # seats that share a login or a quota share this name
    dispatch: dict[str, Any] = {}  # the address or argument list, for the run's command-specs


@dataclass(frozen=True)
class Call:
    seat: Seat
    prompt: str = field(repr=False)
    deadline: float  # on the event loop's clock; the handler is cancelled then, or later after a suspension
    key: str | None = field(default=None, repr=False)  # from the seat's key_env or key_command
    key_variables: frozenset[str] = frozenset()  # where the run's keys are: keep these from any program
    schema: dict[str, Any] | None = None  # JSON Schema of the wanted reply
    grammar: str | None = None  # Lark grammar of the wanted reply, for models too small to keep a format
    workspace: Path | None = None  # what a seat with `access` may read or write
    seed: int = 0
    resume_token: str | None = None  # what an earlier, unfinished try emitted: collect, do not send again
    is_out_of_time: Callable[[], bool] = lambda: False  # whether a cancellation is a time limit's, and not a stop


class Usage(Record):
    input_tokens: int | None = None  # cached ones included
    output_tokens: int | None = None  # reasoning included
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None


class Reply(Record):
    text: Text = ""
    served_model: Text | None = None
    selected_reasoning: str | None = None  # only what the other side confirmed
    usage: Usage | None = None
    cost_usd: float | None = None  # only what the provider says that it charged
    delivery: Delivery = "unconfirmed"  # the handler's own proof, such as a page's read-back
    end_proven: bool = True  # False where a cut reply looks like a finished one
    may_be_cut: bool = True  # False where the handler refuses a prompt that does not fit, and so never cuts one
    repairable: bool = True  # False where a worker's own handler takes no repair
    warnings: list[str] = []
    edits: str | None = None  # set by the call node: the git tree that the call left in its workspace


class Failure(Exception):
    """A call that gave no finished reply. `detail` says what happened and what to change."""

    def __init__(
        self,
        outcome: Outcome,
        detail: str,
        *,
        reply: Reply | None = None,
        retry_after: float | None = None,
        lasting: bool = False,
        unbilled: bool = False,
    ) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = well_formed(detail)
        self.reply = reply  # whatever did arrive; without it, the text that was emitted is kept
        self.retry_after = retry_after  # None: do not try again. 0: after the usual pause.
        self.lasting = lasting  # out of quota or logged out: the run does not call this account again
        self.unbilled = unbilled  # turned away before any model ran
