"""A build: what the user asks for, what each role replies, and the record that code makes of it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from ask.records.base import Record, sha256
from ask.records.command import CommandRun
from ask.records.reading import Id, Said

ROLES = PROPOSER, CRITIC, ENGINEER, VALIDATOR = "proposer", "critic", "engineer", "validator"


def _word(value: Any) -> Any:
    """`Needs evidence` means what `needs_evidence` does."""
    return value.strip().lower().replace(" ", "_").replace("-", "_") if isinstance(value, str) else value


Judged = Literal["accept", "revise", "reject", "needs_evidence", "needs_experiment"]
Severity = Literal["blocker", "major", "minor"]
Fate = Literal["fixed", "rejected", "deferred"]
Mark = Literal["fine", "concern", "not_applicable"]
Outcome = Literal["success", "planned", "blocked", "failed", "halted"]


class Checklist(Record):
    name: str
    items: list[str]
    must_state: list[str] = []  # what the proposer must then say

    @property
    def by_id(self) -> dict[str, str]:
        return {f"K{number}": item for number, item in enumerate(self.items, 1)}


class BuildPlan(Record):
    roles: dict[str, str]  # each role's seat
    test_command: str | None  # None: it ends with the plan
    test_timeout_s: float
    passes: int
    attempts: int
    checklist: Checklist | None = None


class Answer(Record):
    problem: Id
    status: Annotated[Fate, BeforeValidator(_word)]
    reason: Said


class Proposal(Record):
    answers: list[Answer] = []  # to the last critique
    plan: Said
    criteria: list[Said]
    files: list[str] = []  # those that the engineer must see
    stated: dict[str, str] = {}


class Problem(Record):
    text: Said
    severity: Annotated[Severity, BeforeValidator(_word)]


class Marked(Record):
    item: Id
    mark: Annotated[Mark, BeforeValidator(_word)]
    reason: Said


class Critique(Record):
    checklist: list[Marked] = []
    problems: list[Problem] = []
    verdict: Annotated[Judged, BeforeValidator(_word)]


class File(Record):
    path: str
    content: str | None  # None removes it


class Work(Record):
    summary: Said
    files: list[File] = []
    edits: str | None = None  # set by code: the git tree that a seat's own tools left


class Citation(Record):
    file: str | None = None  # None: the test output
    line: int
    quote: str


class Finding(Record):
    criterion: Id
    met: bool
    reason: str = ""
    citation: Citation | None = None


class Validation(Record):
    findings: list[Finding]


class Lock(Record):
    criteria: dict[str, str]
    sha256: str

    @classmethod
    def of(cls, criteria: list[str]) -> "Lock":
        lines = [" ".join(text.split()) for text in criteria]
        return cls(criteria={f"C{n}": text for n, text in enumerate(lines, 1)}, sha256=sha256("\n".join(lines)))


class Commit(Record):
    commit: str
    parent: str
    branch: str
    summary: str  # the engineer's
    changes: dict[str, str]  # since the start: a path, and whether it was added, modified or deleted
    tests_changed: list[str]  # existing tests, and whatever configures them
    patch: str


class Shown(Record):
    """Files as a seat is shown them, against which its citations are checked."""

    files: dict[str, str]
    left_out: list[str] = []


class Criticism(Problem):
    id: str
    answer: Answer | None = None
    open: bool = False  # a blocker that the critic has not withdrawn


class Pass(Record):
    proposal: Proposal
    verdict: Judged | None = None  # None: the critic has not judged this proposal
    problems: list[Criticism] = []
    checklist: dict[str, Marked] = {}  # by each item's words


class Criterion(Record):
    id: str
    text: str
    finding: Finding | None = None
    doubt: str | None  # why it is not proven, if it is not


class Build(Record):
    outcome: Outcome
    why: str
    roles: dict[str, str]
    folder: str | None
    in_repository: bool
    test_command: str | None
    passes: list[Pass]
    criteria_sha256: str | None
    criteria: list[Criterion]
    commits: list[Commit]
    tests: list[CommandRun]

    @property
    def problems(self) -> list[Criticism]:
        return [problem for each in self.passes for problem in each.problems]


class BuildInputs(Record):
    build: BuildPlan | None = None


class BuildResult(Record):
    build: Build | None = None
