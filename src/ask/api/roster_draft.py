"""Writes a first roster from what this machine has, for the user to review, or saves a chosen panel in one."""

import asyncio
import json
import re
from dataclasses import dataclass
from pathlib import Path

from ask import files
from ask.api import offered_models
from ask.handlers import seat_defaults
from ask.handlers.agents import installed_programs
from ask.handlers.keys import Keyring
from ask.handlers.providers import PROVIDERS, provider_of
from ask.panel_compliance import ROUNDTABLE_MIN_ANSWERING
from ask.records.errors import BadInput
from ask.records.seat import Seat
from ask.request import roster as rosters
from ask.request import structured
from ask.request import text as texts
from ask.request.compiler import panels_at_hand
from ask.request.seats import SUBSCRIPTIONS, Seating
from ask.workflows.templates import render

_PANEL_SEATS = 5
_MODELS_A_SERVER = 5
_PROBE_S, _HOSTED_S = 3, 10


@dataclass(frozen=True)
class Found:
    name: str
    settings: dict[str, object]
    why: str
    is_usable: bool = True  # or it is left off the default panel
    is_shut_out: bool = False  # its provider refused the key, so no other seat on that key is of use either


def write(given: str | None) -> tuple[Path, list[Found]]:
    path = rosters.path_for(given)
    if path.exists():
        raise BadInput(f"{path} already exists, and is left as it is. Edit it, or write another with --roster FILE.")
    found = list({each.name: each for each in (*_programs(), *asyncio.run(_apis()))}.values())
    # JSON's quoting is also YAML's, so a server's odd model name stays a value.
    lines = [
        (each.name, ", ".join(f"{k}: {json.dumps(v)}" for k, v in each.settings.items()), each.why) for each in found
    ]
    panel = [each.name for each in found if each.is_usable][:_PANEL_SEATS]
    seating = Seating(rosters.Roster())
    ruled_out = {SUBSCRIPTIONS, *(each.settings["provider"] for each in found if each.is_shut_out)}
    whole = next((name for name in panels_at_hand(seating) if name not in ruled_out), None)
    ready_made = _default_panel(seating, whole) if whole and len(panel) < ROUNDTABLE_MIN_ANSWERING else None
    text = render("request", "roster.yaml", seats=lines, panel=panel, ready_made=ready_made and json.dumps(ready_made))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Choose another place with --roster FILE.") from error
    return path, found


def remember(given: str | Path | None, name: str) -> Path:
    """Make a built-in panel the default of a roster that has no seats or panels. What else it holds is kept."""
    path, seating = rosters.path_for(given), Seating(rosters.Roster())
    own = [seat for seat in seating.panel(name)[0] if seat.name not in seating.builtin.seats]
    entries = (f"  {seat.name}: {seat.model_dump_json(exclude={'name'}, exclude_defaults=True)}" for seat in own)
    lines = ["seats:", *entries] if own else []
    lines += ["panels:", "  # The panel that sits when you name no seats."]
    lines += [f"  default: {json.dumps(_default_panel(seating, name))}", ""]
    try:
        before = texts.decode(path.read_bytes(), str(path)).rstrip() if path.exists() else ""
        text = "\n".join([before, *lines] if before else lines)
        structured.load(text, str(path))
        path.parent.mkdir(parents=True, exist_ok=True)
        with files.replacing(path.resolve(), files.PRIVATE) as file:
            file.write(text.encode())
    except (BadInput, OSError) as error:
        raise BadInput(
            f"Cannot add to {path}, so it is left as it is. Add this yourself:\n" + "\n".join(lines)
        ) from error
    return path


def _default_panel(seating: Seating, name: str) -> dict[str, object]:
    seats, panel = seating.panel(name)
    return panel.model_dump(exclude_defaults=True) | {"seats": [seat.name for seat in seats]}


def _programs() -> list[Found]:
    why = "found on PATH; it uses your subscription"
    return [Found(name, {"provider": "cli", "program": name}, why) for name in installed_programs()]


async def _apis() -> list[Found]:
    hosted, own = await asyncio.gather(_hosted(), _servers())
    return [*hosted, *own]


async def _hosted() -> list[Found]:
    """For each key that is set, the suggested models that its provider still lists."""
    seats, variables = list[Seat](), dict[str, str]()
    for name, row in PROVIDERS.items():
        if row.hosted and (variable := seat_defaults.variable_with_key(row)):
            variables[name] = variable
            if not row.suggested:
                seats += [seat for seat in _builtin_seats() if seat.provider == name]
            else:
                model, *later = row.suggested
                seats.append(Seat(name=f"{name}-api", provider=name, model=model, successors=later))
    offers = await offered_models.offers(seats, Keyring(), _HOSTED_S)
    return [_suggestion(seat, offer, variables[seat.provider]) for seat, offer in zip(seats, offers, strict=True)]


def _suggestion(seat: Seat, offer: offered_models.Offer, variable: str) -> Found:
    offered = offer.offered(seat)
    first, *later = offered or [seat]
    settings = first.model_dump(include={"provider", "model"}, exclude_none=True)
    settings |= {"successors": [each.model for each in later]} if later else {}
    remark = "".join(filter(str.isprintable, offer.remark(first) or ""))  # it goes in a comment
    if (row := provider_of(seat)).own_urls:
        offered = offered if seat_defaults.own_url(row) else []
        remark = (
            "Check the model's name with `doctor --live`."
            if offered
            else f"Set {seat_defaults.address_variables(row)[0]} too."
        )
    why = f"{variable} is set; PAID by the token. {remark}".strip()
    return Found(seat.name, settings, why, bool(offered) and not offer.is_shut_out, offer.is_shut_out)


def _builtin_seats() -> list[Seat]:
    return [seat for seat in rosters.builtin().seats.values() if isinstance(seat, Seat)]


async def _servers() -> list[Found]:
    seats = [Seat(name=name, provider=name) for name, row in PROVIDERS.items() if row.billing == "local"]
    found = []
    for seat, offer in zip(seats, await offered_models.offers(seats, Keyring(), _PROBE_S), strict=True):
        served = [seat.model_copy(update={"model": model}) for model in (offer.models.models if offer.models else ())]
        models = [each.model or "" for each in served if provider_of(each).billing == "local"]
        found += [
            Found(
                "-".join(re.findall(r"[a-z0-9]+", f"{seat.name} {model.rpartition('/')[2]}".lower()))[:60],
                {"provider": seat.provider, "model": model},
                f"served at {provider_of(seat).base_url}",
            )
            for model in [model for model in models if "embed" not in model][:_MODELS_A_SERVER]
        ]
    return found
