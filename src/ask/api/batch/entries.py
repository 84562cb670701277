"""One row of a batch with the runs that it has so far, and its row of the results."""

from dataclasses import dataclass, field
from typing import Any

from ask import key_gate
from ask.api import integrity, results
from ask.api.batch.scorer import Scorer
from ask.panel.synthesis import retired_models
from ask.records.batch import BatchRow
from ask.records.request import Request
from ask.records.synthesis import Synthesis
from ask.records.totals import total
from ask.request.rows import Row
from ask.rundir import RunDir
from ask.views.phrases import without_vote


@dataclass(frozen=True)
class Entry:
    row: Row
    problem: str = ""  # why it cannot be asked, in which case it has no request
    request: Request | None = None
    name: str = ""
    runs: list[RunDir] = field(default_factory=list)  # the first, and then its retries
    expected: str | None = None  # the id of its right option

    @property
    def ended(self) -> bool:
        status = self.runs[-1].execution() if self.runs else None
        return bool(status and status.seal)

    def result(self, status: str, detail: str, **facts: Any) -> BatchRow:
        question = self.request and (self.request.brief.title or None)
        given = key_gate.masked_within({"id": self.row.id, "question": question, "detail": detail})
        known = {"line": self.row.line, "status": status, "expected": self.expected}
        return BatchRow.model_validate(known | given | facts)

    def reported(self, refusal: str | None, scorer: Scorer, notes: set[str]) -> BatchRow:
        """`refusal` is why what is left of it cannot be executed. Raises BadInput if its run is damaged.

        What the whole batch's summary should also say is added to `notes`.
        """
        if not self.runs:
            return self.result("BLOCKED" if refusal else "READY", refusal or "it has not been started")
        # Until a retry has ended, the result is still that of the run before it.
        run = next((each for each in reversed(self.runs) if each.seal()), self.runs[-1])
        integrity.require_intact(run)
        result = results.alone(run)
        status, detail = result.status, result.detail
        if run is not self.runs[-1]:
            detail += f"; its retry has not finished{f'. {refusal}' if refusal else ''}"
        elif refusal and not result.seal:
            status, detail = status if run.was_executed() else "BLOCKED", refusal
        notes.update(retired := list(retired_models(run)))
        detail = ". ".join([detail, *(each.rstrip(".") for each in retired)])
        facts = _finding(result.synthesis) if result.seal and result.synthesis else {}
        row = self.result(status, detail, run_dir=str(run.path), seal=result.seal, **facts)
        return scorer.scored(row, run, result.synthesis) if facts and result.synthesis and self.expected else row


def _finding(synthesis: Synthesis) -> dict[str, Any]:
    final, advice = synthesis.final, synthesis.recommendation
    choice = next(iter(final.votes)) if final and final.agreement in ("unanimous", "majority") else None
    if len(synthesis.seats) == 1 and synthesis.seats[0].vote in synthesis.options:  # one seat alone is never tallied
        choice = synthesis.seats[0].vote
    cost = total(each.cost_usd for each in synthesis.spending if each.billing == "metered" and each.billed_calls)
    return {
        "round": final and final.round,
        "agreement": synthesis.final_agreement,
        "choice": choice,
        "choice_text": synthesis.options.get(choice or ""),
        "votes": final.votes if final else {},
        "dissent": list(dict.fromkeys(quote.seat for quote in synthesis.dissent)),
        "missing": [
            seat.seat
            for seat in (synthesis.rounds[-1].seats if synthesis.rounds else synthesis.seats)
            if not seat.counted
        ],
        "reader": advice and advice.reader,
        "recommendation": advice and advice.text,
        "cost_usd": cost and round(cost, 6),
        "no_vote": without_vote(synthesis, synthesis.standing),
        "conditions": {seat.seat: seat.condition for seat in synthesis.standing if seat.condition},
    }
