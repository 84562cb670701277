"""A request: everything that the user gave, in the form that a workflow compiles."""

import re
from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue, computed_field

from ask.records.addendum import CheckRun
from ask.records.base import FORMAT_VERSION, Record, Strict, sha256
from ask.records.build import BuildInputs
from ask.records.command import Source
from ask.records.experiment import ExperimentInputs
from ask.records.flow import FlowInputs
from ask.records.image import Image
from ask.records.limits import MAX_WAIT_S
from ask.records.one_shot import OneShotInputs
from ask.records.review import ReviewInputs
from ask.records.scorecard import CompeteInputs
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
REST_OF_BRIEF = "The rest of the brief"

# The marks that open a Markdown heading. In "# of people" the sign means "number".
HEADING_MARK = re.compile(r" {0,3}(?!# +(?:[a-z]|(?i:of)\b))#{1,6} +(?=\S)")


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
        start = self.objective[:400]
        mark = HEADING_MARK.match(start)
        return " ".join(start[mark.end() if mark else 0 :].split())[:200]

    @property
    def background(self) -> dict[str, str]:
        """Whatever it says beside the question, the goal, the options and the seats, by title."""
        titles = FIELDS | {"other": REST_OF_BRIEF}
        rest = self.model_dump(exclude={"objective", "immutable_goal", "options", "handlers"})
        return {titles[name]: text for name, text in rest.items() if text}


class Attachment(Record):
    path: str
    sha256: str  # of what is sent, which is its text or its image
    bytes: int
    text: str
    image: Image | None = None
    source: str | None = None  # where the file was; None for a diff or standard input
    key_file: bool = False  # the user named it although it holds keys, so they are sent
    original_sha256: str | None = None  # of a document, an image or a download, as it was read
    sent_as: str | None = None  # what was made of it, unless it is plain text
    from_round: int = 1  # the first round that is sent it


class Skipped(Record):
    path: str
    reason: str


class Settings(Strict):
    """How a run is executed. `run` may change these; none of them changes what the seats are asked."""

    seat_timeout: float | None = Field(None, gt=0)
    execution_timeout_seconds: float | None = Field(None, ge=0)  # 0 leaves only the seats' own limits
    grace: float | None = Field(None, ge=0)  # how long a round's other seats are waited for, once it has quorum
    max_spend: float | None = Field(None, ge=0)
    max_calls: int | None = Field(None, ge=0)
    token_caps: dict[str, int] = {}  # a seat's or a provider's name to the tokens that it may use in the run
    answer_timeout: float | None = Field(None, ge=0, le=MAX_WAIT_S)  # None: wait only if someone is watching
    cdp_url: str | None = None
    headless: bool | None = None

    def overlaid(self, other: "Settings") -> "Settings":
        return self.model_copy(update=other.model_dump(exclude_defaults=True))


class Parent(Record):
    """The run that a child run was made from."""

    run_id: str
    seal: str | None
    changes: list[str]
    asked_again: bool = False  # it asks a seat again that did not count in that run
    new_question: bool = False  # it follows that run with another question, and so begins a thread of its own
    step: str | None = None  # otherwise what it adds to the thread, such as "retried echo"
    earlier: list[str] = []  # and every run that it was made from, oldest first, so that any of them can be deleted


class RoundPlan(Record):
    """One round, or one pass of a critique. It names seats; the request defines them."""

    optional: bool = False  # whether code may rule it unnecessary
    focus: str = ""
    turns: int = 0  # how often each seat speaks in the discussion that comes before the round's answers
    readers: list[str] | None = None  # None: the first seats that count do the reading, or the judging
    researcher: str | None = None
    stand_ins: dict[str, str] = {}  # a panel seat, to the seat that answers for it


class SharedRequest(Record):
    """What every workflow is given."""

    schema_: str = Field("ask.tau_dag_request.v1", alias="schema")
    format_version: int = FORMAT_VERSION
    created_at: datetime
    project: str
    repo: str
    target: str
    workflow_mode: str = "roundtable"
    variant: str | None = None  # a workflow that is stored under another's name
    topology: Literal["concurrent", "sequential"] = "concurrent"
    dag_template: str | None = None
    brief: Brief
    attachments: list[Attachment] = []
    skipped: list[Skipped] = []
    roster: str | None = None  # the file that its seats were named in; it is only ever compared, never opened
    roster_key_variables: list[str] = []  # every key variable of that roster, also of seats that do not sit
    seats: list[Seat]  # the panel
    others: list[Seat] = []  # readers, researchers, stand-ins and fallbacks
    rounds: list[RoundPlan] = [RoundPlan()]
    evidence: list[Attachment] = []
    research_query: str | None = None
    checks: list[CheckRun] = []  # recorded on the runs before this one
    source: Source | None = None  # for a workflow that runs commands on the user's files
    seed: str
    settings: Settings = Settings()
    notice: str | None = None  # a caveat on the whole panel, which the report repeats
    warnings: list[str] = []
    parent: Parent | None = None
    no_transcript: bool = False  # its files are removed when its command ends

    @property
    def everyone(self) -> dict[str, Seat]:
        return {seat.name: seat for seat in (*self.others, *self.seats)}

    @property
    def images(self) -> list[Image]:
        """In the order in which a packet names them."""
        return [file.image for file in (*self.attachments, *self.evidence) if file.image]

    @property
    def key_variables(self) -> frozenset[str]:
        """Those that its seats and its roster name. A name need not show that it holds a key."""
        return frozenset(self.roster_key_variables).union(*(seat.key_variables for seat in self.everyone.values()))

    def checks_before(self, round_: int) -> list[CheckRun]:
        return [check for check in self.checks if check.after_round < round_]

    # The older tool's keys.

    @computed_field
    def request(self) -> str:
        return self.brief.objective

    @computed_field
    def immutable_goal(self) -> str:
        return self.brief.immutable_goal

    @computed_field
    def goal(self) -> dict[str, str]:
        return {"immutable_goal": self.brief.immutable_goal, "goal_hash": f"sha256:{sha256(self.brief.immutable_goal)}"}

    @computed_field
    def handlers(self) -> list[str]:
        return [seat.name for seat in self.seats]


class Request(ReviewInputs, OneShotInputs, CompeteInputs, BuildInputs, ExperimentInputs, FlowInputs, SharedRequest):
    """`request.json`. It is stored flat, so each workflow's own fields stand beside the shared ones."""

    # For any other workflow's inputs, so that it needs no record of its own.
    workflow_inputs: dict[str, JsonValue] = {}
