"""What a run that keeps no transcript says of itself, before and after it is executed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ask.handlers.providers import PROVIDERS
from ask.records.result import Result
from ask.records.seat import Seat
from ask.views.document import listed

_KEEP_NO_SESSION = ("claude", "codex", "gemini")  # the first two are told so by a flag; see `histories` for the third


def warnings(seats: Iterable[Seat]) -> list[str]:
    """For the preview: all that may keep the question when the run's own files are gone."""
    keepers: dict[str, list[str]] = {}
    for seat in seats:
        for keeper in _keepers(seat):
            keepers.setdefault(keeper, []).append(seat.name)
    return [
        "No transcript is kept, so this run cannot be resumed, retried or audited later. Its files are in a private "
        "temporary folder until it ends or, after a kill, until your next command.",
        *(f"Outside ask's control, for {listed(names)}: {keeper}." for keeper, names in keepers.items()),
    ]


def _keepers(seat: Seat) -> list[str]:
    if seat.queue:
        return ["the Temporal server keeps the packet and the answer in its history, and the worker's seat may too"]
    if seat.provider == "local":
        return []
    if seat.provider == "browser":
        return ["the chat site keeps the conversation in your history, and the browser's profile may cache it"]
    service = "the service that answers may log or keep what it is sent"
    if seat.provider in (*PROVIDERS, "brave") or seat.program in _KEEP_NO_SESSION:
        return [service]
    return [service, "its program may save the conversation on this machine"]


def histories(seats: Iterable[Seat]) -> set[Path]:
    """Where gemini saves each conversation, which no flag prevents. Any other command may be gemini too."""
    if not (programs := [seat for seat in seats if seat.program == "gemini" or (seat.command and not seat.program)]):
        return set()
    from ask.handlers.agents.login import Login  # a run without such a seat needs no agent CLI's code
    from ask.handlers.agents.programs import PROGRAMS

    return {Login(seat, PROGRAMS["gemini"]).home / ".gemini" / "tmp" for seat in programs if not seat.queue}


def as_json(result: Result) -> dict[str, Any]:
    """The usual keys, with null for each path into the run."""
    data = result.model_dump(mode="json")
    data |= {"no_transcript": True, "join_artifact_path": None}
    data["bundle"] |= dict.fromkeys(("run_dir", "request_path", "dag_path"))
    if ended := data["execution"]:
        ended |= dict.fromkeys(("join_artifact_path", "join_receipt", "receipt_dir", "receipt_path"))
        for receipt in ended["node_provider_receipts"]:
            receipt["path"] = None
    return data
