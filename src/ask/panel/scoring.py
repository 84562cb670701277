"""Sets a panel's votes against the right answers, and concludes whether something cheaper would do as well."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

from ask.panel import intervals
from ask.panel.choices import OTHER
from ask.panel.intervals import Estimate
from ask.panel.tally import tally
from ask.records.batch import Margin, Outcomes, Score
from ask.records.synthesis import majority_of

FEWEST_ROWS = 30  # below this, the intervals are too rough to conclude anything from
TOLERANCE = 0.03  # "as accurate" means that the rows rule out a loss of more than this
MOST_SEARCHED = 8  # a smaller panel is drawn from this many of the best seats, since each more doubles the search

Conclusion = Literal[
    "nobody_right", "no_panel", "too_few_rows", "seat", "smaller_panel", "panel", "panel_where_decided", "too_close"
]


class Ballot(NamedTuple):
    """One row's votes. Many rows have the same, so they are counted and not listed."""

    expected: str
    votes: tuple[tuple[str, str | None], ...]  # each seat that counted, with its blind vote if it has one
    choice: str | None  # the majority's, in the last round
    margin: int  # the seats in that majority
    held_out: bool  # it plays no part in choosing a smaller panel


Ballots = Mapping[Ballot, int]
Chooser = Callable[[Ballot], str | None]


class Cost(NamedTuple):
    """For an average row."""

    usd: float | None
    calls: float


@dataclass(frozen=True)
class Rival:
    """A seat or a smaller panel, against the whole panel on the same rows."""

    seats: tuple[str, ...]
    cost: Cost
    outcomes: Outcomes
    panel: Outcomes
    gap: Estimate  # its accuracy less the panel's
    right_where_decided: int  # this and the next are of the rows in which the panel has a majority
    gap_where_decided: Estimate

    @property
    def would_do(self) -> bool:
        """Rows with no majority count against the panel, so those rows alone must not make the case."""
        return self.gap.low >= -TOLERANCE and self.gap.high >= 0 and self.gap_where_decided.high >= 0

    @property
    def is_better(self) -> bool:
        return self.gap.low > 0 and self.gap_where_decided.low > 0


class SharedMistakes(NamedTuple):
    seats: tuple[str, str]
    same: int  # rows in which both chose the same wrong option
    either: int  # rows in which at least one was wrong


class Scores:
    def __init__(self, ballots: Ballots, seat_costs: Mapping[str, Cost], cost: Cost, quorum: int) -> None:
        """There must be a ballot. `seat_costs` has every seat, and `cost` is that of the whole panel."""
        self._ballots, self._seat_costs, self.cost, self._quorum = ballots, seat_costs, cost, quorum
        self.panel = _outcomes(ballots, _majority)
        # With a price missing, or nothing to pay, the calls are the only measure of cost that all of them have.
        self.in_dollars = bool(cost.usd) and all(each.usd is not None for each in seat_costs.values())

    def price(self, cost: Cost) -> float:
        return (cost.usd or 0) if self.in_dollars else cost.calls

    @cached_property
    def seats(self) -> list[Rival]:
        """The most accurate first, and of those the cheapest."""
        rivals = [self._rival((name,), self._ballots, len(self._seat_costs)) for name in self._seat_costs]
        return sorted(rivals, key=lambda each: (-each.outcomes.right, self.price(each.cost)))

    @cached_property
    def smaller(self) -> Rival | None:
        """The best on about half of the rows, as it did on the others. On the same rows, luck would pass for merit."""
        choosing, scoring = ({b: n for b, n in self._ballots.items() if b.held_out == side} for side in (False, True))

        def rank(seats: tuple[str, ...]) -> tuple[int, float]:
            return -_outcomes(choosing, self._chooser(seats)).right, self.price(self._cost_of(seats))

        best = sorted(self._seat_costs, key=lambda name: rank((name,)))[:MOST_SEARCHED]
        sizes = range(self._quorum, min(len(self._seat_costs), MOST_SEARCHED + 1))
        panels = [seats for size in sizes for seats in combinations(best, size)]
        return self._rival(min(panels, key=rank), scoring, 1) if panels and choosing and scoring else None

    @cached_property
    def by_margin(self) -> dict[int, Margin]:
        rows, right = Counter[int](), Counter[int]()
        for ballot, count in self._ballots.items():
            if ballot.choice:
                rows[ballot.margin] += count
                right[ballot.margin] += count * (ballot.choice == ballot.expected)
        return {margin: Margin(rows=rows[margin], right=right[margin]) for margin in sorted(rows, reverse=True)}

    @cached_property
    def shared_mistakes(self) -> list[SharedMistakes]:
        """The pairs of seats that have any, the most alike first."""
        both, same = Counter[tuple[str, str]](), defaultdict[tuple[str, str], int](int)
        for ballot, count in self._ballots.items():
            mistaken = [(seat, vote) for seat, vote in ballot.votes if vote and vote != ballot.expected]
            for (one, vote), (other, its_vote) in combinations(mistaken, 2):
                both[one, other] += count
                if vote == its_vote != OTHER:
                    same[one, other] += count
        wrong = {each.seats[0]: each.outcomes.wrong for each in self.seats}
        pairs = (SharedMistakes((a, b), n, wrong[a] + wrong[b] - both[a, b]) for (a, b), n in same.items())
        return sorted(pairs, key=lambda pair: (-pair.same / pair.either, pair.seats))

    @cached_property
    def conclusion(self) -> tuple[Conclusion, Rival]:
        """What the rows show, and the seat or smaller panel that it is about."""
        best = self.seats[0]
        if not (best.outcomes.right or self.panel.right):
            return "nobody_right", best
        if len(self.seats) == 1:
            return "no_panel", best
        if self.panel.rows < FEWEST_ROWS:
            return "too_few_rows", best
        if seat := next((each for each in self.seats if each.would_do), None):
            return "seat", seat
        if self.smaller and self.smaller.outcomes.rows >= FEWEST_ROWS and self.smaller.would_do:
            return "smaller_panel", self.smaller
        if all(each.gap.high < 0 for each in self.seats):
            return "panel", best
        if all(each.gap_where_decided.high < 0 for each in self.seats):
            return "panel_where_decided", best
        return "too_close", next(each for each in self.seats if each.gap_where_decided.high >= 0)

    def record(self) -> Score:
        seats = {each.seats[0]: each.outcomes for each in self.seats}
        return Score(
            rows=self.panel.rows,
            panel=self.panel,
            seats={name: seats[name] for name in self._seat_costs},
            by_margin={str(margin): each for margin, each in self.by_margin.items()},
        )

    def _rival(self, seats: tuple[str, ...], ballots: Ballots, rivals: int) -> Rival:
        chooser = self._chooser(seats)
        decided = {ballot: count for ballot, count in ballots.items() if ballot.choice}
        return Rival(
            seats=seats,
            cost=self._cost_of(seats),
            outcomes=_outcomes(ballots, chooser),
            panel=_outcomes(ballots, _majority),
            gap=_gap(ballots, chooser, rivals),
            right_where_decided=_outcomes(decided, chooser).right,
            gap_where_decided=_gap(decided, chooser, rivals),
        )

    def _chooser(self, seats: Sequence[str]) -> Chooser:
        """What these seats would have chosen on their own."""

        def choice(ballot: Ballot) -> str | None:
            votes = {seat: vote for seat, vote in ballot.votes if seat in seats}
            if len(seats) == 1:
                return votes.get(seats[0])
            return majority_of(*tally(votes)) if len(votes) >= self._quorum else None

        return choice

    def _cost_of(self, seats: Sequence[str]) -> Cost:
        costs = [self._seat_costs[name] for name in seats]
        known = [each.usd for each in costs if each.usd is not None]
        return Cost(sum(known) if len(known) == len(costs) else None, sum(each.calls for each in costs))


def _majority(ballot: Ballot) -> str | None:
    return ballot.choice


def _outcomes(ballots: Ballots, chooser: Chooser) -> Outcomes:
    counts = Counter[str]()
    for ballot, count in ballots.items():
        choice = chooser(ballot)
        counts["undecided" if choice is None else "right" if choice == ballot.expected else "wrong"] += count
    return Outcomes(**counts)


def _gap(ballots: Ballots, chooser: Chooser, rivals: int) -> Estimate:
    leads = Counter[int]()
    for ballot, count in ballots.items():
        leads[(chooser(ballot) == ballot.expected) - (ballot.choice == ballot.expected)] += count
    return intervals.gap(leads[1], leads[-1], leads.total(), rivals)
