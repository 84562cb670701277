"""Keeps a worker serving its queue until a signal stops it."""

import asyncio
import signal
import time
from typing import Any

from ask.api.doctor import examine
from ask.api.worker import Worker, seats_for
from ask.cli import options, output
from ask.cli.flag_values import take_settings
from ask.records.errors import BadInput
from ask.request.seats import Seating
from ask.system import STOP_SIGNALS
from ask.views import details as views


def serve(
    queue: str, names: tuple[str, ...], at_once: int, roster: str | None, as_json: bool, flags: dict[str, Any]
) -> None:
    def log(line: str) -> None:
        output.say(f"{time.strftime('%X')} {' '.join(line.split())}")

    seats = seats_for(queue, Seating.load(roster), names)
    settings = take_settings(flags)
    if not options.is_dry_run():
        asyncio.run(_serve(Worker(queue, seats, settings, log), at_once, as_json))
        return
    health = examine(list(seats.values()), settings)
    output.draw(views.health(health, None)[1:], err=as_json)
    output.say(f"\nNothing was called. Without --dry-run, the ready seats serve queue {queue}.", err=as_json)
    if as_json:
        output.print_json({"ok": True, "queue": queue, "seats": [row.model_dump(mode="json") for row in health]})


async def _serve(worker: Worker, at_once: int, as_json: bool) -> None:
    loop, stopping, announced = asyncio.get_running_loop(), asyncio.Event(), set[str]()

    def preparing(what: str, *_: object) -> None:
        if what not in announced:
            announced.add(what)
            output.say(what)

    def stop() -> None:
        if stopping.is_set():  # this is the second signal
            worker.abandon()
        stopping.set()

    try:
        await worker.prepare(preparing)
        output.draw(views.health(worker.health, None)[1:], err=True)
        if not any(row.ready for row in worker.health):
            raise BadInput("None of the roster's seats is ready, so there is nothing to serve. Fix one of them.")
        async with worker.serving(at_once):
            for number in STOP_SIGNALS:
                if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
            output.say(f"\nServing queue {worker.queue} at {worker.server.place}, {at_once} at once. Ctrl-C stops it.")
            if as_json:
                seats = [row.model_dump(mode="json") for row in worker.health]
                output.print_json({"ok": True, "queue": worker.queue, "seats": seats})
            await stopping.wait()
            output.say("Stopping once the calls in progress have finished. Ctrl-C again ends them.")
    finally:
        await worker.close()
