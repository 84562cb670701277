"""The command that serves this machine's seats to runs on others."""

import signal
from typing import TYPE_CHECKING, Any

import click

from ask.cli import helping, options, output
from ask.records.errors import BadInput

if TYPE_CHECKING:
    from ask.api.working import Worker


@helping.command()
@click.option("--queue", metavar="NAME", required=True, help="The queue to serve. Required.")
@click.option("--handler", "names", metavar="SEAT", multiple=True, help="Serve only this seat of the roster. Repeats.")
@click.option(
    "--at-once", type=click.IntRange(1, 1000), default=8, metavar="N", help="The most calls at a time. Default: 8."
)
@options.roster
@options.browser
@options.as_json
def worker(queue: str, names: tuple[str, ...], at_once: int, roster: str | None, as_json: bool, **flags: Any) -> None:
    """Serve your roster's seats to runs on other machines.

    It answers the calls of seats that have this `queue`, through the Temporal server at $TEMPORAL_ADDRESS. Ctrl-C
    lets the calls in progress finish, and a second one ends them.
    """
    import asyncio
    import time

    from ask.api import working
    from ask.request.seats import Seating

    def log(line: str) -> None:
        output.say(f"{time.strftime('%X')} {' '.join(line.split())}")

    seats = working.seats_for(queue, Seating.load(roster), names)
    asyncio.run(_serve(working.Worker(queue, seats, options.take_settings(flags), log), at_once, as_json))


async def _serve(worker: "Worker", at_once: int, as_json: bool) -> None:
    import asyncio

    from ask.system import STOP_SIGNALS
    from ask.views import details as views

    loop, stopping, told = asyncio.get_running_loop(), asyncio.Event(), set[str]()

    def preparing(what: str, *_: object) -> None:
        if what not in told:
            told.add(what)
            output.say(what)

    def stop() -> None:
        worker.abandon() if stopping.is_set() else stopping.set()

    try:
        await worker.prepare(preparing)
        output.draw(views.health(worker.health, None)[1:], err=True)
        if not any(row.ready for row in worker.health):
            raise BadInput("None of the roster's seats is ready, so there is nothing to serve. Mend one of them.")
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
