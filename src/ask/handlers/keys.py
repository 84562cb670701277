"""API keys: read once before fan-out, handed to their own seats, and kept out of all that is written."""

import asyncio
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress

from ask import key_gate, process
from ask.handlers.providers import PROVIDERS
from ask.handlers.seat_defaults import variable_with_key
from ask.records.call import Failure
from ask.records.errors import BadInput
from ask.records.seat import HEADER_VARIABLE, Seat, variables_in

_COMMAND_TIMEOUT_S = 120  # long enough to type a passphrase
_SECRET_HEADER = re.compile(r"(auth\w*|key|token|secret|password|credentials?|cookie|jwt|assertion)$", re.IGNORECASE)


def key_variable(seat: Seat) -> str | None:
    """The variable that holds this seat's key; None if it has no key or takes it from a command."""
    if seat.queue or seat.key_command:  # a queued seat's key is its worker's
        return None
    if seat.key_env:
        return seat.key_env
    if (provider := PROVIDERS.get(seat.provider)) is None:
        return None
    return variable_with_key(provider) or (provider.key_envs[0] if provider.hosted else None)


def key_source(seat: Seat) -> str:
    """The variable or the command that gives the seat's key, as a preview shows it. Empty if it has no key."""
    variable = key_variable(seat)
    return f"${variable}" if variable else " ".join(seat.key_command or ())


def key_problem(seat: Seat) -> str | None:
    if seat.key_command and not seat.queue and not shutil.which(seat.key_command[0]):
        return f"its key_command {seat.key_command[0]} is not installed; install it or change the roster"
    for variable in filter(None, [key_variable(seat), *_header_variables(seat)]):
        if not os.environ.get(variable, "").strip():
            return f"{variable} is not set; export it"
    return None


def _header_variables(seat: Seat) -> list[str]:
    return [] if seat.queue else variables_in(seat.headers)


def refuse_typed_keys(seat: Seat) -> None:
    """A run stores each of its seats, whatever their handlers make of `headers`."""
    for name, value in seat.headers.items():
        typed = HEADER_VARIABLE.sub("", value)
        is_secret = _SECRET_HEADER.search(name) and any(
            len(part) >= key_gate.SURELY_A_KEY and not HEADER_VARIABLE.search(part) for part in re.split("[;,]", value)
        )
        if is_secret or key_gate.finds_key(typed):
            raise BadInput(f"its header {name} holds a key, which the run would store. Export it, and write $NAME.")


def own_headers(seat: Seat) -> dict[str, str]:
    """The seat's `headers`, with each variable read as a key is. Raises Failure if one cannot be."""

    def value_of(variable: re.Match[str]) -> str:
        if isinstance(key := _read(variable[1]), Failure):
            raise key
        return key

    return {name: HEADER_VARIABLE.sub(value_of, value) for name, value in seat.headers.items()}


def keys_in_environment(seats: Iterable[Seat]) -> list[tuple[str, str]]:
    """The keys that can be had without running a command, each after its seat's name."""
    named = [(seat.name, name) for seat in seats for name in (key_variable(seat), *_header_variables(seat)) if name]
    key_gate.watch(variable for _, variable in named)
    return [(name, os.environ.get(variable, "").strip()) for name, variable in named]


class Keyring:
    def __init__(self) -> None:
        self._keys: dict[str | tuple[str, ...], str | Failure] = {}
        self._read_at: dict[str | tuple[str, ...], float] = {}
        self._renewing = asyncio.Lock()

    def read(self, seat: Seat) -> str | None:
        """The seat's key, or None if it needs none. Raises Failure if it needs one that cannot be had."""
        source = tuple(seat.key_command) if seat.key_command else key_variable(seat)
        if source is None or seat.queue:
            return None
        if source not in self._keys:
            self._keys[source], self._read_at[source] = _read(source), time.time()
        if isinstance(key := self._keys[source], Failure):
            raise key.with_traceback(None)  # or it keeps the frames of every run that it was raised in
        return key

    async def renew(self, seat: Seat) -> None:
        """Run its key command again if its provider's keys run out. If that fails, the old key may yet work."""
        lasts_s = PROVIDERS[seat.provider].key_lasts_s if seat.provider in PROVIDERS else None
        if lasts_s and (source := tuple(seat.key_command or ())) in self._keys:
            async with self._renewing:
                if time.time() - self._read_at[source] > lasts_s:
                    if isinstance(fresh := await asyncio.to_thread(_read, source), str):
                        self._keys[source] = fresh
                    self._read_at[source] = time.time()

    def read_all(self, seats: Iterable[Seat]) -> dict[str, str]:
        """By seat, every key that can be had."""
        keys = {}
        for seat in seats:
            with suppress(Failure):  # it is raised again where the key is needed
                keys[seat.name] = self.read(seat) or ""
        return keys

    def fingerprints(self) -> list[str]:
        """Of the keys that came from commands."""
        keys = (key for source, key in self._keys.items() if isinstance(source, tuple) and isinstance(key, str))
        return [key_gate.fingerprint(key) for key in keys if len(key) >= key_gate.SURELY_A_KEY]


def _read(source: str | tuple[str, ...]) -> str | Failure:
    if isinstance(source, str):
        name, key = source, os.environ.get(source, "").strip()
    else:
        name = f"its key_command {source[0]}"
        try:
            done = process.capture(source, timeout=_COMMAND_TIMEOUT_S)
        except (OSError, subprocess.TimeoutExpired) as error:
            return Failure("blocked", f"{name} did not finish ({type(error).__name__}); run it yourself to see why")
        if done.returncode:  # its output is withheld, since it may hold the key
            return Failure("blocked", f"{name} exited with {done.returncode}; run it yourself to see why")
        key = done.stdout.decode(errors="replace").strip().partition("\n")[0].strip()
    if not key:
        return Failure("blocked", f"{name} gave no key; put the key there")
    key_gate.hold(key)
    if not (key.isascii() and key.isprintable()):
        return Failure("blocked", f"{name} holds characters that no API key has; copy the key again")
    return key
