"""Turns the ways of naming a seat into Seats."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ask.handlers import seat_defaults
from ask.handlers.registry import provider_names
from ask.records.errors import BadInput, did_you_mean
from ask.records.limits import MAX_SEATS
from ask.records.seat import Seat
from ask.request import roster as rosters
from ask.request import text as texts
from ask.request.roster import Panel, Roster

SUBSCRIPTIONS = "subscriptions"

_ALIASES = {
    "chatgpt": "webgpt",
    "gpt": "webgpt",
    **{name: f"web{name}" for name in ("kimi", "gemini", "grok", "deepseek")},
}
_MODEL_ALIASES = {"claude": "claude-fable-5", "claude-fable": "claude-fable-5"}
_VENDORS = {
    "openai": r"(gpt|chatgpt|codex)-|o\d(-|$)",
    "anthropic": r"claude-",
    "gemini": r"(gemini|gemma)-",
    "xai": r"grok-",
    "deepseek": r"deepseek-",
    "mistral": r"(mistral|ministral|magistral|codestral|devstral)-",
    "moonshot": r"(kimi|moonshot)-",
}
_EFFORT = re.compile(r"(.+?)(?<!mistral)(?:-(low|medium|high|xhigh))?")  # mistral-medium is a model
_RESEARCH_CLIS = ("claude", "codex", "gemini")  # after web: or repo:, `gemini` is the program and not the site
_SUBSCRIPTION_LENSES = ("risk", "simplicity", "operations", "cost", "user")


class Seating:
    """Resolves specs against a roster and a gateway."""

    def __init__(self, roster: Roster, gateway: str | None = None) -> None:
        self.roster = roster
        self.gateway = gateway

    @classmethod
    def load(cls, roster: str | Path | None = None, gateway: str | None = None) -> "Seating":
        return cls(rosters.load(roster), gateway or os.environ.get("SCILLM_BASE_URL") or None)

    @property
    def builtin(self) -> Roster:
        return rosters.builtin()

    @property
    def origin(self) -> str | None:
        return texts.name_of(self.roster.path.resolve()) if self.roster.path else None

    def has_edited(self, seat: Seat, origin: str | None) -> bool:
        """Whether its entry has changed since. A namesake in another roster may send the packet anywhere."""
        with suppress(BadInput):
            if origin == self.origin and seat.name in self.roster.seats:
                entry = self.with_fallbacks([self.seat(seat.name)])[seat.name]
                return entry.model_copy(update={"lens": seat.lens, "mood": seat.mood}) != seat
        return False

    def seat(self, spec: str) -> Seat:
        spec = " ".join(spec.split()).removeprefix("$")
        try:
            seat = self.roster.routed(self._named(self.roster, spec) or self._unnamed(spec))
        except ValidationError as error:
            raise BadInput(f"{spec[:80]!r} cannot name a seat: {error.errors()[0]['msg']}.") from error
        return seat_defaults.completed(seat, is_capped=bool({seat.name, seat.provider} & self.roster.token_caps.keys()))

    def researcher(self, spec: str) -> Seat:
        """`brave`, `web:SEAT`, `repo:SEAT`, `command:COMMAND`, or any seat. A bare agent CLI searches the web."""
        kind, _, rest = spec.strip().partition(":")
        if spec.strip().lower() == "brave" and not self._named(self.roster, "brave"):
            return Seat(name="brave", provider="brave", key_env="BRAVE_API_KEY")
        if kind == "command":
            try:
                return Seat(name="research-command", provider="cli", command=shlex.split(rest))
            except ValueError as error:
                raise BadInput(f"--researcher {spec}: that is no command. Check its quotes.") from error
        access = kind if kind in ("web", "repo") else None
        named = " ".join((rest if access else spec).split())
        seat = self.seat(
            f"cli:{named}" if access and named in _RESEARCH_CLIS and named not in self.roster.seats else named
        )
        if access and not seat.program:
            raise BadInput(f"--researcher {spec}: only an agent CLI can be held to that. Try {access}:claude.")
        access = access or seat.access or ("web" if seat.program else None)
        if access == seat.access:
            return seat
        return seat.model_copy(update={"name": f"{access}:{named}", "access": access})

    def seats(self, specs: Sequence[str], beside: Sequence[Seat] = ()) -> list[Seat]:
        if (count := len(specs) + len(beside)) > MAX_SEATS:
            raise BadInput(f"{count:,} seats are past the limit of {MAX_SEATS}. Name fewer.")
        return distinct([*beside, *map(self.seat, specs)])

    def panel(self, name: str) -> tuple[list[Seat], Panel]:
        panel = _lookup(self.roster.panels, name) or _lookup(self.builtin.panels, name)
        if panel is None and name.lower() == SUBSCRIPTIONS:
            return self._subscriptions(), Panel(seats=[])
        if panel is None:
            known = [*self.roster.panels, *self.builtin.panels, SUBSCRIPTIONS]
            raise BadInput(f"There is no panel {name!r}.{did_you_mean(name, known)} The panels are {', '.join(known)}.")
        if not panel.seats:
            raise BadInput(f"The panel {name} has no seats. List some under it in the roster.")
        return self.seats(panel.seats), panel

    def with_fallbacks(self, seats: Sequence[Seat]) -> dict[str, Seat]:
        """These seats and all that they fall back to, by name, each `fallback` turned from a spec into a name."""
        found: dict[str, Seat] = {}
        pending = list(seats)
        for seat in pending:
            if seat.name not in found:
                if seat.fallback:
                    pending.append(self.seat(seat.fallback))
                    seat = seat.model_copy(update={"fallback": pending[-1].name})
                found[seat.name] = seat
        return found

    def recognises(self, spec: str) -> bool:
        """Whether a word in running text is surely a seat's name. A gateway would take any word at all."""
        try:
            Seating(self.roster).seat(spec)
        except BadInput:
            return bool(self.gateway and re.search(r"[\d-]", spec))
        return True

    def _named(self, roster: Roster, name: str) -> Seat | None:
        key = name if name in roster.seats else next((key for key in roster.seats if key.lower() == name.lower()), None)
        if key is None:
            return None
        entry = roster.seats[key]
        return entry if isinstance(entry, Seat) else Seat(**self._unnamed(entry).model_dump() | {"name": key})

    def _unnamed(self, spec: str) -> Seat:
        provider, colon, rest = spec.partition(":")
        if colon and provider.lower() in provider_names():
            seat = _explicit(spec, provider.lower(), rest.strip())
            own_entry = self.roster.seats.get(seat.site.name or "") if seat.site else None
            if isinstance(own_entry, Seat) and own_entry.site:
                site = own_entry.site
                if not site.name and own_entry.name in self.builtin.seats:  # the entry amends that built-in site
                    site = site.model_copy(update={"name": own_entry.name})
                return own_entry.model_copy(update={"name": spec, "model": seat.model or own_entry.model, "site": site})
            return seat
        if chutes := re.fullmatch(r"chutes[ /](\S+/\S+)", spec, re.IGNORECASE):
            spec = chutes[1]
        name = spec if "/" in spec else spec.lower()
        parts = _EFFORT.fullmatch(name)
        if parts is None:
            raise BadInput("A seat's name is empty. Name one, such as openrouter:deepseek/deepseek-v3.2.")
        model, effort = (name, None) if "/" in name else parts.groups()
        common: dict[str, Any] = {"name": name, "effort": effort}

        if model == "codex" or (model == "claude" and not self.gateway):
            return Seat(provider="cli", program=model, **common)
        alias = _ALIASES.get(model, model)
        own = self.roster.seats.get(alias)
        if known := own if isinstance(own, Seat) else self._named(self.builtin, alias):
            return known.model_copy(update={"name": f"{known.name}-{effort}", "effort": effort} if effort else {})
        model = _MODEL_ALIASES.get(model, model)
        if self.gateway and " " not in model:
            return Seat(provider="scillm", base_url=self.gateway, model=model, **common)
        if "/" in model and not colon and " " not in model:
            return Seat(provider="chutes", model=model, **common)
        if vendor := next((vendor for vendor, names in _VENDORS.items() if re.match(names, model)), None):
            return Seat(provider=vendor, model=model, **common)
        if "," in spec:
            raise BadInput(f"There is no seat {spec!r}. Name one seat at a time, each with its own --handler.")
        if colon:
            raise BadInput(
                f"{spec}: there is no provider {provider!r}.{did_you_mean(provider, provider_names())} "
                f"The providers are {', '.join(provider_names())}; any other URL goes in a roster, as base_url."
            )
        raise BadInput(
            f"There is no seat {spec!r}.{did_you_mean(spec, [*self.roster.seats, *self.builtin.seats])} "
            "Name one from the roster, or write PROVIDER:MODEL, such as openrouter:deepseek/deepseek-v3.2."
        )

    def _subscriptions(self) -> list[Seat]:
        from ask.handlers.agents import installed_programs

        if not (programs := installed_programs()):
            raise BadInput(
                "--panel subscriptions needs claude, codex or grok on PATH. Install one, or name another agent CLI, "
                "such as --handler cli:gemini."
            )
        # Where one program takes several seats, their lenses keep the answers apart.
        return [
            Seat(name=f"{program}-{lens}", provider="cli", program=program, lens=lens)
            for program, lens in zip(programs * len(_SUBSCRIPTION_LENSES), _SUBSCRIPTION_LENSES, strict=False)
        ]


def _explicit(spec: str, provider: str, rest: str) -> Seat:
    if not rest:
        raise BadInput(f"{spec} names no model. Write PROVIDER:MODEL, such as ollama:qwen3:8b.")
    if provider in ("cli", "browser"):
        which, _, model = rest.partition(":")
        target: dict[str, Any] = {"program" if provider == "cli" else "site": which.lower()}
        return Seat(name=spec, provider=provider, model=model or None, **target)
    return Seat(name=spec, provider=provider, model=rest)


def _lookup(panels: dict[str, Panel], name: str) -> Panel | None:
    return panels.get(name) or next((panel for key, panel in panels.items() if key.lower() == name.lower()), None)


def distinct(seats: Iterable[Seat], taken: Iterable[str] = ()) -> list[Seat]:
    """A seat that is named again sits again, as NAME-2."""
    listed, repeats = list(seats), Counter[str]()
    used, reserved = set(taken), {seat.name for seat in listed}
    found = []
    for seat in listed:
        name = seat.name
        while name in used or (name != seat.name and name in reserved):
            repeats[seat.name] += 1
            name = f"{seat.name[:190]}-{repeats[seat.name] + 1}"
        used.add(name)
        found.append(seat.model_copy(update={"name": name}))
    return found
