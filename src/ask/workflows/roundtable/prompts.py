"""Fills the roundtable's templates."""

import re
from collections.abc import Mapping
from typing import Any

from ask.panel import addenda
from ask.panel.answer import Answer
from ask.panel.markdown import one_line
from ask.panel.packet import by_letter, without_check_words
from ask.panel.round_state import thread
from ask.panel.rounds import held
from ask.records.dag import Node
from ask.records.request import Request
from ask.rundir import RunDir
from ask.workflows.shared.packets import anonymous_fields, packet_text
from ask.workflows.templates import render

_LOOKS_LIKE_AN_ID = re.compile(r"\[([A-Za-z]{1,2}\d+)\]")


def round_text(run: RunDir, node: Node) -> str:
    """The packet of a round, or of one turn in the discussion before it. It names seats only by their letters."""
    if node.round == 1:
        return packet_text(run, node, "roundtable", "first.md", every_field=True)
    template = "turn.md" if node.letter else "later.md"
    return packet_text(run, node, "roundtable", template, every_field=True, **earlier_rounds(run, node))


def earlier_rounds(run: RunDir, node: Node) -> dict[str, Any]:
    """The values with which a later packet tells what has been said."""
    last = held(run, before=node.round)[-1]
    standing = sorted(last.standing.values(), key=lambda member: by_letter(member.letter))
    checked = addenda.results(run.request.checks_before(node.round))
    hearings = [hearing for hearing in run.hearings() if hearing.round <= node.round]
    earlier = {each.id for each in run.dag.before(node.id) if each.round == node.round}
    return dict(  # noqa: C408 (they are keyword arguments)
        answers=[
            (member.letter, member.node.round, without_check_words(member.text), member.restated and member.vote)
            for member in standing
        ],
        reading=next((reading for _, reading in last.claim_tally.readings), None),
        claims=[claim for claim in last.claim_tally.claims if claim.text not in checked],
        lettered=lambda names: [member.letter for member in standing if member.seat.name in names],
        asked=[
            asked
            for hearing in hearings
            for asked in hearing.questions
            if asked.answer is not None or hearing.round == node.round
        ],
        notes=[note for hearing in hearings for note in hearing.notes],
        authors={"person": "the person", "agent": "an agent, not the person"},
        spoken=[member for member in thread(run) if member.node.id in earlier],
    )


def reader_text(
    request: Request,
    answers: Mapping[str, Answer],
    number: int,
    fault: str,
    reply: str,
    package: str = "roundtable",
    **more: Any,
) -> str:
    # A statement is one line that opens with its id, and nothing inside it can pass for another's.
    seats = [
        (
            letter,
            answer.vote,
            [(s.section, s.id, _LOOKS_LIKE_AN_ID.sub(r"(\1)", one_line(s.text))) for s in answer.statements],
        )
        for letter, answer in answers.items()
    ]
    return render(
        f"workflows/{package}",
        "reader.md",
        fields=anonymous_fields(request.brief),
        other=request.brief.other,
        attachments=request.attachments,
        checks=[check for check in request.checks_before(number) if check.claim_text],
        blind=number == 1,
        seats=seats,
        fault=fault,
        reply=reply,
        **more,
    )
