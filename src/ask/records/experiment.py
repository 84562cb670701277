"""An experiment: what was registered before it ran, what a seat replies, and the ruling that code makes."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue

from ask.records.base import Record, Strict, sha256
from ask.records.command import CommandRun
from ask.records.reading import Id, Said

Ruling = Literal["PASS", "KILL", "INCONCLUSIVE"]


def _lines(value: Any) -> Any:
    return (
        [line.strip().removeprefix("- ") for line in value.splitlines() if line.strip()]
        if isinstance(value, str)
        else value
    )


_Criteria = Annotated[list[Said], BeforeValidator(_lines), Field(min_length=1)]


class Registration(Strict):
    hypothesis: Said
    expected_result: Said
    method: Said
    data: Said
    success_criteria: _Criteria
    failure_criteria: _Criteria
    n_trials: int = Field(ge=1)
    command: Said
    execution_model: Said | None = None
    repo: Said | None = None

    @property
    def criteria(self) -> dict[str, str]:
        """By id: S1, S2, … for success and F1, … for failure."""
        kinds = {"S": self.success_criteria, "F": self.failure_criteria}
        return {f"{kind}{n}": text for kind, texts in kinds.items() for n, text in enumerate(texts, 1)}

    def digest(self) -> str:
        return sha256(self.model_dump_json(exclude_none=True))


class Registered(Record):
    id: str
    file: str | None
    sha256: str
    registration: Registration
    timeout_s: float
    interpreting: bool = False


class Metrics(Record):
    values: dict[str, JsonValue] = {}  # nested names are joined by dots
    problem: str | None = None


class CriterionReading(Record):
    criterion: Id
    reason: str = ""
    metric: str | None = None
    value: JsonValue = None
    met: bool | None  # None: the metrics do not settle it


class Interpretation(Record):
    readings: list[CriterionReading]
    verdict: Annotated[Ruling, BeforeValidator(lambda word: word.strip().upper() if isinstance(word, str) else word)]


class Tested(Record):
    id: str
    text: str
    by_code: bool
    met: bool | None = None
    detail: str = ""
    readings: dict[str, CriterionReading] = {}  # by seat

    @property
    def disputed(self) -> bool:
        return len({reading.met for reading in self.readings.values()}) > 1


class Experiment(Record):
    id: str
    sha256: str
    commit: str
    registration: Registration
    run: CommandRun | None
    metrics: dict[str, JsonValue]
    criteria: list[Tested]
    ruling: Ruling | None  # None: it has not been interpreted
    why: str
    overruled: dict[str, Ruling] = {}  # a seat, and the verdict that it gave instead


class ExperimentInputs(Record):
    experiment: Registered | None = None


class ExperimentResult(Record):
    experiment: Experiment | None = None
