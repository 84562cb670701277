"""A competition's judgement: what a judge replies, and the scorecard that code writes from it."""

from pydantic import Field

from ask.records.base import Record
from ask.records.reading import Id

BEST_SCORE = 5


class Mark(Record):
    reason: str
    score: int = Field(ge=0, le=BEST_SCORE)


class Judgement(Record):
    scores: dict[Id, dict[Id, Mark]]  # a candidate's letter, then a criterion's id
    winner: Id | None = None
    reason: str = ""


class Score(Record):
    criterion: str
    score: int
    reason: str
    by: str


class Candidate(Record):
    handler: str
    node_id: str
    letter: str
    outcome: str
    answered: bool
    scores: list[Score] = []  # the judge's
    reviews: list[Score] = []


class Scorecard(Record):
    schema_: str = Field("ask.tau_dag_compete_scorecard.v1", alias="schema")
    status: str
    criteria: list[str]
    candidates: list[Candidate]
    judge: str | None = None
    judge_competed: bool = False
    winner_handler: str | None = None
    winner_node_id: str | None = None
    reason: str | None = None  # the judge's


class CompeteInputs(Record):
    criteria: list[str] = []
    reviewers: list[tuple[str, str]] = []  # a seat, and the criterion that it reviews


class CompeteResult(Record):
    scorecard: Scorecard | None = None
