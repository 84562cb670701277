"""The locks in a run's directory. The system releases each one if the process that holds it dies."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from ask import files

if TYPE_CHECKING:
    from filelock import BaseFileLock

_RUN = ".lock"
_DOOR = ".door.lock"  # held while trying the run's lock, so that one who only looks is never taken for its holder
_POST = ".post.lock"


class RunLocks:
    def __init__(self, locate: Callable[[str], Path]) -> None:
        self._locate = locate

    def take(self) -> AbstractContextManager[object]:
        """Take the lock of the one process that executes the run. Raises TimeoutError if another has it."""
        with self._lock(_DOOR):
            return self._lock(_RUN).acquire(blocking=False)

    def is_taken(self) -> bool:
        if not self._locate(_RUN).is_file():
            return False
        try:
            with self._lock(_DOOR):
                if self._locate(_RUN).is_file():  # or the run is being deleted
                    with self._lock(_RUN).acquire(blocking=False):
                        pass
                return False
        except TimeoutError:
            return True
        except OSError:  # a run that we may only read
            return False

    def for_posting(self) -> AbstractContextManager[object]:
        return self._lock(_POST)

    def remove(self) -> None:
        """Whoever asks if the run is running, as the board does, makes the lock files again until this is called."""
        self._locate(_RUN).unlink(missing_ok=True)

    def _lock(self, name: str) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self._locate(name), mode=files.PRIVATE, poll_interval=0.005)
