"""The call node: the one place that asks models, with its retries, its one repair, successors and fallbacks."""

import asyncio
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from ask import key_gate, rundir
from ask.engine.attempts import Attempts, Purpose
from ask.engine.budget import OverBudget
from ask.engine.execution import Execution
from ask.engine.tasks import Question, Ruling, Verdict
from ask.records.base import FORMAT_VERSION, sha256
from ask.records.call import Failure, Prompt, Remedy, Reply
from ask.records.receipt import SavedReply, Status
from ask.records.seat import Seat
from ask.records.totals import total_cost, total_usage
from ask.rundir import node_file

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 30
# So many tries with a remedy count as one retry. They cost nothing, and another program may be using the account.
_REMEDIES_IN_A_RETRY = 5
_NO_REMEDY = Remedy.model_construct()  # `Remedy()` would build its validator on import


@dataclass(frozen=True)
class _Turn:
    """What came of asking one candidate."""

    seat: Seat
    verdict: Verdict
    saved: SavedReply | None = None
    repaired: bool = False


class CallNode:
    def __init__(self, execution: Execution, question: Question) -> None:
        self.execution, self.question, self.node = execution, question, question.node
        self.attempts = Attempts(execution, question)
        self._time_used = 0.0

    async def run(self) -> Ruling:
        """Raises OverBudget if not even the first call fits, which leaves the node for a later execution."""
        turns: list[_Turn] = []
        for seat in self.question.candidates()[: self.node.tries]:
            try:
                turns.append(await self._succession(seat))
            except OverBudget as cap:
                if not any(turn.saved for turn in turns):
                    raise
                turns[-1] = _noted(turns[-1], f"{seat.name} was not asked in its place: {cap}")
                self._write_prompt(turns[-1].seat)
                break
            # To ask another seat after an abstention would be to shop for a vote.
            if turns[-1].verdict.outcome in ("responded", "abstained") or self.attempts.is_over():
                break
        if not turns:
            planned = self.execution.run.dag.candidates(self.node)[0]
            turns.append(_Turn(planned, Verdict("not_run", "no seat can do it")))
        return self._ruling(turns)

    def _write_prompt(self, seat: Seat) -> Prompt:
        """prompt.md is that of the seat which the receipt names."""
        text, packet = self.question.prompt(seat), self.question.packet
        # A packet passed the gate when it was put together, and must now reach every seat as it is on file.
        prompt = Prompt(packet, text.removeprefix(packet)) if packet else self._gated(text)
        self.execution.run.write(node_file(self.node.id, rundir.PROMPT), str(prompt), sync_folder=False)
        return prompt

    def _gated(self, text: str) -> Prompt:
        return Prompt("", key_gate.outgoing(text, self.execution.run.request))

    async def _succession(self, seat: Seat) -> _Turn:
        """Ask the seat, and then the same with each successor for as long as the provider has no such model."""
        self._time_used = 0.0
        first, *later = self.attempts.worth_asking(self.execution.plan.succession(seat))
        turn = await self._turn(first)
        for successor in later:
            if not _remedy(turn.saved).another_model or self.attempts.is_over():
                break
            try:
                turn = await self._turn(successor)
            except OverBudget as cap:
                self._write_prompt(turn.seat)
                return _noted(turn, f"{successor.model} was not asked in its place: {cap}")
        return turn

    async def _turn(self, seat: Seat) -> _Turn:
        prompt = self._write_prompt(seat)
        try:
            saved, seat = await self._ask(seat, prompt, "ask")
        except Failure as failure:
            return _Turn(seat, Verdict(failure.outcome, failure.detail))
        turn = _Turn(seat, _failed(saved) or self.question.judge(saved.reply), saved)
        repairable = saved.reply.repairable and self.execution.plan.handlers.of(seat).repairs
        lacks_vote = turn.verdict.outcome == "responded"  # any seat is asked for its vote, whatever its handler
        if not (turn.verdict.repair and (repairable or lacks_vote)):
            return turn
        try:
            second, _ = await self._ask(seat, self._gated(turn.verdict.repair), "repair")
        except (Failure, OverBudget) as reason:
            return _noted(turn, f"{'it was not asked again' if lacks_vote else 'no repair was tried'}: {reason}")
        repaired = _failed(second) or self.question.judge_repair(turn.verdict, saved.reply, second.reply)
        if repaired.outcome not in ("responded", "abstained"):
            if lacks_vote:
                return _noted(turn, f"it was asked to restate its vote, and that failed: {repaired.detail}")
            how = " in the same way" if repaired.detail == turn.verdict.detail else f": {repaired.detail}"
            return _noted(turn, f"its repair failed{how}")
        return _Turn(seat, repaired, saved, repaired=True)

    async def _ask(self, seat: Seat, prompt: Prompt, purpose: Purpose) -> tuple[SavedReply, Seat]:
        """One prompt, sent again while it fails in a way that passes. All tries share the seat's time limit.

        It also gives the seat as it was last asked, since a provider may demand a lower cap.
        """
        execution, limit = self.execution, self.execution.plan.timeout_s(seat)
        saved, pause, tries_left = None, 0.0, (seat.retries + 1) * _REMEDIES_IN_A_RETRY
        for retry in count():
            served = execution.budget.served[seat.provider]
            if earlier := self.attempts.earlier(seat, prompt):
                saved = earlier
            else:
                if saved:
                    execution.watcher.working(self.node.id, f"{saved.attempt.failure}; trying again in {pause:g} s")
                    await asyncio.wait([self.attempts.early_end], timeout=pause)
                try:
                    if _remedy(saved).patience:
                        await self.attempts.wait_for_another_call(seat, served)
                    await execution.wait_until_ready(seat, self.attempts.early_end)
                    saved = await self.attempts.send(seat, prompt, purpose, limit - self._time_used)
                except (Failure, OverBudget) as reason:
                    if saved is None:
                        raise
                    detail = f"{saved.attempt.detail}; it was not tried again: {reason}"
                    saved = saved.model_copy(update={"attempt": saved.attempt.model_copy(update={"detail": detail})})
                    break
            self._time_used += saved.attempt.seconds or 0
            remedy = _remedy(saved)
            pause = saved.retry_after or min(_FIRST_PAUSE_S * 2**retry, _LONGEST_PAUSE_S)
            is_in_line = remedy.patience and execution.budget.served[seat.provider] > served  # and the line is moving
            if not is_in_line:
                tries_left -= 1 if remedy.patience or remedy.max_tokens else _REMEDIES_IN_A_RETRY
            may_pass = saved.retry_after is not None or remedy.max_tokens
            if not may_pass or tries_left <= 0 or pause >= min(limit - self._time_used, execution.time_left()):
                break
            self._time_used += pause
            seat = seat.model_copy(update={"max_tokens": remedy.max_tokens}) if remedy.max_tokens else seat
        assert saved is not None
        return saved, seat

    def _ruling(self, turns: list[_Turn]) -> Ruling:
        turn, run = turns[-1], self.execution.run
        verdict, seat, planned = turn.verdict, turn.seat, run.dag.seats[turn.seat.name]
        reply = turn.saved.reply if turn.saved else Reply()
        warnings = [*reply.warnings, *verdict.warnings]
        if seat.max_tokens != planned.max_tokens:
            warnings.append(f"its provider refused its max_tokens, so it was asked again with {seat.max_tokens}")
        attempts = [saved.attempt for saved in self.attempts.saved]
        counted = verdict.outcome == "responded"
        files = {rundir.RAW_RESPONSE: reply.text} if turn.saved else {}
        files |= {rundir.RESPONSE: verdict.text} if counted else {}
        files |= {rundir.RESTATEMENT: verdict.restatement} if verdict.restatement else {}
        prompt = node_file(self.node.id, rundir.PROMPT)
        keys: dict[str, Any] = {
            "handler": seat.name,
            "outcome": verdict.outcome,
            "vote": verdict.vote,
            "repaired": turn.repaired,
            "restated": bool(verdict.restatement),
            "format_version": FORMAT_VERSION,
            "packet_sha256": self.question.packet_sha256,
            "prompt_sha256": run.hash(prompt) if run.has(prompt) else None,
            "response_sha256": sha256(verdict.text) if counted else None,
            "requested_model": seat.model,
            "retired_model": None if seat.model == planned.model else planned.model,
            "served_model": reply.served_model,
            "requested_reasoning": seat.effort,
            "selected_reasoning": reply.selected_reasoning or ("unconfirmed" if seat.effort else None),
            "delivery": verdict.delivery,
            "usage": total_usage(attempts),
            "cost_usd": total_cost(attempts),
            "attempts": attempts,
            "passed_over": {lost.seat.name: lost.verdict.detail for lost in turns[:-1]},
            "warnings": warnings,
            "window_id": turn.saved.attempt.window_id if turn.saved else None,
            "resume_token": self.attempts.tokens.get(seat.name),
            "failure": None if counted else verdict.detail,
            "failure_code": None if counted else verdict.outcome,
            "prompt_path": prompt,
            "response_path": node_file(self.node.id, rundir.RESPONSE) if counted else None,
            "raw_response_path": node_file(self.node.id, rundir.RAW_RESPONSE) if turn.saved else None,
            "response_chars": len(verdict.text) if counted else 0,
            "live": bool(attempts),
            "provider_live": any(not attempt.unbilled for attempt in attempts),
        }
        status: Status = "PASS" if counted else "BLOCKED" if verdict.outcome == "blocked" else "NEEDS_ATTENTION"
        return Ruling(status, verdict.detail, files, stop=self.question.vital and not counted, keys=keys)


def _remedy(saved: SavedReply | None) -> Remedy:
    return saved.remedy if saved and saved.remedy else _NO_REMEDY


def _failed(saved: SavedReply) -> Verdict | None:
    failure = saved.attempt.failure
    if failure is None or failure == "interrupted":
        return None
    return Verdict(
        failure, saved.attempt.detail, delivery="truncated" if failure == "truncated" else saved.reply.delivery
    )


def _noted(turn: _Turn, note: str) -> _Turn:
    """A report shows the detail of a seat that did not count, and the warnings of one that did."""
    verdict = turn.verdict
    warnings = (*verdict.warnings, note) if verdict.outcome == "responded" else verdict.warnings
    return replace(turn, verdict=replace(verdict, detail=f"{verdict.detail}; {note}", warnings=warnings))
