"""A request: everything that the user gave, in the form that a workflow compiles."""

from datetime import datetime

from pydantic import Field

from ask.records.base import FORMAT_VERSION, Record, Strict
from ask.records.seat import Seat

# The brief's fields and their titles, in the order in which the packet shows them.
FIELDS = {
    "objective": "Objective",
    "immutable_goal": "Immutable goal or acceptance bar",
    "options": "Options",
    "target_files": "Target files/artifacts",
    "current_evidence": "Current evidence",
    "known_failures": "Known failures or uncertainty",
    "constraints": "Constraints",
    "handlers": "Handlers",
    "questions": "Questions for every seat",
    "expected_response_format": "Expected response format",
    "proof_boundary": "Proof boundary",
}


class Brief(Record):
    objective: str = ""
    immutable_goal: str = ""
    options: list[str] = []
    target_files: str = ""
    current_evidence: str = ""
    known_failures: str = ""
    constraints: str = ""
    handlers: str = ""
    questions: str = ""
    expected_response_format: str = ""
    proof_boundary: str = ""
    other: str = ""  # every line that belongs to no field, as it was written

    @property
    def choices(self) -> dict[str, str]:
        """Option id to its text."""
        return {f"opt-{number}": text for number, text in enumerate(self.options, 1)}

    @property
    def title(self) -> str:
        return " ".join(self.objective[:400].lstrip("# ").split())[:200]


class Attachment(Record):
    path: str
    sha256: str
    bytes: int
    text: str


class Skipped(Record):
    path: str
    reason: str


class Settings(Strict):
    """How a run is executed. `run` may change these; none of them changes what the seats are asked."""

    seat_timeout: float | None = Field(None, gt=0)
    execution_timeout_seconds: float | None = Field(None, ge=0)  # 0 leaves only the seats' own limits
    max_spend: float | None = Field(None, ge=0)
    max_calls: int | None = Field(None, ge=0)
    token_caps: dict[str, int] = {}  # a seat's or a provider's name to the tokens that it may use in the run
    cdp_url: str | None = None
    headless: bool | None = None

    def overlaid(self, other: "Settings") -> "Settings":
        return self.model_copy(update=other.model_dump(exclude_defaults=True))


class Parent(Record):
    """The run that a child run was made from."""

    run_id: str
    seal: str | None
    changes: list[str]


class Request(Record):
    schema_: str = Field("ask.tau_dag_request.v1", alias="schema")
    format_version: int = FORMAT_VERSION
    created_at: datetime
    project: str
    repo: str
    target: str
    brief: Brief
    attachments: list[Attachment] = []
    skipped: list[Skipped] = []
    seats: list[Seat]  # the panel
    readers: list[Seat] | None = None  # None: the first seats that count do the reading
    fallbacks: list[Seat] = []  # the seats that `Seat.fallback` names
    seed: str
    settings: Settings = Settings()
    notice: str | None = None  # a caveat on the whole panel, which the report repeats
    warnings: list[str] = []
    parent: Parent | None = None
