"""Whose account a program's call goes to: its environment, its profile and the bill."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from ask import process
from ask.handlers.agents.programs import PROGRAMS, Program
from ask.records.call import Call
from ask.records.errors import BadInput
from ask.records.seat import Seat


@dataclass(frozen=True)
class Login:
    seat: Seat
    program: Program | None  # None for an ACP agent or any other command, which may wrap any of the known ones

    def __post_init__(self) -> None:
        name = self.program.name if self.program else "its command"
        if profile := self.seat.profile:
            if not (self.program and self.program.home_variable):
                raise BadInput(f"{name} has no profiles that ask knows of. Remove `profile`.")
            if not _is_path(profile) and Path(profile).name != profile:
                raise BadInput(f"profile {profile!r} is neither a name nor a full path. Begin a path with / or ~/.")
        if self._has_key and not self._key_variable:
            raise BadInput(f"ask does not know where {name} looks for a key. Name that variable in `key_env`.")

    @property
    def metered(self) -> bool:
        return self.seat.keep_keys or self._has_key

    @property
    def home(self) -> Path:
        """The folder of a known program's login and settings."""
        assert self.program
        if not (profile := self.seat.profile):
            return Path(os.environ.get(self.program.home_variable or "") or Path.home() / self.program.home).absolute()
        if _is_path(profile):
            return Path(profile).expanduser()
        return Path.home() / f".{self.program.name}-{profile}"

    @property
    def problem(self) -> str | None:
        if self.seat.profile and not self.home.is_dir():
            return f"its profile has no login yet; run `mkdir -p {shlex.quote(str(self.home))} && {self._command}`"
        return None

    @property
    def account(self) -> str:
        """Seats that would fail together when logged out or out of quota share this."""
        seat = self.seat
        words = list(seat.command or [seat.program or ""])
        if seat.profile:
            words.append(f"profile {seat.profile}")
        if self.metered:
            words.append(self.key_source)
        return " ".join(words)

    @property
    def key_source(self) -> str:
        if self._has_key:
            return "key from " + (shlex.join(self.seat.key_command or ()) or f"${self.seat.key_env}")
        return "with your API keys"

    @property
    def advice(self) -> str:
        """What to do when the program says that it is logged out."""
        if self._has_key:
            return f"check its {self.key_source}"
        log_in = f"log in with `{self._command}`" if self.program else "log in to the program"
        return f"{log_in}, or check its API key" if self.metered else f"{log_in}, or set keep_keys to use an API key"

    @property
    def has_profile_path(self) -> bool:
        return _is_path(self.seat.profile or "")

    def environment(self, call: Call | None = None) -> dict[str, str]:
        program, env = self.program, dict(os.environ)
        key, key_variables = (call.key, call.key_variables) if call else (None, ())
        if not self.seat.keep_keys:
            programs = [program] if program else list(PROGRAMS.values())
            logins = {name: env[name] for each in programs for name in each.login_variables if name in env}
            env = process.without_keys() | logins
            for name in (*key_variables, *(name for each in programs for name in each.billing_variables)):
                env.pop(name, None)
        for name in program.unset if program else ():
            env.pop(name, None)
        if program and (self.seat.profile or key):
            for name in program.login_variables:  # the first login's token would win over either
                env.pop(name, None)
        if program and program.home_variable and (self.seat.profile or env.get(program.home_variable)):
            env[program.home_variable] = str(self.home)
        if key and self._key_variable:
            env[self._key_variable] = key
        return env

    @property
    def _has_key(self) -> bool:
        return bool(self.seat.key_env or self.seat.key_command)

    @property
    def _key_variable(self) -> str | None:
        return (self.program and self.program.key_variable) or self.seat.key_env

    @property
    def _command(self) -> str:
        assert self.program
        moved = f"{self.program.home_variable}={shlex.quote(str(self.home))} " if self.seat.profile else ""
        return moved + self.program.login


def _is_path(profile: str) -> bool:
    return profile.startswith("~/") or Path(profile).is_absolute()
