"""What the user asked for beside the brief. Every workflow takes these."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat


@dataclass(frozen=True)
class RunOptions:
    handlers: Sequence[str] = ()
    panel: str | None = None
    roster: str | Path | None = None
    immutable_goal: str | None = None
    options: Sequence[str] = ()
    attach_files: Sequence[str | Path] = ()
    synthesizers: Sequence[str] = ()
    repo: str | None = None
    target: str | None = None
    scillm_base_url: str | None = None
    settings: Settings = field(default_factory=Settings)
    rounds: int = 1
    turns: int = 0
    evidence: Sequence[str | Path] = ()
    researcher: str | None = None
    research_query: str | None = None
    dag_template: str | None = None
    ask_id: str | None = None
    seats: Sequence[Seat] = ()  # picked one by one; they sit in place of the panel's own
    private_root: Path | None = None  # with --no-transcript, the temporary folder in which the run is made
    is_question: bool = False  # the brief was typed as `ask QUESTION`, and so needs no goal


def require_lists(**arguments: object) -> None:
    """A Python caller's lone string would be read letter by letter."""
    if lone := next((name for name, value in arguments.items() if isinstance(value, str | Path)), None):
        raise BadInput(f"`{lone}` takes a list. Put the value in brackets.")


def settings_of(**given: Any) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        flag = str(first["loc"][0]).replace("_", "-")
        raise BadInput(f"--{flag} {first['msg'].removeprefix('Input ')}, and {first['input']} is not.") from error
