"""Fills a packet's template with what every packet has: the brief, its files, the evidence and the checks."""

from collections.abc import Mapping
from typing import Any

from ask import key_gate
from ask.panel import research
from ask.panel.markdown import one_line
from ask.panel.packet import by_letter, check_words, letters
from ask.records.dag import Node
from ask.records.request import FIELDS, Brief, Request
from ask.rundir import RunDir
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


def packet_text(run: RunDir, node: Node, package: str, template: str, *, shared_as: str = "", **values: Any) -> str:
    """Calls that must get the same packet, and are in no round, give it one name in `shared_as`."""
    # Each packet has its own check words, so that one copied from a quoted answer proves nothing.
    seed = run.request.seed + ("" if node.id == "packet" else shared_as or node.id)
    found = research.gathered(run, upto=node.round)
    text = _filled(run.request, node.round, seed, package, template, research=found, **values)
    return key_gate.outgoing(text, run.request)


def packet_bytes(request: Request, number: int, package: str, template: str, **values: Any) -> int:
    """The size of a packet before anything that models will write is in it."""
    return len(_filled(request, number, request.seed, package, template, research=[], **values).encode())


def _filled(
    request: Request, number: int, seed: str, package: str, template: str, *, every_field: bool = False, **values: Any
) -> str:
    """With `every_field`, the packet also has the fields that the brief does not state, and the seats' names."""
    dealt = zip(letters(len(request.seats), request.seed), request.seats, strict=True)
    roles = [(letter, _cell(seat.lens, LENSES), _cell(seat.mood, MOODS)) for letter, seat in dealt]
    first, last = check_words(seed)
    return render(
        f"workflows/{package}",
        template,
        first_word=first,
        last_word=last,
        number=number,
        fields=_fields(request.brief).values() if every_field else anonymous_fields(request.brief),
        other=request.brief.other,
        evidence=request.evidence,
        checks=request.checks_before(number),
        focus=request.rounds[number - 1].focus,
        roles=sorted(roles, key=lambda row: by_letter(row[0])) if any(s.lens or s.mood for s in request.seats) else [],
        has_options=bool(request.brief.options),
        **{"attachments": request.attachments} | values,
    )


def anonymous_fields(brief: Brief) -> list[tuple[str, str]]:
    """Those that are stated, less the seats' names: whoever weighs answers must not know whose they are."""
    return [(title, text) for name, (title, text) in _fields(brief).items() if text and name != "handlers"]


def _fields(brief: Brief) -> dict[str, tuple[str, str]]:
    options = "\n".join(f"- {name}: {text}" for name, text in brief.choices.items())
    return {name: (title, options if name == "options" else getattr(brief, name)) for name, title in FIELDS.items()}


def _cell(value: str | None, named: Mapping[str, str]) -> str:
    if value and value.lower() in named:
        return f"{value}. {named[value.lower()]}"
    return one_line(value or "none").replace("|", r"\|")
