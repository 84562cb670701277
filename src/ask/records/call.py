"""What passes between the call node and a handler."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ask.records.base import Record
from ask.records.image import Image
from ask.records.limits import MAX_WAIT_S
from ask.records.quota import Quota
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

# No call comes near these, so a figure past one is a fault of whoever reported it.
MOST_TOKENS = 10**9
_MOST_DOLLARS = 10**6

ASSUMED_MAX_TOKENS = 16_000  # for a seat that cannot be sent a cap on its output


def well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair, and a stream can split one. Join the halves; replace a stray one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


Text = Annotated[str, BeforeValidator(well_formed)]


def plausible(value: Any, most: float) -> float | None:
    """The number, if it is one from zero to `most`. An absurd figure is unknown: it is not zero, and not an error."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number <= most and not isinstance(value, bool) else None


def plausible_cost(value: Any) -> float | None:
    return plausible(value, _MOST_DOLLARS)


def _is_count(value: Any) -> bool:
    """A count that is missing is not absurd."""
    return value is None or ((number := plausible(value, MOST_TOKENS)) is not None and number.is_integer())


def value_at(data: Any, path: str) -> Any:
    """What some JSON has at a dotted path, or None."""
    for name in path.split("."):
        data = data.get(name) if isinstance(data, dict) else None
    return data


def token_counts(reported: Any, *paths: str) -> list[int]:
    """The counts at these dotted paths of some JSON, with zero for one that is unknown. If one is absurd, all are."""
    values = [value_at(reported, path) for path in paths]
    return [int(float(value or 0)) for value in values] if all(map(_is_count, values)) else [0] * len(paths)


class Route(Record):
    """Where a seat's prompt would go. It is found without calling a model, and holds no secret."""

    destination: str  # one line for the preview
    billing: Billing = "metered"
    problem: str | None = None  # why the seat is not ready, and the way out
    warnings: list[str] = []
    account: str | None = None  # seats that share a login or a quota share this name
    context_window: int | None = None  # the tokens that its model can hold, if that is known
    successors: list[Seat] = Field([], exclude=True)  # the seat with each successor that could be asked
    quota: Quota | None = None  # of a subscription whose program reports it
    dispatch: dict[str, Any] = {}  # the address or argument list, for the run's command-specs


class Bound(Record):
    """The most that one request can use, apart from its prompt."""

    caps: list[int] = []  # the caps on a reply's length that the request carries
    reply_tokens: int  # the longest reply
    thinking_tokens: int = 0  # a budget for reasoning, which a server may count apart from the reply
    replies: int = 1  # how many replies are billed
    added_bytes: int = 0  # what is sent beside the prompt, such as a JSON Schema
    unknown_tokens: str | None = None  # why the request may use more than these figures say
    unknown_price: str | None = None  # why it may be billed at more than the seat's price
    assumption: str | None = None  # what these figures take for granted, if nothing holds the request to them

    @property
    def doubt(self) -> str | None:
        """Why the request's cost has no bound, if that is so."""
        return self.unknown_tokens or self.unknown_price

    @property
    def output_tokens(self) -> int:
        return (self.reply_tokens + self.thinking_tokens) * self.replies

    def input_tokens(self, prompt_bytes: int) -> int:
        """No tokenizer makes more tokens than bytes, so this bounds a prompt in any language."""
        return (prompt_bytes + self.added_bytes) * self.replies


@dataclass(frozen=True, repr=False)
class Prompt:
    """A prompt in two parts, so that the seats of a round can share one copy of their packet."""

    packet: str
    rest: str

    def __str__(self) -> str:
        return self.packet + self.rest


class _PromptField:
    """Takes text or a Prompt, and gives the whole text. That is put together only when a handler asks for it."""

    def __get__(self, call: "Call | None", owner: object) -> str:
        if call is None:
            raise AttributeError("a call has no default prompt")
        return str(call.parts)

    def __set__(self, call: "Call", prompt: str | Prompt) -> None:
        object.__setattr__(call, "parts", Prompt("", prompt) if isinstance(prompt, str) else prompt)


@dataclass(frozen=True, repr=False)
class Call:
    seat: Seat
    prompt: _PromptField = _PromptField()
    parts: Prompt = field(init=False)
    deadline: float = math.inf  # on the event loop's clock; the handler is cancelled then, or later after a suspension
    key: str | None = None  # from the seat's key_env or key_command
    key_variables: frozenset[str] = frozenset()  # where the run's keys are: keep these from any program
    schema: dict[str, Any] | None = None  # JSON Schema of the wanted reply
    grammar: str | None = None  # Lark grammar of the wanted reply, for models too small to keep a format
    workspace: Path | None = None  # what a seat with `access` may read or write
    seed: int = 0
    resume_token: str | None = None  # what an earlier, unfinished try emitted: collect, do not send again
    allowed: Bound | None = None  # what the run's caps count on, where one applies to this seat
    is_out_of_time: Callable[[], bool] = lambda: False  # whether a cancellation is a time limit's, and not a stop
    images: Sequence[Image] = ()  # only for a handler whose `image_problem` gives None


class Usage(Record):
    input_tokens: int | None = None  # cached ones included
    output_tokens: int | None = None  # reasoning included
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    cache_write_tokens: int | None = None  # those of the input that were put in the provider's cache

    @model_validator(mode="before")
    @classmethod
    def _unknown_if_absurd(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return data if all(_is_count(data.get(name)) for name in cls.model_fields) else {}

    @classmethod
    def counted(cls, read: int, written: int, cached: int = 0, reasoning: int = 0, stored: int = 0) -> Self | None:
        """From a server's or a program's counts, in which zero means that it did not count."""
        usage = cls(
            input_tokens=read or None,
            output_tokens=written or None,
            cached_tokens=cached or None,
            reasoning_tokens=reasoning or None,
            cache_write_tokens=stored or None,
        )
        return usage if usage.input_tokens or usage.output_tokens else None


class Reply(Record):
    text: Text = ""
    served_model: Text | None = None
    selected_reasoning: str | None = None  # only what the other side confirmed
    usage: Usage | None = None
    cost_usd: Annotated[float | None, BeforeValidator(plausible_cost)] = None  # only the provider's own figure
    delivery: Delivery = "unconfirmed"  # the handler's own proof, such as a page's read-back
    end_proven: bool = True  # False where a cut reply looks like a finished one
    may_be_cut: bool = True  # False where the handler refuses a prompt that does not fit, and so never cuts one
    repairable: bool = True  # False where a worker's own handler takes no repair
    warnings: list[str] = []
    edits: str | None = None  # set by the call node: the git tree that the call left in its workspace

    def with_plausible_figures(self) -> Self:
        """A handler that sets a figure with `model_copy` goes round the validators."""
        usage = Usage(**dict(self.usage)) if self.usage else None
        return self.model_copy(update={"usage": usage, "cost_usd": plausible_cost(self.cost_usd)})


class Remedy(Record):
    """What may get a call through that was turned away, other than waiting and trying again a few times."""

    another_model: bool = False  # this one is retired, or is not offered to the account
    max_tokens: int | None = None  # a cap that would fit
    patience: bool = False  # the account's other calls must end first, which can take many tries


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
        remedy: Remedy | None = None,
    ) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = well_formed(detail)
        self.reply = reply  # whatever did arrive; without it, the text that was emitted is kept
        # None: do not try again. 0: after the usual pause.
        self.retry_after = None if retry_after is None else plausible(max(retry_after, 0), MAX_WAIT_S)
        self.lasting = lasting  # out of quota or logged out: the run does not call this account again
        self.unbilled = unbilled  # turned away before any model ran
        self.remedy = remedy
