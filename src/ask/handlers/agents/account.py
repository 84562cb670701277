"""What a known program last said of its version and its quota. The user's cache has a file for each login."""

import asyncio
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, timedelta
from functools import cached_property
from pathlib import Path

from pydantic import AwareDatetime

from ask.handlers import user_cache
from ask.handlers.agents import command
from ask.handlers.agents.child import empty_folders, running
from ask.handlers.agents.login import Login
from ask.records.base import Record, now, sha256
from ask.records.call import Failure
from ask.records.quota import Quota, QuotaWindow

_PATIENCE_S = 10
_ASK_AGAIN_AFTER = timedelta(minutes=1)
_HOLDS_WITH_NO_RESET = timedelta(minutes=10)  # or a seat that is never called again would stay out for good
_UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)


class _Known(Record):
    asked_at: AwareDatetime | None = None
    version: tuple[int, ...] = ()
    quota: Quota | None = None


class Account:
    """One seat's view of its login."""

    def __init__(self, login: Login) -> None:
        assert login.program
        self._login, self._program, self._seat = login, login.program, login.seat

    @cached_property
    def file(self) -> Path:
        login, seat = self._login, self._seat
        tokens = [] if seat.profile else [os.environ.get(name) for name in self._program.login_variables]
        whose = sha256(json.dumps([seat.command, str(login.home), login.metered, tokens]))
        return user_cache.locate(f"logins/{self._program.name}-{whose[:16]}.json")

    @cached_property
    def quota(self) -> Quota | None:
        """The windows that have not reset since they were read, without those of models that the seat does not use."""
        if not (quota := self._known().quota):
            return None
        windows = _current(quota)
        if self._seat.model:
            windows = [each for each in windows if not each.model or self._is_own(each)]
        if self._program.model_quotas_are_apart:
            windows = [each for each in windows if self._is_own(each)] or windows
        return quota.model_copy(update={"windows": windows}) if windows else None

    @property
    def used_up(self) -> list[QuotaWindow]:
        """Which model is a program's default is unknown, so a model's window stops only a seat that names it."""
        windows = self.quota.windows if self.quota else []
        return [each for each in windows if each.used_up and (not each.model or self._is_own(each))]

    @property
    def quota_problem(self) -> str | None:
        if not (self.quota and self.used_up) or self.quota.has_credits:
            return None
        resets = [each.resets_at for each in self.used_up if each.resets_at]
        until = f" until {max(resets).astimezone(UTC):%Y-%m-%d %H:%M} UTC" if resets else ""
        return f"its {self._program.name} login is out of quota{until}; wait, or replace the seat"

    @property
    def warnings(self) -> list[str]:
        pays = self.quota and self.quota.has_credits and self.used_up
        return ["its quota is used up, so its calls spend paid credits, which no cap counts"] if pays else []

    @property
    def version_problem(self) -> str | None:
        found, program = self._known().version, self._program
        if not (found and found < program.least_version):
            return None
        needed = f"this seat needs {_dotted(program.least_version)} or later"
        return f"{program.name} {_dotted(found)} is too old, as {needed}; upgrade it: {program.install}"

    def hear(self, quota: Quota) -> None:
        """Remember what a reply said. It tells nothing of another model's window, so one that is used up stays."""
        known = self._known()
        told = {(each.name, each.model) for each in quota.windows}
        earlier = _current(known.quota) if known.quota else []
        spent = [each for each in earlier if each.model and each.used_up and each.resets_at]
        kept = [each for each in spent if (each.name, each.model) not in told]
        quota = quota.model_copy(update={"windows": [*quota.windows, *kept]})
        user_cache.save(self.file, known.model_copy(update={"quota": quota}))

    def is_due(self, *, thorough: bool) -> bool:
        """Whether to ask the program. Nobody has agreed to the run yet, so nothing may start that a saved run chose.

        That rules out a `command`, and a profile in any folder, whose settings can name commands.
        """
        if self._seat.command or self._login.problem or command.problem(self._program.name):
            return False
        if thorough or self._login.has_profile_path:
            return thorough
        asked_at = self._known().asked_at
        is_fresh = asked_at is not None and timedelta() <= now() - asked_at < _ASK_AGAIN_AFTER
        return not is_fresh or bool(self.version_problem)

    async def ask(self) -> None:
        version, quota = await asyncio.gather(self._ask_version(), self._ask_quota())
        user_cache.save(self.file, _Known(asked_at=now(), version=version, quota=quota or self._known().quota))

    async def _ask_version(self) -> tuple[int, ...]:
        printed = b""
        if self._program.least_version:
            argv = command.located([self._program.name, "--version"])
            with suppress(Failure, OSError), empty_folders(argv, self._login.environment()) as start:
                async with asyncio.timeout(_PATIENCE_S), running(start) as child:
                    printed = b"".join([chunk async for chunk in child.output()])
        found = re.search(rb"^(\d{1,9})\.(\d{1,9})\.(\d{1,9})\S* \(", printed, re.MULTILINE)  # not a wrapper's banner
        return tuple(map(int, found.groups())) if found else ()

    async def _ask_quota(self) -> Quota | None:
        program = self._program
        if program.ask_quota and not self._login.metered:
            argv = command.located([program.name, *program.quota_arguments])
            with suppress(Failure, OSError, *_UNREADABLE), empty_folders(argv, self._login.environment()) as start:
                async with asyncio.timeout(_PATIENCE_S):
                    return await program.ask_quota(start)
        return None

    def _is_own(self, window: QuotaWindow) -> bool:
        return bool(window.model and window.model in (self._seat.model or "").lower())

    def _known(self) -> _Known:
        return user_cache.load(self.file, _Known) or _Known()


async def ask_all(accounts: Sequence[Account]) -> None:
    """Each login is asked once, however many seats it has."""
    await asyncio.gather(*(account.ask() for account in {each.file: each for each in accounts}.values()))


def _current(quota: Quota) -> list[QuotaWindow]:
    return [each for each in quota.windows if now() < (each.resets_at or quota.read_at + _HOLDS_WITH_NO_RESET)]


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
