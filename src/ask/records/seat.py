"""A seat: a name for one model behind one handler, with its settings."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from ask.records.base import Strict
from ask.records.site import Site

# These values reach the addressing lines of a prompt, so each is one short line.
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\p{Cc}]*$")]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Argv = Annotated[list[str], Field(min_length=1)]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Wire = Literal["chat", "responses", "messages"]

# What stands for an environment variable in a header's value: ${NAME} anywhere, or $NAME as a word or after = or :.
HEADER_VARIABLE = re.compile(r"(?:\$\{|(?<![^\s=:])\$)([A-Za-z_][A-Za-z0-9_]*)(?:\}|(?![^\s;,]))")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OWN_HEADERS = ("content-length", "content-type", "content-encoding", "transfer-encoding", "accept-encoding")


def _sendable(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError("a header's name is one word, such as X-Team")
        if name.lower() in _OWN_HEADERS:
            raise ValueError(f"{name} is set by ask itself")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"{name} should be one line of ASCII text")
    return {name: value.strip() for name, value in headers.items()}


Headers = Annotated[dict[str, str], AfterValidator(_sendable)]


def variables_in(headers: dict[str, str]) -> list[str]:
    return [name for value in headers.values() for name in HEADER_VARIABLE.findall(value)]


class Price(Strict):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Seat(Strict):
    name: Line
    provider: Line = "custom"  # a row of the provider table, or the name of a handler
    model: Line | None = None
    successors: list[Line] = []  # the models that take over in turn when that one is retired
    effort: Effort | None = None
    lens: Sentence | None = None  # what the seat attends to
    mood: Sentence | None = None  # how it argues
    lineage: Line | None = None  # seats of one lineage are named as one voice
    fallback: Line | None = None  # the seat that answers when this one fails
    timeout_s: float | None = Field(None, gt=0)
    retries: int = Field(2, ge=0, le=10)
    max_tokens: int | None = Field(None, gt=0)
    context_window: int | None = Field(None, gt=0)  # in tokens, where the price list does not have it
    price: Price | None = None
    vision: bool | None = None  # whether its model reads images, where ask does not know or is wrong
    notes: str | None = None

    key_env: Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] | None = None
    key_command: Argv | None = None

    base_url: Line | None = None
    wire: Wire | None = None
    headers: Headers = {}
    extra_body: dict[str, Any] = {}

    program: Line | None = None  # a known agent CLI
    command: Argv | None = None  # any other program, or where to find the known one
    keep_keys: bool = False  # leave API-key variables in the program's environment
    accept_risk: bool = False  # the user has read the warning that this seat's program carries
    profile: Line | None = None  # a second login
    access: Literal["web", "repo", "write"] | None = None  # the one thing that its program may use
    site: Site | None = None
    options: dict[str, str] = {}  # for an ACP agent, or a handler from another package

    queue: Line | None = None  # the Temporal task queue of the workers that answer for it
    worker_seat: Line | None = None  # its name in their roster

    @property
    def key_variables(self) -> list[str]:
        """Those that its own settings name."""
        return [*filter(None, [self.key_env]), *variables_in(self.headers)]

    @property
    def in_succession(self) -> list["Seat"]:
        """This seat, and then the same with each successor. What was said of its own model does not hold for them."""
        unknown = dict.fromkeys(("price", "context_window", "vision"))
        return [
            self,
            *(self.model_copy(update=unknown | {"model": each, "successors": []}) for each in self.successors),
        ]

    def asked_as(self, model: str | None) -> "Seat":
        """This seat with that successor, if it is one."""
        if model not in self.successors:  # the usual case, which needs no copies
            return self
        return next(each for each in self.in_succession if each.model == model)

    @model_validator(mode="before")
    @classmethod
    def _name_for_workers(cls, data: Any) -> Any:
        """Set now, since a seat that sits twice is renamed."""
        queued = isinstance(data, dict) and data.get("queue") and not data.get("worker_seat")
        return data | {"worker_seat": data.get("name")} if queued else data
