"""A competition: isolated candidates, judged under letters. Only a candidate that answered can win."""

from ask import rundir
from ask.engine.tasks import Ruling, Tasks
from ask.panel.sitting import Sitting
from ask.panel.synthesis import assemble, counted_of, missing_research, obstacle
from ask.panel_compliance import COMPETITION_MIN_ANSWERING
from ask.records.dag import Dag, Node
from ask.records.scorecard import Candidate, Scorecard
from ask.records.synthesis import Synthesis
from ask.rundir import RunDir
from ask.workflows.compete.judging import JUDGE, JudgeQuestion, judgement, reviews, scores
from ask.workflows.shared import steps
from ask.workflows.shared.chairs import Chairs
from ask.workflows.shared.packets import packet_bytes, packet_text


def compile_dag(chairs: Chairs) -> Dag:
    request = chairs.request
    size = packet_bytes(request, 1, "compete", "packet.md", criteria=request.criteria)
    packet = chairs.add("packet", "compete-packet", chairs.research([]), label=steps.PACKET_LABEL)
    audit = chairs.sit(packet, "say", size, COMPETITION_MIN_ANSWERING)
    reviewers = [
        chairs.reader(f"reviewer-{number}", "review", seat, [audit], size)
        for number, (seat, _) in enumerate(request.reviewers, 1)
    ]
    judge = chairs.reader(JUDGE, JUDGE, next(iter(request.rounds[0].readers or []), None), reviewers or [audit], size)
    return chairs.join("compete-join", [judge], COMPETITION_MIN_ANSWERING)


def synthesize(run: RunDir, unfinished: str | None = None) -> Synthesis:
    sitting, node = Sitting(run, run.dag.rounds[0]), run.dag.by_id[JUDGE]
    seats, receipt = [member.result() for member in sitting.members], run.call_receipt(JUDGE)
    blocked = unfinished or obstacle(run)
    found = None if blocked else judgement(run, node)
    winner = next((seat for seat in seats if found and seat.counted and seat.letter == found.winner), None)
    missing = (f"{name} is missing" for name in sitting.round.readers if not judgement(run, run.dag.by_id[name]))
    gap = next(missing, None) or missing_research(run)

    status = "NEEDS_ATTENTION"
    if blocked or not sitting.has_quorum:
        headline = blocked or f"{counted_of(seats)}, and {run.dag.quorum} must"
    elif not found:
        headline = f"no winner, since no judge gave a usable judgement ({receipt.detail if receipt else 'none ran'})"
    elif not winner:
        headline = "the judge names no winner"
    else:
        status = "DEGRADED" if gap or len(sitting.counted) < len(seats) else "PASS"
        headline = f"{counted_of(seats)}, and {gap or 'the audit holds'}"

    judged, reviewed = scores(run, node) if found else [], reviews(run)
    judge = receipt.handler if receipt and found else None
    card = Scorecard(
        status=status,
        criteria=run.request.criteria,
        candidates=[
            Candidate(
                handler=seat.seat,
                node_id=seat.node_id,
                letter=seat.letter,
                outcome=seat.outcome,
                answered=seat.counted,
                scores=[score for letter, score in judged if letter == seat.letter],
                reviews=[score for letter, score in reviewed if letter == seat.letter],
            )
            for seat in seats
        ],
        judge=judge,
        judge_competed=any(member.speaker.name == judge for member in sitting.counted),
        winner_handler=winner.seat if winner else None,
        winner_node_id=winner.node_id if winner else None,
        reason=found.reason if found else None,
    )
    return assemble(run, status=status, verdict=card.winner_handler, headline=headline, seats=seats, scorecard=card)


def _packet(run: RunDir, node: Node) -> Ruling:
    return steps.packet(packet_text(run, node, "compete", "packet.md", criteria=run.request.criteria))


def _join(run: RunDir, node: Node) -> Ruling:
    synthesis = synthesize(run)
    assert synthesis.scorecard
    return steps.join(run, synthesis, {rundir.SCORECARD: synthesis.scorecard.to_json()})


TASKS = Tasks(
    steps={"compete-packet": _packet, "compete-join": _join}, questions={JUDGE: JudgeQuestion, "review": JudgeQuestion}
)
