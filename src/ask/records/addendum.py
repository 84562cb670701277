"""What is added to a sealed run: checks and the person's decision. Each is chained to what came before."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from ask.records.base import Record, sha256

Action = Literal["accepted", "overrode", "closed"]


class CheckRun(Record):
    """A command of the user's, and what came of it."""

    at: datetime
    after_round: int
    claim: str | None
    claim_text: str | None
    command: list[str]
    exit_code: int | None
    expect_fail: bool = False  # the claim holds if the command fails, as a test that shows a bug does
    result: Literal["held", "refuted", "unfinished"]  # a command that was killed, or never ran, proves nothing
    seconds: float
    output: str
    output_cut: bool = False  # only its end was kept


class Decision(Record):
    at: datetime
    action: Action
    option: str | None = None
    text: str | None = None  # what was accepted or chosen
    reason: str | None = None
    confirmed: Literal["terminal", "flag", "board"]  # how the person gave it


class Addendum(Record):
    schema_: str = Field("ask.addendum.v1", alias="schema")
    previous: str  # the hash of the addendum before it, or the seal
    check: CheckRun | None = None
    decision: Decision | None = None
    sha256: str = ""  # of the rest, since nothing follows the last one to vouch for it

    def digest(self) -> str:
        return sha256(self.model_dump_json(exclude={"sha256"}, exclude_defaults=True))
