"""A run as its callers see it: the preview, the two status files, the audit and the result."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ask.records.base import Record
from ask.records.call import Billing
from ask.records.quota import Quota
from ask.records.receipt import Attempt
from ask.records.request import Skipped
from ask.records.seat import Price
from ask.records.synthesis import Synthesis
from ask.records.thread import Thread
from ask.records.user_questions import UserQuestions

Cap = Literal["max_spend", "max_calls", "token_caps"]
Status = Literal["READY", "RUNNING", "PASS", "DEGRADED", "NEEDS_ATTENTION", "BLOCKED"]


class SeatPreview(Record):
    seat: str
    role: str  # its letter, or reader, judge, reviewer, researcher or fallback
    destination: str
    billing: Billing
    ready: bool
    problem: str | None
    lens: str | None
    mood: str | None
    quota: Quota | None = None  # None: not reported, or not a subscription


class FilePreview(Record):
    path: str
    bytes: int
    sha256: str
    original_sha256: str | None = None
    sent_as: str | None = None


class Preview(Record):
    workflow: str
    variant: str | None = None
    question: str
    goal: str
    options: dict[str, str]
    chart: str
    outline: str | None = None  # the chart in one line, if the graph is a single round
    seats: list[SeatPreview]
    packet_bytes: int
    packet_words: int
    packet_tokens: int  # an estimate, with its images
    packet_sha256: str
    files: list[FilePreview]
    skipped: list[Skipped]
    evidence: list[FilePreview]
    criteria: list[str]
    research: list[str]  # what each researcher still to be called will be asked
    commands: list[str]  # what will run on this machine
    focus: str
    calls_planned: int
    calls_worst_case: int  # with repairs and fallbacks, without retries
    cost_worst_case_usd: float | None  # of the seats whose price is known
    cost_likely_usd: float | None  # of the same seats
    unpriced: list[str]
    no_ceiling: list[str] = []  # the paid seats whose part of the worst case is an assumption, which they can pass
    caps: list[str]
    warnings: list[str]
    blocked: str | None  # why executing it now would be refused
    # For those who draw it. The JSON has neither.
    background: dict[str, str] = Field({}, exclude=True)
    thread: Thread | None = Field(None, exclude=True)


class CompileStatus(Record):
    schema_: str = Field("ask.tau_dag_bundle.v1", alias="schema")
    status: Literal["READY", "BLOCKED"]
    detail: str = ""
    run_id: str
    title: str
    project: str
    created_at: datetime
    run_dir: str = "."
    request_path: str
    request_sha256: str
    dag_path: str
    dag_sha256: str
    dag: dict[str, Any]

    @property
    def workflow(self) -> str:
        match self.dag:
            case {"extensions": {"ask": {"variant": str(name)} | {"workflow_mode": str(name)}}}:
                return name
        return ""


class NodeStatus(Record):
    node_id: str
    status: str
    path: str


class ExecutionStatus(Record):
    schema_: str = Field("ask.tau_dag_execution.v1", alias="schema")
    status: Literal["PASS", "DEGRADED", "NEEDS_ATTENTION", "BLOCKED"]
    ok: bool
    detail: str
    seal: str | None  # None until the join has its receipt
    final_chart_sha256: str
    node_provider_receipts: list[NodeStatus]
    join_artifact_path: str | None
    join_receipt: dict[str, Any] | None = None
    receipt_dir: str
    receipt_path: str
    stopped_by_cap: Cap | None = None  # the same command would stop there again

    def in_brief(self) -> dict[str, Any]:
        """What the older tool's callers read at `receipt_path`."""
        return self.model_dump(include={"status", "ok", "detail", "seal"})


class Check(Record):
    rule: str
    source: str  # the promise that the rule keeps
    compliant: bool
    checked: bool = True  # False: the run lacks what this rule needs, so it proves nothing
    detail: str
    problems: list[str] = []


class Audit(Record):
    schema_: str = Field("ask.panel_compliance.v1", alias="schema")
    run_dir: str
    mode: str
    compliant: bool
    violations: list[str]
    checks: list[Check]
    seal: str | None

    @property
    def first_problem(self) -> str | None:
        return next((problem for check in self.checks for problem in check.problems), None)


class Result(Record):
    """What `ask.compile` and `ask.execute` return, and what `--json` prints. Its paths are absolute."""

    schema_: str = Field("ask.tau_dag_cli_result.v1", alias="schema")
    status: Status
    ok: bool
    detail: str
    seal: str | None = None
    synthesis: Synthesis | None = None
    preview: Preview | None = None
    hearing: UserQuestions | None = None  # questions that a running run is waiting on
    bundle: CompileStatus
    execution: ExecutionStatus | None = None
    join_artifact_path: str | None = None
    removed_seats: list[str] | None = None  # seats that were not ready, and so were never called
    live: bool = False
    mocked: bool = False
    provider_live: bool = False
    first_run: str | None = None  # of its thread
    superseded_by: str | None = None  # the newest executed run that was made from this one
    thread: Thread | None = Field(None, exclude=True)  # None if it stands alone

    @property
    def run_id(self) -> str:
        return self.bundle.run_id

    @property
    def run_dir(self) -> Path:
        return Path(self.bundle.run_dir)


class Listing(Record):
    """A row of `runs`."""

    run_id: str
    run_dir: str
    state: str  # a final status, or ready, running, interrupted or unreadable
    title: str
    ruling: str | None = None  # for an experiment, whose status says only that it ran properly
    project: str | None
    created_at: datetime | None
    first_run: str | None = None
    superseded_by: str | None = None


class CallRow(Record):
    node_id: str
    task: str
    role: str | None = None  # as for a seat in the synthesis
    outcome: str  # of this one call: `replied` if a finished reply came back, whether or not it counted
    attempt: Attempt


class NodeDetail(Record):
    node_id: str
    verdict: str
    detail: str
    folder: str
    receipt: dict[str, Any] | None
    text: str | None = None  # what it wrote: an answer, the packet or the report


class SeatHealth(Record):
    """A row of `doctor`. None is unknown, and only a live check sets `answered`."""

    seat: str
    destination: str
    billing: Billing | None
    ready: bool
    problem: str | None
    warnings: list[str] = []
    quota: Quota | None = None  # None: not reported, or not a subscription
    price: Price | None = None
    context_window: int | None = None
    listed: bool | None = None  # whether the provider's own list has its model
    answered: bool | None = None
    detail: str | None = None
