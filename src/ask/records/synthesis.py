"""`synthesis.json`: who said what, as code counted it. Whatever a reader wrote carries that reader's name."""

from typing import Literal

from pydantic import Field

from ask.records.addendum import CheckRun, Decision
from ask.records.base import Record
from ask.records.build import BuildResult
from ask.records.call import Billing, Delivery, Outcome
from ask.records.experiment import ExperimentResult
from ask.records.flow import FlowResult
from ask.records.quote import Quote
from ask.records.research import Research
from ask.records.review import ReviewResult
from ask.records.scorecard import CompeteResult
from ask.records.user_questions import UserQuestions

Agreement = Literal["unanimous", "majority", "split", "unknown"]
RunStatus = Literal["PASS", "DEGRADED", "NEEDS_ATTENTION"]

NO_TRANSCRIPT = "No transcript was kept, so this run cannot be resumed or audited later."


def majority_of(agreement: Agreement, votes: dict[str, list[str]]) -> str | None:
    """The option that has over half the seats, if one has."""
    return next(iter(votes)) if agreement in ("unanimous", "majority") else None


class SeatResult(Record):
    seat: str
    letter: str
    node_id: str
    outcome: Outcome
    counted: bool
    vote: str | None
    position: str | None
    restated: bool = False  # its vote was missing or unclear, and came from a second call
    condition: str | None = None  # on its vote, in its exact words
    detail: str = ""
    round: int = 1
    carried_from: int | None = None  # it did not count, so its vote and position are those of that earlier round
    stance: Literal["HOLD", "REVISE"] | None = None  # as it says itself, in a later round
    role: str | None = None  # outside a round: turn, link, proposal, critique, reply, or the name of a flow's node
    answered_by: str | None = None  # a fallback or a replacement that spoke in its place
    model: str | None = None  # as served
    lens: str | None = None
    mood: str | None = None
    delivery: Delivery = "unconfirmed"
    warnings: list[str] = []
    uncounted_text: str | None = None  # the start of what arrived instead of an answer; all of it with no transcript
    whole_text: str | None = None  # with no transcript, an answer that has more sections than its position


class Move(Record):
    """A seat that changed its vote, or with no option to its name said REVISE, after seeing the others."""

    seat: str
    from_: str | None = Field(alias="from")
    to: str | None


class RoundResult(Record):
    round: int
    tallied: bool  # False below quorum, and whenever the run makes no finding
    agreement: Agreement = "unknown"
    votes: dict[str, list[str]] = {}  # carried votes included
    moves: list[Move] = []
    focus: str = ""
    seats: list[SeatResult]

    @property
    def standing(self) -> list[SeatResult]:
        """The seats whose votes the tally has."""
        return [seat for seat in self.seats if seat.counted or seat.carried_from]

    @property
    def majority(self) -> str | None:
        return majority_of(self.agreement, self.votes)


class Camp(Record):
    stance: str
    seats: list[str]
    reader: str


class Claim(Record):
    id: str
    text: str
    reader: str
    load_bearing: bool
    favours: str | None = None  # the option that it is a reason for
    round: int = 1
    checked: Literal["held", "refuted"] | None = None  # by the last check that the user recorded
    for_: list[str] = Field(alias="for")
    against: list[str]
    silent: list[str]
    quotes_for: list[Quote]
    quotes_against: list[Quote]


class Point(Record):
    """One risk or question in a reader's words, with every statement that the reader takes to raise it."""

    text: str
    reader: str
    seats: list[str]
    quotes: list[Quote]


class Recommendation(Record):
    reader: str
    reader_vote: str | None  # if the reader also sat
    option: str | None
    text: str
    because: list[Quote]
    against_majority: bool


class Remark(Record):
    reader: str
    text: str


class ReaderResult(Record):
    node_id: str
    reader: str | None  # None: no candidate gave a usable reading
    sat_as: str | None = None  # its letter, if it also sat
    detail: str = ""
    camps: list[Camp] = []
    recommendation: Recommendation | None = None


class Spending(Record):
    """What one seat's calls took. None is unknown."""

    seat: str
    billing: Billing
    calls: int
    billed_calls: int  # the others were turned away before any model ran
    input_tokens: int | None
    output_tokens: int | None
    seconds: float | None
    cost_usd: float | None
    price_sources: list[str]


class SharedResult(Record):
    """What the result of every workflow has."""

    schema_: str = Field("ask.synthesis.v1", alias="schema")
    workflow: str = "roundtable"
    variant: str | None = None  # a workflow that is stored under another's name
    status: RunStatus
    verdict: str | None = None  # the workflow's own result, such as a critique's pass or fail
    headline: str  # why the run has that status
    question: str
    goal: str
    options: dict[str, str]
    background: dict[str, str] = {}  # the brief's other texts, such as its constraints, by title
    quorum: int
    finding: bool  # False below quorum, after a failed audit and for a single answer: then nothing is tallied
    parent: str | None = None  # the run that this one was made from
    no_transcript: bool = False  # the run's files are removed when its command ends
    notices: list[str] = []  # caveats that stand in the short report
    warnings: list[str] = []  # about the answers, such as one that ended exactly at its token cap
    seats: list[SeatResult]  # as of the last round that was tallied

    stopped: str | None = None  # why a planned round was not held
    thread: list[SeatResult] = []  # the answers that are in no round; this is not a thread of runs
    hearings: list[UserQuestions] = []
    research: list[Research] = []
    evidence_files: list[str] = []
    spending: list[Spending] = []
    checks: list[CheckRun] = []
    decisions: list[Decision] = []  # the last one stands


class PanelResult(Record):
    """What is made of a panel's answers: the tally, the claims and the reading."""

    agreement: Agreement = "unknown"  # of the blind round, as `votes` is
    votes: dict[str, list[str]] = {}
    rounds: list[RoundResult] = []
    same_voice: list[list[str]] = []
    vendors: dict[str, list[str]] = {}  # vendor, or "unknown", to its counted seats

    readers: list[ReaderResult] = []
    reader_disagreements: list[str] = []
    camps: list[Camp] = []
    claims: list[Claim] = []
    common_ground: list[Quote] = []
    dissent: list[Quote] = []
    lone_findings: list[Quote] = []
    not_weighed: list[Quote] = []
    checked_claims: list[str] = []
    unverified_claims: list[str] = []
    recommendation: Recommendation | None = None
    kill_criteria: list[Remark] = []
    open_questions: list[Remark] = []

    risks: list[Quote] = []
    questions: list[Quote] = []
    risk_groups: list[Point] = []  # those that most seats raised come first
    question_groups: list[Point] = []
    slices: list[Quote] = []
    next_slice: Quote | Literal["NEEDS_ATTENTION"] = "NEEDS_ATTENTION"
    proof: Remark | None = None


class Synthesis(ReviewResult, CompeteResult, BuildResult, ExperimentResult, FlowResult, PanelResult, SharedResult):
    """`synthesis.json`. It is stored flat, so each workflow's own fields stand beside the shared ones."""

    @property
    def final(self) -> RoundResult | None:
        """The last round that was tallied, on which the report rests."""
        return next((each for each in reversed(self.rounds) if each.tallied), None)

    @property
    def final_agreement(self) -> Agreement:
        return self.final.agreement if self.final else "unknown"

    @property
    def standing(self) -> list[SeatResult]:
        """The seats that have a position: those that counted, and those whose last one is carried."""
        return self.final.standing if self.final else self.counted

    @property
    def final_claims(self) -> list[Claim]:
        return [claim for claim in self.claims if self.final and claim.round == self.final.round]

    @property
    def claims_to_check(self) -> list[Claim]:
        """The unchecked claims that the decision turns on. Those that a seat disputes come first."""
        bearing = (claim for claim in self.final_claims if claim.load_bearing and not claim.checked)
        return sorted(bearing, key=lambda claim: (not claim.against, -len(claim.for_)))

    @property
    def can_vote_on_camps(self) -> bool:
        """Whether it had no options, and its reading found camps that could be some."""
        return not self.options and len({camp.stance.strip().casefold() for camp in self.camps} - {""}) > 1

    def joins_late(self, seat: SeatResult) -> bool:
        """Whether this later answer is the seat's first that counted, so that it can neither hold nor move."""
        before = (each.letter for result in self.rounds[: seat.round - 1] for each in result.seats if each.counted)
        return seat.counted and seat.round > 1 and seat.letter not in before

    @property
    def all_seats(self) -> list[SeatResult]:
        """Every seat's every answer, some of them twice."""
        return [*self.seats, *(seat for each in self.rounds for seat in each.seats), *self.thread]

    @property
    def counted(self) -> list[SeatResult]:
        return [seat for seat in self.seats if seat.counted]

    @property
    def absent(self) -> list[SeatResult]:
        return [seat for seat in self.seats if not seat.counted]

    @property
    def quotes(self) -> list[Quote]:
        """Every quote, wherever it stands."""
        lists = [self.common_ground, self.dissent, self.lone_findings, self.not_weighed]
        lists += [self.risks, self.questions, self.slices]
        lists += [[*claim.quotes_for, *claim.quotes_against] for claim in self.claims]
        lists += [point.quotes for point in (*self.risk_groups, *self.question_groups)]
        lists += [reader.recommendation.because for reader in self.readers if reader.recommendation]
        lists += [each.quotes for each in self.review.findings] if self.review else []
        lists += [[self.next_slice]] if isinstance(self.next_slice, Quote) else []
        return [quote for quotes in lists for quote in quotes]
