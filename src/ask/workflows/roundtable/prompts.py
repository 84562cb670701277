"""Fills the roundtable's templates."""

import re
from collections.abc import Mapping

from ask.panel.answer import Answer
from ask.panel.markdown import one_line
from ask.panel.packet import by_letter, check_words, letters
from ask.records.request import FIELDS, Brief, Request
from ask.workflows.templates import render

LENSES = {
    "risk": "You care most about what can go wrong.",
    "cost": "You care most about money and time.",
    "simplicity": "You care most about keeping things simple.",
    "operations": "You care most about who has to run it.",
    "speed": "You care most about getting it done soon.",
    "security": "You care most about how it can be attacked or misused.",
    "user": "You care most about the people who use it.",
}
MOODS = {
    "grill": "Question every assumption, and ask for the evidence.",
    "steelman": "Make the strongest case for the option that you reject, then choose.",
    "builder": "Look for the smallest thing that can be built and tested now.",
    "contrarian": "Argue for what the others will most likely miss.",
}

_LOOKS_LIKE_AN_ID = re.compile(r"\[([A-Za-z]{1,2}\d+)\]")


def packet_text(request: Request) -> str:
    dealt = zip(letters(len(request.seats), request.seed), request.seats, strict=True)
    roles = [(letter, _cell(seat.lens, LENSES), _cell(seat.mood, MOODS)) for letter, seat in dealt]
    first, last = check_words(request.seed)
    return render(
        "workflows/roundtable",
        "packet.md",
        first_word=first,
        last_word=last,
        fields=_fields(request.brief).values(),
        other=request.brief.other,
        attachments=request.attachments,
        roles=sorted(roles, key=lambda row: by_letter(row[0])) if any(s.lens or s.mood for s in request.seats) else [],
        has_options=bool(request.brief.options),
    )


def reader_text(request: Request, answers: Mapping[str, Answer], *, fault: str = "", reply: str = "") -> str:
    """With `fault` and `reply`, the prompt that asks for a refused reading again."""
    # A statement is one line that opens with its id, and nothing inside it can pass for another's.
    seats = [
        (
            letter,
            answer.vote,
            [(s.section, s.id, _LOOKS_LIKE_AN_ID.sub(r"(\1)", one_line(s.text))) for s in answer.statements],
        )
        for letter, answer in answers.items()
    ]
    fields = _fields(request.brief)
    del fields["handlers"]  # a reader must not know whose words it weighs
    return render(
        "workflows/roundtable",
        "reader.md",
        fields=[(title, text) for title, text in fields.values() if text],
        other=request.brief.other,
        attachments=request.attachments,
        seats=seats,
        fault=fault,
        reply=reply,
    )


def _fields(brief: Brief) -> dict[str, tuple[str, str]]:
    options = "\n".join(f"- {name}: {text}" for name, text in brief.choices.items())
    return {name: (title, options if name == "options" else getattr(brief, name)) for name, title in FIELDS.items()}


def _cell(value: str | None, named: Mapping[str, str]) -> str:
    if value and value.lower() in named:
        return f"{value}. {named[value.lower()]}"
    return one_line(value or "none").replace("|", r"\|")
