"""Builds the synthesis from a run's files. It starts from the list of seats, so it cannot drop one."""

from typing import Any

from ask.panel import spending, tally
from ask.panel.answer import OTHER, QUESTIONS, RISKS, SLICES, without_reasoning
from ask.panel.sitting import Member, Sitting
from ask.panel.weighing import Weighing, position_quote
from ask.records.synthesis import Agreement, Quote, RoundResult, RunStatus, SeatResult, Synthesis
from ask.rundir import RunDir

_UNCOUNTED_CHARS = 2000


def synthesize(run: RunDir, *, unfinished: str | None = None) -> Synthesis:
    """`unfinished` says why the run has not reached its join; what it has so far is then shown with no finding."""
    request, dag = run.request, run.dag
    sitting = Sitting(run, dag.rounds[0])
    seats = [_seat(member) for member in sitting.members]
    obstacle = unfinished or _obstacle(sitting)
    finding = obstacle is None and len(seats) > 1
    found = _finding(sitting, seats) if finding else {}

    unread = [reader for reader in found.get("readers", []) if reader.reader is None]
    status: RunStatus = "DEGRADED" if unread or len(sitting.counted) < len(seats) else "PASS"
    headline = f"{len(sitting.counted)} of {len(seats)} seats counted"
    if obstacle:
        status, headline = "NEEDS_ATTENTION", obstacle
    elif not finding:
        headline = "a single answer, not a panel"
    else:
        headline += ", and a reading is missing" if unread else ", and the audit holds"

    def said(section: str, members: list[Member]) -> list[Quote]:
        return [
            Quote(seat=member.seat.name, quote=statement.text, statement=statement.id, section=section)
            for member in members
            if member.answer
            for statement in member.answer.under(section)
        ]

    return Synthesis(
        status=status,
        headline=headline,
        question=request.brief.objective,
        goal=request.brief.immutable_goal,
        options=sitting.options,
        quorum=dag.quorum,
        finding=finding,
        notices=[*filter(None, [request.notice]), *(request.parent.changes if request.parent else [])],
        seats=seats,
        risks=said(RISKS, sitting.counted),
        questions=said(QUESTIONS, sitting.members),  # a seat that abstained may say what it lacked
        slices=said(SLICES, sitting.counted),
        spending=spending.by_seat(run),
        **found,
    )


def _obstacle(sitting: Sitting) -> str | None:
    audit, quorum = sitting.run.receipt(sitting.round.audit), sitting.run.dag.quorum
    if audit is None or audit.status == "FAIL":
        return f"the audit failed: {audit.detail if audit else 'it has not run'}"
    if len(sitting.counted) < quorum:
        return f"{len(sitting.counted)} of {len(sitting.members)} seats counted, and quorum is {quorum}"
    return None


def _seat(member: Member) -> SeatResult:
    receipt, answer = member.receipt, member.answer
    lost = [f"{name}: {why}" for name, why in receipt.passed_over.items()] if receipt else []
    outcome, detail = (receipt.outcome, receipt.detail) if receipt else ("not_run", "it has not answered yet")
    if outcome == "responded" and not member.counted:
        outcome, detail = "failed", "its answer is no longer on disk"
    return SeatResult(
        seat=member.seat.name,
        letter=member.letter,
        node_id=member.node.id,
        outcome=outcome,
        counted=member.counted,
        vote=answer.vote if answer and member.counted else None,
        position=answer.position if answer else None,
        detail="; ".join([*lost, f"{member.speaker.name}: {detail}"]) if lost else detail,
        answered_by=member.speaker.name if lost else None,
        model=receipt.served_model if receipt else None,
        lens=member.seat.lens,
        mood=member.seat.mood,
        delivery=receipt.delivery if receipt else "unconfirmed",
        warnings=receipt.warnings if receipt else [],
        uncounted_text=None if answer else without_reasoning(member.text)[:_UNCOUNTED_CHARS] or None,
    )


def _finding(sitting: Sitting, seats: list[SeatResult]) -> dict[str, Any]:
    counted = [seat for seat in seats if seat.counted]
    agreement, votes = tally.tally({seat.seat: seat.vote for seat in counted})
    majority = next(iter(votes)) if agreement in ("unanimous", "majority") else None
    weighing = Weighing(sitting, majority)
    speakers = {m.seat.name: (m.speaker, m.receipt.served_model) for m in sitting.counted if m.receipt}

    apart = dict.fromkeys(_dissenters(counted, agreement, votes)) if votes or agreement == "split" else {}
    dissent = apart or (weighing.outside_largest_camp() if agreement == "unknown" else {})
    positions = {seat.seat: seat.position or "" for seat in counted}
    return weighing.fields() | {
        "agreement": agreement,
        "votes": votes,
        "rounds": [RoundResult(round=1, agreement=agreement, votes=votes)],
        "same_voice": tally.same_voice(speakers),
        "vendors": tally.vendors(speakers),
        "dissent": [
            *(position_quote(seat, positions[seat], reader) for seat, reader in dissent.items()),
            *(quote for claim in weighing.claims for quote in claim.quotes_against),
        ],
    }


def _dissenters(counted: list[SeatResult], agreement: Agreement, votes: dict[str, list[str]]) -> list[str]:
    """Those who voted against the majority; with none, all who voted against each other. The fewest come first."""
    voters = [seat for seat in counted if seat.vote]
    if agreement != "split":
        voters = [seat for seat in voters if seat.vote != next(iter(votes), None)]
    elif len(votes) == 1 and all(seat.vote != OTHER for seat in voters):
        return []  # too few voted to make a majority, but silence is not dissent

    def rank(seat: SeatResult) -> tuple[int, int]:
        camp = votes.get(seat.vote or "", [seat.seat])
        return camp.index(seat.seat), len(camp)  # one voice of every camp before a second of any

    return [seat.seat for seat in sorted(voters, key=rank)]
