"""What a review stores: the change that it was given, and the findings that came of it."""

from typing import Literal, get_args

from ask.records.base import Record
from ask.records.quote import Quote

Severity = Literal["critical", "high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
Standing = Literal["proven", "shared", "lone", "doubted", "refuted"]


class NotReviewed(Record):
    """A changed file that the seats did not get."""

    path: str
    why: str
    excused: bool = False  # nobody expects it to be read, so --fail-on does not fail for it


class PullRequest(Record):
    number: int
    url: str
    head: str  # the commit that was reviewed


class Excerpt(Record):
    """Which attachment holds numbered lines of a file, as it is after the change."""

    attachment: str
    path: str


class CodeLine(Record):
    number: int | None  # on the new side, so a removed line has none
    sign: Literal["+", "-", " "]
    text: str


class EarlierFinding(Record):
    """A finding of the review that this one follows."""

    id: str
    text: str
    severity: Severity
    path: str | None
    line: int | None
    standing: Standing
    wordings: list[str] = []  # what the other seats called it
    raised_again_as: str | None = None


class ReviewedChange(Record):
    diff: str  # the name of the attachment that holds it
    line_counts: dict[str, int] = {}  # of each changed file, where the whole file could be read
    excerpts: list[Excerpt] = []
    not_reviewed: list[NotReviewed] = []
    named_as_left_out: list[str] = []  # those of them that the packet mentions
    pull_request: PullRequest | None = None
    earlier: list[EarlierFinding] | None = None  # None unless it follows another review


class ReviewInputs(Record):
    review: ReviewedChange | None = None


class Doubt(Record):
    """A reason against a finding."""

    by: str
    reason: str
    statement: str | None = None  # where a seat said it. A reader's doubt has none.


class Finding(Record):
    id: str
    text: str
    seat: str
    seats: list[str]
    voices: int  # of those seats, with the seats of one model or lineage counted once
    severity: Severity
    path: str | None
    line: int | None
    end_line: int | None
    located: bool
    in_diff: bool = False  # all its lines stand in one hunk of the diff
    standing: Standing
    words: list[Quote]  # of every seat that raised it
    doubts: list[Doubt] = []
    code: list[CodeLine] = []  # its lines, and a few around them
    raised_before_as: str | None = None  # its id in the review that this one follows

    @property
    def is_headline(self) -> bool:
        return self.standing in ("proven", "shared")

    @property
    def claim(self) -> str:
        """The id of the claim that stands for it."""
        return self.id.replace("finding", "claim")

    @property
    def place(self) -> str:
        if not (self.path and self.line):
            return self.path or ""
        end = f"-{self.end_line}" if self.end_line and self.end_line != self.line else ""
        return f"{self.path}:{self.line}{end}"

    @property
    def quotes(self) -> list[Quote]:
        said = [Quote(seat=doubt.by, quote=doubt.reason) for doubt in self.doubts if doubt.statement]
        return [Quote(seat=self.seat, quote=self.text), *self.words, *said]


class Reviewed(Record):
    change: str  # its name, such as `git diff HEAD`
    files: list[str]  # those whose changes the seats got
    voices: int  # that counted
    findings: list[Finding] = []  # the most important first
    not_reviewed: list[NotReviewed] = []
    pull_request: PullRequest | None = None
    earlier: list[EarlierFinding] | None = None

    @property
    def headline(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_headline]


class ReviewResult(Record):
    review: Reviewed | None = None
