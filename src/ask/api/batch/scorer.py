"""Gathers the votes and costs of a batch's finished runs, to score them against the expected answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ask.files import replacing
from ask.panel.scoring import Ballot, Cost, Scores
from ask.records.batch import BatchResult, BatchRow, Score
from ask.records.synthesis import Synthesis
from ask.records.totals import total
from ask.rundir import RunDir
from ask.views.score import Coverage, conclusion

_LINES_KEPT = 10


@dataclass
class _Bill:
    rows: int = 0
    calls: int = 0
    priced_rows: int = 0
    unpriced_rows: int = 0  # a row whose calls were all turned away is neither
    usd: float = 0

    def add(self, calls: int, billed: list[float | None]) -> None:
        self.rows += 1
        self.calls += calls
        if (usd := total(billed)) is not None:
            self.priced_rows += 1
            self.usd += usd
        elif billed:
            self.unpriced_rows += 1

    @property
    def average(self) -> Cost:
        """A row whose cost is unknown, as after a time-out, is taken to cost what the others did, and not nothing."""
        if not self.priced_rows:
            return Cost(None if self.unpriced_rows else 0, self.calls / self.rows)
        return Cost(self.usd * (1 + self.unpriced_rows / self.priced_rows) / self.rows, self.calls / self.rows)


class Scorer:
    def __init__(self, seats: Sequence[str]) -> None:
        self.coverage = Coverage()
        self._ballots = Counter[Ballot]()
        self._seen = defaultdict[str, set[str]](set)  # an expected option, to the runs that were scored against it
        self._bills, self._whole_bill = {name: _Bill() for name in seats}, _Bill()
        self._quorum = 1

    def pass_over(self, row: BatchRow) -> None:
        """Note a row that has no finished run or no expected answer."""
        if row.status == "BAD_INPUT":
            self.coverage.unusable += 1
        elif row.expected is None:
            self.coverage.unlabelled += 1
        else:
            self.coverage.unfinished += 1

    def scored(self, row: BatchRow, run: RunDir, synthesis: Synthesis) -> BatchRow:
        """Count a finished row that has an expected answer, and give it back marked as correct or not."""
        row = row.model_copy(update={"correct": row.choice == row.expected})
        self._add(row, run, synthesis)
        return row

    def _add(self, row: BatchRow, run: RunDir, synthesis: Synthesis) -> None:
        assert row.expected
        if run.id in self._seen[row.expected]:  # one answer that is counted twice would narrow the intervals
            self.coverage.repeated += 1
            return
        self._seen[row.expected].add(run.id)
        self._quorum = synthesis.quorum

        # Only its blind answer shows what a seat would say alone, and a fallback's answer is not the seat's.
        blind = synthesis.rounds[0].seats
        votes = tuple((seat.seat, seat.vote) for seat in blind if seat.counted and not seat.answered_by)
        margin = len(row.votes.get(row.choice or "", [])) if len(blind) > 1 else 1
        held_out = int(run.request.seed, 16) % 2 == 1  # a hash of the brief, so the order of the rows does not matter
        self._ballots[Ballot(row.expected, votes, row.choice, margin, held_out)] += 1

        for seat in blind:
            receipt = run.call_receipt(seat.node_id)
            attempts = [each for each in (receipt.attempts if receipt else []) if each.seat == seat.seat]
            self._bills[seat.seat].add(len(attempts), [each.cost_usd for each in attempts if not each.unbilled])
        spending = synthesis.spending
        self._whole_bill.add(sum(s.calls for s in spending), [s.cost_usd for s in spending if s.billed_calls])

        coverage = self.coverage
        coverage.with_fallback += any(seat.counted and seat.answered_by for seat in blind)
        coverage.with_later_rounds += len(synthesis.rounds) > 1
        coverage.with_reader += bool(synthesis.readers)
        coverage.unpriced = self._whole_bill.unpriced_rows
        if row.agreement == "unanimous" and not row.correct:
            coverage.all_wrong += 1
            if coverage.all_wrong <= _LINES_KEPT:
                coverage.all_wrong_lines.append(row.line)

    def publish(self, result: BatchResult, name: str) -> BatchResult:
        """Write the page into the batch's folder, and give the result with its score. `name` is the file's."""
        from ask.views.html import score_page

        page = Path(result.batch_dir) / "score.html"
        with replacing(page, encoding="utf-8", errors="replace") as file:
            file.write(score_page.to_html(name, self.scores, self.coverage))
        score = self.scores.record() if self.scores else Score()
        return result.model_copy(
            update={"score": score, "conclusion": conclusion(self.scores), "score_page": str(page)}
        )

    @cached_property
    def scores(self) -> Scores | None:
        """To be read once every row has been seen. None if no row could be scored."""
        if not self._ballots:
            return None
        costs = {name: bill.average for name, bill in self._bills.items()}
        return Scores(self._ballots, costs, self._whole_bill.average, self._quorum)
