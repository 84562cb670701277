"""Which seats are ready, and on request whether they really answer."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ask.api import compilation, executor, history, offered_models, readiness
from ask.engine.plan import route
from ask.engine.watcher import Watcher
from ask.handlers import prices
from ask.handlers.keys import Keyring
from ask.handlers.registry import Handlers
from ask.records.base import now
from ask.records.errors import BadInput
from ask.records.request import Brief, Request, Settings
from ask.records.result import SeatHealth
from ask.records.seat import Seat
from ask.request.seats import SUBSCRIPTIONS, Seating
from ask.workflows.ping import Ping

_LIST_S, _LIVE_LIST_S = 5, 30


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
            facts |= {"price": prices.per_million(seat), "context_window": seat.context_window or found.context_window}
            rows.append(SeatHealth(seat=seat.name, ready=not found.problem, **facts))
    return rows


async def examine_listed(seats: Sequence[Seat], settings: Settings, keys: Keyring | None = None) -> list[SeatHealth]:
    """Also looks each model up in its provider's list. A key command may prompt, so it runs only for `keys`."""
    asked = [seat for seat in seats if offered_models.can_ask(seat) and (keys or not seat.key_command)]
    found = await offered_models.offers(asked, keys or Keyring(), _LIVE_LIST_S if keys else _LIST_S)
    offers = {seat.name: offer for seat, offer in zip(asked, found, strict=True)}
    rows = examine(seats, settings)  # with the prices that the lists have just given
    for place, seat in enumerate(seats):
        if offer := offers.get(seat.name):
            said: dict[str, object] = {"listed": offer.lists(seat), "detail": offer.remark(seat)}
            if offer.is_shut_out and not keys:  # a live check finds out for itself
                said = {"ready": False, "problem": offer.failure}
            rows[place] = rows[place].model_copy(update=said)
    return rows


async def examine_live(seats: Sequence[Seat], settings: Settings) -> list[SeatHealth]:
    """Also makes one tiny call to each seat that is ready."""
    keys = Keyring()
    rows = {row.seat: row for row in await examine_listed(seats, settings, keys)}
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
    with tempfile.TemporaryDirectory() as folder:
        run = compilation.save(request, compilation.graph_of(request), Path(folder))
        await executor.execute_run(run, settings, Watcher(), keys)
        for seat, node in zip(ready, run.dag.calls(), strict=True):
            receipt, ended = run.call_receipt(node.id), run.execution()
            detail = receipt.detail if receipt else ended.detail if ended else ""
            if receipt and receipt.counted and receipt.served_model not in (None, seat.model):
                detail += f" as {receipt.served_model}"
            row = rows[seat.name]
            detail += f". {row.detail}" if row.detail and row.listed is not None else ""
            rows[seat.name] = row.model_copy(update={"answered": bool(receipt and receipt.counted), "detail": detail})
    return list(rows.values())
