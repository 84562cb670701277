"""A panel's result, from the run's files. It starts from the list of seats, so it cannot drop one."""

from typing import Any

from ask.panel import research, tally
from ask.panel.answer import QUESTIONS, RISKS, SLICES
from ask.panel.choices import OTHER
from ask.panel.claims import position_quote
from ask.panel.round_state import SeatState
from ask.panel.rounds import HeldRound, held
from ask.panel.synthesis import assemble, counted_of, missing_research, obstacle
from ask.records.quote import Quote
from ask.records.synthesis import Agreement, RoundResult, SeatResult, Synthesis
from ask.rundir import RunDir


def synthesize(run: RunDir, unfinished: str | None) -> Synthesis:
    """`unfinished` says why the run has not reached its join; what it has so far is then shown with no finding."""
    rounds, quorum = held(run), run.dag.quorum
    # A later round that falls below quorum is not tallied, and the report rests on the one before it.
    last = next((each for each in reversed(rounds) if each.round_state.has_quorum), rounds[0])
    blocked = unfinished or obstacle(run)
    finding = not blocked and last.round_state.has_quorum and len(last.round_state.members) > 1
    results = [each.result(tallied=finding and each.round_state.has_quorum) for each in rounds]
    final = results[last.round_state.number - 1]
    found = _finding(last, results[0], final) if finding else {}

    gaps = _gaps(run, results, final)
    headline = counted_of(final.seats) + (f" in round {final.round}" if len(rounds) > 1 else "")
    if blocked or not last.round_state.has_quorum:
        status, headline = "NEEDS_ATTENTION", blocked or f"{headline}, and quorum is {quorum}"
    else:
        status = "DEGRADED" if gaps or not all(seat.counted for seat in final.seats) else "PASS"
        headline = f"{headline}, and {gaps[0] if gaps else 'the audit holds'}"
        headline = headline if finding or gaps else "a single answer, not a panel"

    synthesis = assemble(
        run,
        status=status,
        headline=headline,
        finding=finding,
        seats=final.seats,
        rounds=results,
        risks=_said(RISKS, last.round_state.counted),
        questions=_said(QUESTIONS, last.round_state.members),  # a seat that abstained may say what it lacked
        slices=_said(SLICES, last.round_state.counted),
        **found,
    )
    no_goal = [] if synthesis.goal else ["No goal was stated, so each seat judged by its own."]
    return synthesis.model_copy(update={"notices": [*no_goal, *synthesis.notices]})


def _said(section: str, members: list[SeatState]) -> list[Quote]:
    return [member.quote(each) for member in members if member.answer for each in member.answer.under(section)]


def _gaps(run: RunDir, results: list[RoundResult], final: RoundResult) -> list[str]:
    """What is missing, apart from seats of the last round."""
    gaps = [f"round {each.round} fell below quorum" for each in results if each.round > final.round]
    gaps += filter(None, [missing_research(run)])
    for node in run.dag.calls():
        if node.task != research.RESEARCH and (receipt := run.call_receipt(node.id)) and receipt.lost:
            if not node.letter:
                gaps.append("a reading is missing")
            elif node.id not in run.dag.rounds[final.round - 1].seats:
                gaps.append(f"{node.seats[0]} missed " + ("a turn" if node.label else f"round {node.round}"))
    return gaps


def _finding(last: HeldRound, blind: RoundResult, final: RoundResult) -> dict[str, Any]:
    claim_tally, standing = last.claim_tally, final.standing
    if final.agreement == "unknown":
        # With no votes, a seat that was lost may have been the dissenter, but nothing shows that it was.
        dissent: dict[str, Any] = claim_tally.outside_largest_camp()
    else:
        dissent = dict.fromkeys(_dissenters(standing, final.agreement, final.votes))
    positions = {seat.seat: seat.position or "" for seat in standing}
    return claim_tally.fields() | {
        "agreement": blind.agreement,
        "votes": blind.votes,
        "claims": [claim for each in (*last.earlier(), last) for claim in each.claim_tally.claims],
        "same_voice": tally.same_voice(last.speakers),
        "vendors": tally.vendors(last.speakers),
        "dissent": [
            *(position_quote(seat, positions[seat], reader) for seat, reader in dissent.items()),
            *(quote for claim in claim_tally.claims for quote in claim.quotes_against),
        ],
    }


def _dissenters(standing: list[SeatResult], agreement: Agreement, votes: dict[str, list[str]]) -> list[str]:
    """Those who voted against the majority; with none, all who voted against each other. The fewest come first."""
    voters = [seat for seat in standing if seat.vote]
    if agreement != "split":
        voters = [seat for seat in voters if seat.vote != next(iter(votes), None)]
    elif len(votes) == 1 and all(seat.vote != OTHER for seat in voters):
        return []  # too few voted to make a majority, but silence is not dissent

    def rank(seat: SeatResult) -> tuple[int, int]:
        camp = votes.get(seat.vote or "", [seat.seat])
        return camp.index(seat.seat), len(camp)  # one voice of every camp before a second of any

    return [seat.seat for seat in sorted(voters, key=rank)]
