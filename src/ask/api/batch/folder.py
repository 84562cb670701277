"""A batch's folder. A brief's run is named by what it asks, so finding it again needs no index."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock

from ask import rundir
from ask.api import history
from ask.engine import plan
from ask.engine.budget import Charge
from ask.records.base import sha256
from ask.records.errors import BadInput
from ask.records.request import Attachment, Request
from ask.records.seat import Seat
from ask.request import text as texts
from ask.rundir import Damaged, RunDir

# Fixing one of these in the roster must not have finished briefs asked again.
_HOW_IT_IS_CALLED = {"timeout_s", "retries", "max_tokens", "price", "notes", "key_env", "key_command", "accept_risk"}
_HOW_IT_IS_CALLED |= {"headers", "context_window", "successors"}
# Nor must a release that gives a built-in seat a new model. Each such seat and model stands for the one that it had.
_FIRST_MODELS = {("or-gemini", "google/gemini-4-carbon"): "google/gemini-4-argon"}


class Folder:
    def __init__(self, file: Path, root: str | Path | None) -> None:
        self._file, self.root = file, history.run_root(root)
        stem = "-".join(re.findall(r"[a-z0-9]+", file.stem.lower()))[:40] or "batch"
        self.path = self.root / "batches" / f"{stem}-{sha256(os.fsencode(file.resolve()))[:8]}"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock it, and copy the briefs: what was previewed is what is sent, even if the file is then edited.

        The copy has no name and is not kept, since a row may hold a key.
        """
        if not os.path.isfile(self._file):  # noqa: PTH113 (it never raises)
            raise BadInput(f"There is no file {texts.name_of(self._file)!r}. Give a JSON Lines or CSV file of briefs.")
        try:
            for folder in (self.path.parent.parent, self.path.parent, self.path):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self.path / ".lock", mode=0o600).acquire(blocking=False)
        except TimeoutError:
            raise BadInput(f"Another process is executing {texts.name_of(self._file)}. Wait for it to end.") from None
        except OSError as error:
            raise BadInput(f"Cannot make {self.path}: {error.strerror}. Choose another --run-output-root.") from error
        with lock, TemporaryFile(dir=self.path) as self.briefs:
            with self._file.open("rb") as given:
                shutil.copyfileobj(given, self.briefs)
            self.briefs.flush()
            yield

    def runs_of(self, name: str) -> list[RunDir]:
        """A brief's run, and then its retries."""
        return list(takewhile(_is_compiled, (self.place(name, number) for number in count(1))))

    def place(self, name: str, number: int) -> RunDir:
        return RunDir(self.path / (name if number == 1 else f"{name}-{number}"))

    def cleared(self, name: str, number: int) -> str:
        """The id for a new run, whose place is rid of what a kill left while it was being compiled."""
        run = self.place(name, number)
        shutil.rmtree(run.path, ignore_errors=True)
        return run.id

    def spent(self, seats: Mapping[str, Seat]) -> Iterator[Charge]:
        """Every call that was made for this file, also for rows that have since been edited."""
        with os.scandir(self.path) as entries:
            for run in (RunDir(Path(entry.path)) for entry in entries if entry.is_dir()):
                try:
                    yield from plan.spent(run) if run.has(rundir.JOURNAL) else ()
                except Damaged:  # its journal still bounds what it cost
                    for entry in run.journal():
                        if entry.attempt:
                            seat = seats.get(entry.attempt.seat) or Seat(name=entry.attempt.seat)
                            yield Charge(seat, entry.worst_usd, entry.worst_tokens or 0)


def name_of(request: Request) -> str:
    """It leaves out what has its default, so that a later release finds the same runs."""
    asked = request.model_dump(mode="json", include={"brief", "rounds", "research_query"}, exclude_defaults=True)
    asked["files"] = [list(map(_hash_of, files)) for files in (request.attachments, request.evidence)]
    asked["seats"] = [
        seat.model_dump(mode="json", exclude=_HOW_IT_IS_CALLED, exclude_defaults=True)
        for seat in (*request.seats, *request.others)
    ]
    for seat in asked["seats"]:
        if first := _FIRST_MODELS.get((seat["name"], seat.get("model"))):
            seat["model"] = first
    return sha256(json.dumps(asked, sort_keys=True))[:16]


def _hash_of(file: Attachment) -> str:
    """A file's own bytes, since a later release may convert it differently. A page's can differ at each fetch."""
    return file.original_sha256 if file.source and file.original_sha256 else file.sha256


def _is_compiled(run: RunDir) -> bool:
    return run.has(rundir.COMPILE_STATUS) or run.has(rundir.JOURNAL)
