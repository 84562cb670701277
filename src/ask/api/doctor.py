"""Which seats are ready, and on request whether they really answer."""

import asyncio
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ask.api import compilation, executor, history, readiness
from ask.engine.plan import route
from ask.engine.watcher import Watcher
from ask.handlers.http import HttpHandler
from ask.handlers.keys import Keyring
from ask.handlers.providers import PROVIDERS
from ask.handlers.registry import Handlers
from ask.records.base import now
from ask.records.call import Failure
from ask.records.errors import BadInput, did_you_mean
from ask.records.request import Brief, Request, Settings
from ask.records.result import SeatHealth
from ask.records.seat import Seat
from ask.request.seats import SUBSCRIPTIONS, Seating
from ask.workflows.ping import Ping


def chosen_seats(seating: Seating, handlers: Sequence[str], panel: str | None) -> list[Seat]:
    """Those that are named, or else all that the roster has."""
    if handlers or panel:
        seats = seating.seats(handlers, beside=seating.panel(panel)[0] if panel else ())
    else:
        specs = [*seating.roster.seats, *(spec for each in seating.roster.panels.values() for spec in each.seats)]
        seats = [seating.seat(spec) for spec in dict.fromkeys(specs)]
    return list(seating.with_fallbacks(seats).values())


def builtin_seats(seating: Seating) -> list[Seat]:
    seats = [seat for name in seating.builtin.panels for seat in seating.panel(name)[0]]
    with suppress(BadInput):  # no agent CLI is installed
        seats += seating.panel(SUBSCRIPTIONS)[0]
    return seats


def examine(seats: Sequence[Seat], settings: Settings) -> list[SeatHealth]:
    """Calls no model."""
    handlers, rows = Handlers(settings), []
    readiness.look_up(seats, handlers, thorough=True)
    for seat in seats:
        try:
            found = route(seat, handlers, settings)
        except BadInput as error:
            rows.append(
                SeatHealth(seat=seat.name, destination="nowhere", billing=None, ready=False, problem=str(error))
            )
        else:
            facts = found.model_dump(include={"destination", "billing", "problem", "warnings", "quota"})
            rows.append(SeatHealth(seat=seat.name, ready=not found.problem, **facts))
    return rows


async def examine_live(seats: Sequence[Seat], settings: Settings) -> list[SeatHealth]:
    """Also looks each ready seat's model up in its provider's list, and makes one tiny call to it."""
    rows = {row.seat: row for row in examine(seats, settings)}
    ready = [seat.model_copy(update={"retries": 0, "fallback": None}) for seat in seats if rows[seat.name].ready]
    if not ready:
        return list(rows.values())
    request = Request(
        created_at=now(),
        project=history.this_project(),
        repo="ask",
        target="doctor",
        workflow_mode=Ping.name,
        brief=Brief(objective="doctor", immutable_goal="Each seat answers."),
        seats=ready,
        seed="",
        settings=settings,
    )
    keys, http = Keyring(), HttpHandler(settings)
    lists = await asyncio.gather(*(_models(seat, keys, http) for seat in ready))
    with tempfile.TemporaryDirectory() as folder:
        run = compilation.save(request, compilation.graph_of(request), Path(folder))
        await executor.execute_run(run, settings, Watcher(), keys)
        for seat, node, models in zip(ready, run.dag.calls(), lists, strict=True):
            receipt, ended = run.call_receipt(node.id), run.execution()
            detail = receipt.detail if receipt else ended.detail if ended else ""
            if receipt and receipt.counted and receipt.served_model not in (None, seat.model):
                detail += f" as {receipt.served_model}"
            listed = None if models is None else seat.model in models
            if models is not None and not listed:
                detail += f". The provider does not list {seat.model}.{did_you_mean(seat.model or '', models)}"
            live = {"listed": listed, "answered": bool(receipt and receipt.counted), "detail": detail}
            rows[seat.name] = rows[seat.name].model_copy(update=live)
    return list(rows.values())


async def _models(seat: Seat, keys: Keyring, http: HttpHandler) -> list[str] | None:
    with suppress(Failure):
        if seat.provider in PROVIDERS and not seat.queue:
            names = await http.models(seat, keys.read(seat))
            return [*names, *(name.removeprefix("models/").removesuffix(":latest") for name in names)]
    return None
