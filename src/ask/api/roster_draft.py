"""Writes a first roster from what this machine has, for the user to review."""

import asyncio
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ask.handlers.agents import installed_programs
from ask.handlers.http import HttpHandler
from ask.handlers.keys import Keyring
from ask.handlers.providers import PROVIDERS
from ask.records.call import Failure
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.request import roster as rosters
from ask.request.seats import Seating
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
    path = Path(given or os.environ.get("ASK_ROSTER") or rosters.default_path()).expanduser()
    if path.exists():
        raise BadInput(f"{path} already exists, and is left as it is. Edit it, or write another with --roster FILE.")
    found = list({each.name: each for each in (*_programs(), *_keys(), *asyncio.run(_servers()))}.values())
    # JSON's quoting is also YAML's, so a server's odd model name stays a value.
    lines = [
        (each.name, ", ".join(f"{k}: {json.dumps(v)}" for k, v in each.settings.items()), each.why) for each in found
    ]
    text = render("request", "roster.yaml", seats=lines, panel=[each.name for each in found][:_PANEL_SEATS])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Choose another place with --roster FILE.") from error
    return path, found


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
