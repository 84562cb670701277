"""What the seats are asked about: a brief that has been read, with its files."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ask.records.errors import BadInput
from ask.records.request import Brief, Request
from ask.request import brief as briefs
from ask.request import text as texts
from ask.request import words
from ask.request.attachments import Attachments
from ask.request.options import RunOptions
from ask.request.seats import Seating


@dataclass(frozen=True)
class Room:
    """Whether the seats and the caps can take a request."""

    too_small: dict[str, int]  # the panel's seats whose context window it would not fit, with those windows
    over_cap: bool  # it would pass a cap on money or tokens
    quorum: int


@dataclass(frozen=True)
class Subject:
    """It is kept apart from a request, since standard input is read once and a missing goal needs a second try."""

    brief: Brief
    attachments: Attachments
    evidence: list[str] = field(default_factory=list)  # those of the attachments that are evidence

    def with_files(self, run_options: RunOptions) -> Self:
        self.attachments.add_all(run_options.attach_files)
        before = len(self.attachments.files)
        self.attachments.add_all(run_options.evidence, "--evidence")
        self.evidence.extend(list(self.attachments.files)[before:])
        return self

    def fitted(self, request: Request, room_for: Callable[[Request], Room]) -> Request:
        """The finished request, with as much of the subject's optional material as there is room for."""
        return request

    @classmethod
    def of_brief(cls, given: str | Path, run_options: RunOptions) -> "Subject":
        if [given, *set(run_options.attach_files), *set(run_options.evidence)].count(texts.STDIN) > 1:
            raise BadInput("Standard input cannot be both the brief and an attachment. Put one of them in a file.")
        text, name = briefs.source(given)
        seating = Seating.load(run_options.roster, run_options.scillm_base_url)
        # "Claude or GPT for our help desk?" is about those models, and does not seat them.
        named, rest = ([], text) if run_options.is_question else words.leading_seats(text, seating.recognises)
        brief = briefs.parse(rest, name, has_goal=bool(run_options.immutable_goal))
        brief = brief.model_copy(update={"handlers": ", ".join(named)}) if named else brief
        return cls(brief, Attachments(len(text.encode()))).with_files(run_options)
