"""Writes a first roster from what this machine has, for the user to review, or saves a chosen panel in one."""

import asyncio
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ask import files
from ask.handlers.agents import installed_programs
from ask.handlers.http import HttpHandler
from ask.handlers.keys import Keyring
from ask.handlers.providers import PROVIDERS
from ask.panel_compliance import ROUNDTABLE_MIN_ANSWERING
from ask.records.call import Failure
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.request import roster as rosters
from ask.request import structured
from ask.request import text as texts
from ask.request.compiler import panels_at_hand
from ask.request.seats import SUBSCRIPTIONS, Seating
from ask.workflows.templates import render

_PANEL_SEATS = 5
_MODELS_A_SERVER = 5
_PROBE_S = 3


@dataclass(frozen=True)
class Found:
    name: str
    settings: dict[str, str]
    why: str


def write(given: str | None) -> tuple[Path, list[Found]]:
    path = rosters.path_for(given)
    if path.exists():
        raise BadInput(f"{path} already exists, and is left as it is. Edit it, or write another with --roster FILE.")
    found = list({each.name: each for each in (*_programs(), *_keys(), *asyncio.run(_servers()))}.values())
    # JSON's quoting is also YAML's, so a server's odd model name stays a value.
    lines = [
        (each.name, ", ".join(f"{k}: {json.dumps(v)}" for k, v in each.settings.items()), each.why) for each in found
    ]
    panel = [each.name for each in found][:_PANEL_SEATS]
    seating = Seating(rosters.Roster())
    whole = next(iter(panels_at_hand(seating)), None) if len(panel) < ROUNDTABLE_MIN_ANSWERING else None
    ready_made = _default_panel(seating, whole) if whole and whole != SUBSCRIPTIONS else None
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


def _keys() -> list[Found]:
    found = []
    for name, provider in PROVIDERS.items():
        if provider.hosted and os.environ.get(provider.key_envs[0], "").strip():
            why = f"{provider.key_envs[0]} is set; PAID by the token"
            if provider.suggested:
                found.append(Found(f"{name}-api", {"provider": name, "model": provider.suggested}, why))
            else:
                seats = Seating(rosters.Roster()).panel(name)[0]
                found += [Found(seat.name, {"provider": name, "model": seat.model or ""}, why) for seat in seats]
    return found


async def _servers() -> list[Found]:
    async def served_by(name: str) -> list[Found]:
        seat = Seat(name=name, provider=name)
        try:
            models = await asyncio.wait_for(HttpHandler(Settings()).models(seat, Keyring().read(seat)), _PROBE_S)
        except (Failure, TimeoutError):
            return []
        usable = [model for model in models if "embed" not in model and model.isprintable() and 0 < len(model) < 200]
        return [
            Found(
                "-".join(re.findall(r"[a-z0-9]+", f"{name} {model.rpartition('/')[2]}".lower()))[:60],
                {"provider": name, "model": model},
                f"served at {PROVIDERS[name].base_url}",
            )
            for model in usable[:_MODELS_A_SERVER]
        ]

    own = [name for name, provider in PROVIDERS.items() if provider.billing == "local"]
    return [each for found in await asyncio.gather(*map(served_by, own)) for each in found]
