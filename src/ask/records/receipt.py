"""What one node did, with the hashes of what it read and wrote. A receipt never changes."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from ask.records.base import Record
from ask.records.call import Billing, Delivery, Outcome, Remedy, Reply, Usage, plausible_cost

Status = Literal["PASS", "DEGRADED", "FAIL", "NEEDS_ATTENTION", "BLOCKED", "SKIPPED"]


class Attempt(Record):
    """One call that was dispatched."""

    number: int
    seat: str
    model: str | None = None  # only where it is a successor of the seat's own
    purpose: Literal["ask", "repair"]
    prompt_sha256: str
    images: list[str] = []  # the hashes of those that the handler was given
    failure: Outcome | Literal["interrupted"] | None = None  # None: a finished reply came back
    detail: str = ""
    seconds: float | None = None
    usage: Usage | None = None
    billing: Billing = "metered"
    cost_usd: Annotated[float | None, BeforeValidator(plausible_cost)] = None
    price_source: str | None = None
    unbilled: bool = False  # turned away before any model ran
    window_id: int | None = None


class SavedReply(Record):
    """An attempt as it is put on disk the moment it ends, so that no resumed run pays for it again."""

    attempt: Attempt
    reply: Reply = Reply()
    retry_after: float | None = None
    lasting: bool = False
    remedy: Remedy | None = None


class Glimpse(Record):
    """A call in flight, for whoever looks on from another process. It is no part of the record."""

    doing: str
    chars: int
    tail: str  # the end of the text so far


class Receipt(Record):
    model_config = ConfigDict(extra="allow")  # a step may add keys of its own

    schema_: str = Field("ask.node_receipt.v1", alias="schema")
    node_id: str
    status: Status
    ok: bool
    detail: str = ""
    stop: bool = False  # this step ruled that the nodes which name it in `unless` are skipped
    finished_at: datetime
    inputs: dict[str, str] = {}  # node id to the hash of its receipt
    files: dict[str, str] = {}  # path inside the run to the hash of that file


class CallReceipt(Receipt):
    schema_: str = Field("ask.tau_dag_handler_receipt.v1", alias="schema")
    handler: str  # the seat that really spoke
    outcome: Outcome
    vote: str | None = None
    repaired: bool = False
    restated: bool = False  # its vote came from that second call
    format_version: int = 1  # whose rules read its reply; a child run may keep an answer of an earlier format
    packet_sha256: str | None = None
    prompt_sha256: str | None = None
    response_sha256: str | None = None
    requested_model: str | None = None
    retired_model: str | None = None  # the seat's own, where a successor was asked in its place
    served_model: str | None = None
    requested_reasoning: str | None = None
    selected_reasoning: str | None = None
    delivery: Delivery = "unconfirmed"
    usage: Usage | None = None
    cost_usd: float | None = None
    attempts: list[Attempt] = []
    passed_over: dict[str, str] = {}  # candidates before the one that spoke, and what became of each
    warnings: list[str] = []
    window_id: int | None = None
    resume_token: str | None = None

    # The older tool's keys.
    failure: str | None = None
    failure_code: str | None = None
    prompt_path: str | None = None
    response_path: str | None = None
    raw_response_path: str | None = None
    response_chars: int = 0
    live: bool = False
    mocked: bool = False
    provider_live: bool = False

    @property
    def counted(self) -> bool:
        return self.outcome == "responded"

    @property
    def lost(self) -> bool:
        """It was due, and did not count."""
        return not self.counted and self.status != "SKIPPED"


class Entry(Record):
    """A line of the journal."""

    at: datetime
    event: Literal["start", "dispatch", "command", "token", "end", "caps"]
    node: str | None = None
    attempt: Attempt | None = None
    worst_usd: float | None = None  # what a dispatch counts as until its usage is known
    worst_tokens: int | None = None
    seat: str | None = None
    token: str | None = None
    settings: dict[str, object] | None = None
    detail: str | None = None
    key_fingerprints: list[str] | None = None  # of the keys that came from commands
