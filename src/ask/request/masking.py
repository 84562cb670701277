"""Passes a request through the key gate before any of it is stored or sent."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import BaseModel

from ask import key_gate
from ask.handlers.keys import keys_in_environment
from ask.key_gate import masked_within
from ask.records.base import sha256
from ask.records.errors import BadInput
from ask.records.request import Attachment, Request, SharedRequest

# What is read, by a model or a person. A key in it is masked, and the rest still makes sense.
_PROSE = {
    "brief": "The brief",
    "rounds": "The focus",
    "research_query": "--research-query",
    "target": "--target",
    "repo": "--repo",
    "notice": "The panel's notice",
    "skipped": "A file's name",
    "warnings": "A file's name",
}
_SEAT_PROSE = ("lens", "mood", "notes")


class HoldsKey(BadInput):
    """The request has a seat's own key in it."""


def masked(request: Request) -> Request:
    """The request with every key masked, except in a key file that the user named.

    Raises BadInput for a seat's own key, and for any key in the workflow's own inputs, which must stay exact.
    """
    key_gate.watch(request.key_variables)
    refuse_keys(request, keys_in_environment(request.everyone.values()))
    for where, text in _own_inputs(request):
        if key_gate.finds_key(text):
            raise BadInput(f"{where} holds a key, which the run would store and show. Read it from a variable instead.")
    update: dict[str, Any] = {name: masked_within(getattr(request, name)) for name in _PROSE}
    if request.target == request.brief.title:  # which is cut short, perhaps inside a key
        update["target"] = update["brief"].title
    for name in ("attachments", "evidence"):
        update[name] = [file if file.key_file else _masked_file(file) for file in getattr(request, name)]
    for name in ("seats", "others"):
        update[name] = masked_within(getattr(request, name), _SEAT_PROSE)
    clean = request.model_copy(update=update)
    changed = [where for (_, was), (where, now) in zip(_texts(request), _texts(clean), strict=True) if was != now]
    warnings = [f"{where} holds what looks like a key. It is sent as {key_gate.MASK}." for where in changed]
    return clean.model_copy(update={"warnings": list(dict.fromkeys([*clean.warnings, *warnings]))})


def _masked_file(file: Attachment) -> Attachment:
    """One that has the hash of its original keeps, beside it, the hash of what is really sent."""
    clean = masked_within(file)
    if file.original_sha256 and clean.text != file.text:
        return clean.model_copy(update={"sha256": sha256(clean.text), "bytes": len(clean.text.encode())})
    return clean


def refuse_keys(request: Request, keys: Iterable[tuple[str, str]]) -> None:
    """`keys` has each key after its seat's name."""
    owners = {key: seat for seat, key in reversed(list(keys)) if len(key) >= key_gate.SURELY_A_KEY}
    for where, text in (*_texts(request), *_own_inputs(request)) if owners else ():
        if seat := next((seat for key, seat in owners.items() if key in text), None):
            where = key_gate.masked(where)
            raise HoldsKey(f"{where} holds the API key of seat {seat}, which every seat would see. Remove it.")


def _texts(request: Request) -> Iterator[tuple[str, str]]:
    """Each piece of the user's text, after the words for where it is."""
    parts = [(where, getattr(request, name)) for name, where in _PROSE.items() if name != "target"]
    parts += [(file.path, [file.path, file.text]) for file in (*request.attachments, *request.evidence)]
    parts += [("--target", "" if request.target == request.brief.title else request.target)]
    for seat in request.everyone.values():
        parts.append((f"The roster's entry for {seat.name}", [seat.lens, seat.mood, seat.notes, seat.extra_body]))
    return ((where, text) for where, value in parts for text in _strings(value))


def _own_inputs(request: Request) -> Iterator[tuple[str, str]]:
    """What the workflow added, such as a command. It has masked whatever would still work with a key masked."""
    for name in Request.model_fields.keys() - SharedRequest.model_fields.keys():
        yield from ((f"The {name}", text) for text in _strings(getattr(request, name)))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from _strings(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        yield from (text for item in value for text in _strings(item))
