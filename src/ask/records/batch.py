"""A batch as its callers see it: a row of its results file, and what `--json` prints."""

from typing import Literal

from pydantic import Field

from ask.records.base import Record
from ask.records.result import Preview, Status
from ask.records.synthesis import Agreement


class BatchRow(Record):
    """What came of one brief. The tally is that of the last round that had one."""

    line: int
    id: str | None
    status: Status | Literal["BAD_INPUT"]
    detail: str
    question: str | None = None
    round: int | None = None
    agreement: Agreement | None = None
    choice: str | None = None  # the option that has a majority
    choice_text: str | None = None
    votes: dict[str, list[str]] = {}
    dissent: list[str] = []
    missing: list[str] = []
    reader: str | None = None
    recommendation: str | None = None  # that reader's words
    cost_usd: float | None = None
    run_dir: str | None = None
    seal: str | None = None
    no_vote: list[str] = []  # the seats that counted, but have no vote
    conditions: dict[str, str] = {}  # each seat that set a condition on its vote, to its words
    expected: str | None = None  # the right option
    correct: bool | None = None  # False also if there is no majority; None if the row was not scored


class Outcomes(Record):
    right: int = 0
    wrong: int = 0
    undecided: int = 0  # a panel had no majority, or a seat no vote

    @property
    def rows(self) -> int:
        return self.right + self.wrong + self.undecided


class Margin(Record):
    rows: int
    right: int


class Score(Record):
    rows: int = 0
    panel: Outcomes = Outcomes()
    seats: dict[str, Outcomes] = {}
    by_margin: dict[str, Margin] = {}  # by the number of seats in the majority


class BatchPreview(Record):
    briefs: int
    done: int
    unusable: int
    problems: list[str]  # of the first few that are unusable
    unknown_columns: list[str]
    parallel: dict[str, int]
    left: Preview | None  # the first brief that is left, with the calls and the cost of them all


class BatchResult(Record):
    schema_: str = Field("ask.batch.v1", alias="schema")
    status: Status
    ok: bool
    detail: str
    counts: dict[str, int] = {}  # a row's status, to the rows that have it
    calls: int  # this and the cost are of all that the file has ever been sent for
    cost_usd: float | None
    assumed_usd: float  # the part of it that is the worst case of calls whose usage is unknown
    unpriced: list[str]  # seats that the cost lacks
    notes: list[str] = []  # on the models that were retired, and those that were asked in their place
    results: str | None = None
    batch_dir: str
    preview: BatchPreview
    score: Score | None = None  # this and the next two are there only with expected answers
    conclusion: str | None = None
    score_page: str | None = None
