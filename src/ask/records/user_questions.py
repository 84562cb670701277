"""The seats' questions for the person, and the messages by which a live run is steered."""

from datetime import datetime
from typing import Literal

from ask.records.base import Record

Author = Literal["person", "agent"]


class Message(Record):
    """One file of a run's inbox."""

    at: datetime
    by: Author = "person"
    hearing: str | None = None  # the node whose questions it answers, extends or closes
    answers: dict[str, str] = {}
    note: str | None = None
    extend_s: float = 0
    done: bool = False
    order: Literal["finish", "stop"] | None = None


class Asked(Record):
    id: str  # q1, q2, … through the whole run, so that a late answer can fit no other question
    text: str
    seats: list[str]
    answer: str | None = None  # None is silence, which is never consent
    by: Author | None = None


class Note(Record):
    at: datetime
    text: str
    by: Author


class UserQuestions(Record):
    """What the person was asked before a round, and what came back."""

    node_id: str
    round: int
    open: bool
    closes_at: datetime
    questions: list[Asked]
    notes: list[Note] = []

    @property
    def unanswered(self) -> list[Asked]:
        return [each for each in self.questions if each.answer is None]
