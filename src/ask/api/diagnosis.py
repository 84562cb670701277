"""A file to attach to a bug report. Each value is a version, a number or a word of ours, so none can be private."""

import platform
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any

from ask import extras
from ask.api import history
from ask.handlers.agents.programs import PROGRAMS
from ask.handlers.registry import provider_names
from ask.records.base import now
from ask.records.errors import BadInput
from ask.records.result import SeatHealth
from ask.records.seat import Seat
from ask.rundir import RunDir, as_json
from ask.workflows.registry import WORKFLOWS

_RUNS = 20


def write(seats: Sequence[Seat], health: Sequence[SeatHealth], *, roster_loads: bool) -> Path:
    """Into the working directory, under a new name."""
    facts = {
        "schema": "ask.diagnosis.v1",
        "versions": {"python": platform.python_version(), **dict(_versions())},
        "system": {"name": platform.system(), "machine": platform.machine()},
        "programs": [*filter(shutil.which, ("git", "dot", "chromium", "google-chrome", *PROGRAMS))],
        "roster_loads": roster_loads,
        "seats": [
            {"provider": _provider(seat), **row.model_dump(include={"billing", "ready", "listed", "answered"})}
            for seat, row in zip(seats, health, strict=True)
        ],
        "runs": [_run(row.state, row.run_dir) for row in islice(history.listing(None, everywhere=True), _RUNS)],
    }
    path = Path.cwd() / f"ask-diagnosis-{now():%Y%m%d-%H%M%S}.json"
    path.write_text(as_json(facts), encoding="utf-8")
    return path


def _versions() -> Iterator[tuple[str, str | None]]:
    wanted = (line for line in metadata.requires(extras.DISTRIBUTION) or [] if "'dev'" not in line)
    for name in (extras.DISTRIBUTION, *(re.split(r"[^\w.-]", line)[0] for line in wanted)):
        try:
            yield name, metadata.version(name)
        except metadata.PackageNotFoundError:
            yield name, None


def _provider(seat: Seat | None) -> str:
    return seat.provider if seat and seat.provider in provider_names() else "unknown"


def _run(state: str, folder: str) -> dict[str, Any]:
    run, facts = RunDir(Path(folder)), dict[str, Any](state=state)
    with suppress(BadInput):  # a damaged run gives what can be read of it
        facts["workflow"] = run.dag.workflow_mode if run.dag.workflow_mode in WORKFLOWS else "unknown"
        facts["calls"] = [
            {
                "provider": _provider(run.dag.seats.get(receipt.handler)),
                "role": "seat" if node.letter else "other",
                **receipt.model_dump(include={"outcome", "delivery", "repaired"}),
                "attempts": [
                    {"failure": each.failure, "http_status": _status(each.detail), "seconds": each.seconds}
                    for each in receipt.attempts
                ],
            }
            for node in run.dag.calls()
            if (receipt := run.call_receipt(node.id)) and receipt.status != "SKIPPED"
        ]
    return facts


def _status(detail: str) -> int | None:
    return int(found[1]) if (found := re.match(r"HTTP (\d{3})\b", detail)) else None
