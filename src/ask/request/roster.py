"""The roster: named seats and panels. It can name programs and keys, so it is never found in the working directory."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, NonNegativeFloat, NonNegativeInt, ValidationError

from ask import key_gate, system
from ask.handlers.providers import PROVIDERS
from ask.records.base import Strict
from ask.records.errors import BadInput, did_you_mean
from ask.records.limits import MAX_YAML_BYTES
from ask.records.request import Settings
from ask.records.seat import Headers, Line, Price, Seat, variables_in
from ask.records.site import Site
from ask.request import structured
from ask.request import text as texts

S = TypeVar("S", bound=Strict)
_Specs = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Panel(Strict):
    seats: _Specs
    synthesizer: _Specs = []
    notice: str | None = None


class ProviderSettings(Strict):
    """What every seat of one provider gets, unless the seat has its own."""

    base_url: Line | None = None
    headers: Headers = {}


class _File(Strict):
    providers: dict[str, Any] = {}
    seats: dict[str, Any] = {}
    panels: dict[str, Any] = {}
    token_caps: dict[str, NonNegativeInt] = {}
    max_spend: NonNegativeFloat | None = None
    max_spend_per_day: NonNegativeFloat | None = None


@dataclass
class Roster:
    path: Path | None = None
    seats: dict[str, Seat | str] = field(default_factory=dict)  # a seat, or the spec that a name stands for
    panels: dict[str, Panel] = field(default_factory=dict)
    providers: dict[str, ProviderSettings] = field(default_factory=dict)
    token_caps: dict[str, int] = field(default_factory=dict)
    max_spend: float | None = None  # US dollars for a run; a flag overrides it, and no tool argument raises it
    max_spend_per_day: float | None = None  # US dollars for all that agents execute through MCP in 24 hours

    @property
    def key_variables(self) -> list[str]:
        of_seats = (name for seat in self.seats.values() if isinstance(seat, Seat) for name in seat.key_variables)
        return sorted({*of_seats, *(name for each in self.providers.values() for name in variables_in(each.headers))})

    def routed(self, seat: Seat) -> Seat:
        """The seat, with what `providers` says of its provider."""
        if (shared := self.providers.get(seat.provider)) is None or seat.base_url:
            return seat  # a gateway's headers are not for a seat that goes elsewhere
        return seat.model_copy(update={"base_url": shared.base_url, "headers": shared.headers | seat.headers})

    def capped(self, settings: Settings) -> Settings:
        """These settings, with the roster's caps where they have none."""
        return Settings(token_caps=self.token_caps, max_spend=self.max_spend).overlaid(settings)


def default_path() -> Path:
    return system.user_folder("config") / "roster.yaml"


def path_for(given: str | Path | None) -> Path:
    """Where the user's roster is, or would be."""
    return Path(given or os.environ.get("ASK_ROSTER") or default_path()).expanduser()


def load(given: str | Path | None) -> Roster:
    """The user's roster; an empty one if they have none."""
    path = path_for(given)
    return _read(path) if given or os.environ.get("ASK_ROSTER") or path.exists() else Roster()


@cache
def builtin() -> Roster:
    return _read(Path(__file__).with_name("builtin.yaml"))


def _read(path: Path) -> Roster:
    data = structured.load(texts.decode(texts.read_bytes(path, MAX_YAML_BYTES, "YAML"), str(path)), str(path)) or {}

    def checked(model: type[S], value: Any, *where: str, **fixed: Any) -> S:
        try:
            given = {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else None
            return model.model_validate(value if given is None else given | fixed)
        except ValidationError as error:
            raise _explained(error, model, path, data, where) from error

    file = checked(_File, data)
    roster = Roster(
        path, token_caps=file.token_caps, max_spend=file.max_spend, max_spend_per_day=file.max_spend_per_day
    )
    for name, entry in file.seats.items():
        if isinstance(entry, dict):
            body = {"extra_body": structured.typed(entry["extra_body"])} if entry.get("extra_body") else {}
            if "name" in entry:
                line = structured.line_of(data, ("seats", name, "name"))
                raise BadInput(f"{path}, line {line}: seat {name} has an unknown key 'name'. Its own key names it.")
            entry = entry | {key: str(entry[key]).lower() for key in ("provider", "effort", "wire") if entry.get(key)}
            roster.seats[name] = checked(Seat, entry | body, "seats", name, name=name)
        else:
            roster.seats[name] = str(entry) if isinstance(entry, str) else checked(Seat, entry, "seats", name)
    for name, entry in file.providers.items():
        if name.lower() not in PROVIDERS:
            hint = did_you_mean(name.lower(), PROVIDERS) or f" The providers are {', '.join(PROVIDERS)}."
            line = structured.line_of(data, ("providers", name))
            raise BadInput(f"{path}, line {line}: there is no provider {name!r}.{hint}")
        roster.providers[name.lower()] = checked(ProviderSettings, entry, "providers", name)
    key_gate.watch(roster.key_variables)
    for name, entry in file.panels.items():
        roster.panels[name] = checked(Panel, entry if isinstance(entry, dict) else {"seats": entry}, "panels", name)
    return roster


def _explained(error: ValidationError, model: type[Strict], path: Path, data: Any, where: tuple[str, ...]) -> BadInput:
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    keys = (*where, *first["loc"])
    place = f"{path}, line {line}" if (line := structured.line_of(data, keys)) else str(path)
    if first["type"] == "extra_forbidden":
        inner: dict[object, type[Strict]] = {"price": Price, "site": Site}
        owner = inner.get(first["loc"][0], model) if len(first["loc"]) > 1 else model
        known = [key for key in owner.model_fields if (owner, key) != (Seat, "name")]
        hint = did_you_mean(str(keys[-1]).lower(), known) or f" The keys are {', '.join(known)}."
        if str(keys[-1]).lower() in ("key", "api_key", "apikey", "token"):
            hint = " A key does not belong in the roster: name its variable with key_env, or use key_command."
        return BadInput(f"{place}: unknown key {keys[-1]!r} in {'.'.join(map(str, keys[:-1])) or 'the roster'}.{hint}")
    problem = first["msg"].removeprefix("Input ").removeprefix("Value error, ")
    if first["type"] in ("model_type", "dict_type"):
        problem = "should be a mapping of keys to values"
    elif first["type"] == "list_type":
        problem = "should be a list, such as [one, two]"
    elif first["type"] == "string_pattern_mismatch":
        problem = "should name a variable, not hold a key" if keys[-1] == "key_env" else "should be one line of text"
    return BadInput(f"{place}: {'.'.join(map(str, keys)) or 'the roster'}: {problem}. Fix that value.")
