"""What a reader replies. It points at statement ids and writes no quotes, so it can invent none."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

from ask.records.base import Record


def _id(value: Any) -> Any:
    """`[b3]` and `Seat B` mean what `B3` and `B` do."""
    return value.upper().removeprefix("SEAT").strip(" []") if isinstance(value, str) else value


Id = Annotated[str, BeforeValidator(_id)]
Said = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_NullIsEmpty = BeforeValidator(lambda value: [] if value is None else value)
_NO_WORDS = ("", "none", "null", "n/a", "no", "false")
_WordsOrNone = BeforeValidator(lambda value: None if str(value).strip(" .").lower() in _NO_WORDS else value)


class ReadCamp(Record):
    stance: str
    seats: list[Id]


class ReadClaim(Record):
    text: str
    for_: Annotated[list[Id], _NullIsEmpty] = Field([], alias="for")
    against: Annotated[list[Id], _NullIsEmpty] = []
    load_bearing: bool = False
    doubt: Annotated[str | None, _WordsOrNone] = None  # in a review: why the reader thinks that it is wrong
    favours: Annotated[str | None, _WordsOrNone] = None  # the option that it is a reason for


class ReadGroup(Record):
    """Statements that raise the same risk, or ask the same question."""

    text: str
    statements: Annotated[list[Id], _NullIsEmpty] = []


class ReadRecommendation(Record):
    option: str | None = None
    text: str
    because: Annotated[list[Id], _NullIsEmpty] = []


class Reading(Record):
    camps: list[ReadCamp]
    claims: Annotated[list[ReadClaim], _NullIsEmpty] = []
    risk_groups: Annotated[list[ReadGroup], _NullIsEmpty] = []
    question_groups: Annotated[list[ReadGroup], _NullIsEmpty] = []
    recommendation: ReadRecommendation | None = None
    kill_criteria: Annotated[list[str], _NullIsEmpty] = []
    open_questions: Annotated[list[str], _NullIsEmpty] = []
    next_slice: Id | None = None
    proof: str | None = None

    @property
    def cited(self) -> list[str]:
        """Every statement's id that it points at."""
        names = [name for claim in self.claims for name in (*claim.for_, *claim.against)]
        names += [name for group in (*self.risk_groups, *self.question_groups) for name in group.statements]
        names += self.recommendation.because if self.recommendation else []
        return [*names, *filter(None, [self.next_slice])]
