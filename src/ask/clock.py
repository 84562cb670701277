"""Time limits that count only the time for which this process is awake."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_TICK_S = 0.1
_SUSPENDED_S = 1.0  # a gap this long between two ticks, in which no work was done, was a suspension
_CATCHING_UP_S = 1.0  # after a suspension, the time to read what arrived during it


class _AwakeClock:
    """Seconds that leave out the time for which this process was suspended, as by Ctrl-Z or a laptop's lid.

    It notices a suspension as a gap between the ticks of the alarms that are set.
    """

    def __init__(self) -> None:
        self.alarms: set[Alarm] = set()
        self.caught_up_at = 0.0
        self._lock = threading.Lock()
        self._asleep = self._idle = 0.0

    def __call__(self) -> float:
        with self._lock:
            now = time.monotonic()
            idle = now - time.process_time()
            if self.alarms and idle - self._idle > _SUSPENDED_S:
                self._asleep += idle - self._idle
                self.caught_up_at = now - self._asleep + _CATCHING_UP_S
            self._idle = idle
            return now - self._asleep


awake_time = _AwakeClock()


class Alarm:
    """Calls `ring` once this process has been awake for so many seconds. Cancel one that is no longer needed."""

    def __init__(self, seconds: float, ring: Callable[[], object]) -> None:
        self._due, self._ring = awake_time() + seconds, ring
        self._timer = asyncio.get_running_loop().call_later(min(seconds, _TICK_S), self._tick)
        awake_time.alarms.add(self)

    def cancel(self) -> None:
        self._timer.cancel()
        awake_time.alarms.discard(self)

    def _tick(self) -> None:
        now = awake_time()
        if (left := max(self._due, awake_time.caught_up_at) - now) > 0:
            self._timer = asyncio.get_running_loop().call_later(min(left, _TICK_S), self._tick)
        else:
            self.cancel()
            self._ring()


class TimeLimit:
    """Like `asyncio.timeout`, but it counts only the time for which this process is awake."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._timeout = seconds, asyncio.timeout(None)

    async def __aenter__(self) -> "TimeLimit":
        await self._timeout.__aenter__()
        self._alarm = Alarm(self._seconds, self.expire)
        return self

    async def __aexit__(self, *ending: Any) -> None:
        self._alarm.cancel()
        await self._timeout.__aexit__(*ending)

    def restart(self, seconds: float) -> None:
        self._alarm.cancel()
        self._alarm = Alarm(seconds, self.expire)

    def expire(self) -> None:
        with suppress(RuntimeError):  # the block has just ended
            self._timeout.reschedule(0)

    def expired(self) -> bool:
        return self._timeout.expired()
