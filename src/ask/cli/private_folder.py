"""The temporary folder of a run that keeps no transcript. Every command imports this, so it imports little.

Its owner takes the folder's lock, and only then makes the folder for files inside it. So one that has the inner folder
and a free lock has lost its owner.
"""

import os
import signal
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ask import system
from ask.records.errors import BadInput

# These are short, since a browser makes a socket in there, and the path of a socket has a low limit.
_PREFIX, _FILES = "ask-private-", "f"
_LOCK, _HISTORIES = "lock", "histories"
_WORKED_IN = ".project_root"  # the file in which a program's history names the working folder that it belongs to


@contextmanager
def held() -> Iterator[Path]:
    """A new folder, which is removed however the block ends. It is also TMPDIR, for this process and its programs."""
    import tempfile

    from filelock import FileLock

    heeded = [each for each in system.STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]  # not so under nohup
    with system.handling(heeded, signal.default_int_handler):  # each acts as Ctrl-C does
        try:
            folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=_places()[0])).resolve()
        except OSError as error:
            problem = f"Cannot make a private folder in {_places()[0]}: {error.strerror}"
            raise BadInput(f"{problem}. Set TMPDIR to a folder that you can write in.") from error
        lock = FileLock(folder / _LOCK)
        try:
            lock.acquire()
            (files := folder / _FILES).mkdir(mode=0o700)
            tempfile.tempdir = os.environ["TMPDIR"] = str(files)
            yield files
        finally:
            for number in heeded:  # or a second Ctrl-C would cut this short
                signal.signal(number, signal.SIG_IGN)
            _empty(folder)
            lock.release()
            _remove_if_empty(folder)


def note_histories(files: Path, places: Iterable[Path]) -> None:
    """Programs keep a history of each working folder in these places. Those of folders in `files` go with it."""
    files.with_name(_HISTORIES).write_bytes(b"\0".join(map(os.fsencode, places)))


def remove_abandoned() -> None:
    """Remove the folders of this user's runs that were killed."""
    for place in _places():
        with suppress(OSError):
            for name in os.listdir(place):  # noqa: PTH208 (a temporary folder can have very many entries)
                if name.startswith(_PREFIX):
                    _remove_if_abandoned(Path(place, name))


def _places() -> list[str]:
    """Where such a folder is made, and then the other places where a command in another shell may have made one."""
    return list(dict.fromkeys(filter(None, [*map(os.environ.get, ("TMPDIR", "TEMP", "TMP")), "/tmp"])))


def _remove_if_abandoned(folder: Path) -> None:
    with suppress(OSError):  # which a lock that is taken raises too
        if _is_own_folder(folder) and _is_own_folder(folder / _FILES) and not (folder / _LOCK).is_symlink():
            from filelock import FileLock

            with FileLock(folder / _LOCK, blocking=False):
                _empty(folder)
            _remove_if_empty(folder)


def _is_own_folder(path: Path) -> bool:
    found = path.lstat()
    return stat.S_ISDIR(found.st_mode) and system.is_own(found)


def _empty(folder: Path) -> None:
    import shutil

    for path in (*_histories(folder), folder / _FILES):
        shutil.rmtree(path, ignore_errors=True)
        if path.exists():
            print(f"ask: Part of a --no-transcript run cannot be removed. Remove {path} yourself.", file=sys.stderr)


def _histories(folder: Path) -> Iterator[Path]:
    own = os.path.normcase(folder.resolve() / _FILES)
    with suppress(OSError):
        for place in filter(None, (folder / _HISTORIES).read_bytes().split(b"\0")):
            for mark in Path(os.fsdecode(place)).glob(f"*/{_WORKED_IN}"):
                with suppress(OSError):
                    if Path(os.path.normcase(os.fsdecode(mark.read_bytes()).strip())).is_relative_to(own):
                        yield mark.parent


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        for name in (_HISTORIES, _LOCK):
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()
