"""Seats on other machines. Each call is a Temporal workflow, which a worker on the seat's queue answers."""

import json
from typing import TYPE_CHECKING, Any

from ask import extras
from ask.handlers.base import Emit, Handler
from ask.handlers.providers import PROVIDERS, provider_of
from ask.records.call import Billing, Bound, Call, Reply, Route
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat

if TYPE_CHECKING:
    from ask.handlers.queue.server import Server

_BILLING: dict[str, Billing] = {"local": "local", "browser": "subscription"}
_WORKERS_OWN_BYTES = 2000  # room for what a worker's own entry adds to a request, such as sampling settings


def find_server() -> "Server":
    """Raises BadInput if there can be none."""
    if problem := extras.missing("temporal"):
        raise BadInput(problem)
    from ask.handlers.queue.server import Server

    return Server()


class QueueHandler(Handler):
    reader_rank = 3  # it may be anything, so after all but a browser
    timeout_s = 3600.0  # its wait for a free worker included; the worker also keeps its own seat's limit

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._server: Server | None = None

    def route(self, seat: Seat) -> Route:
        if seat.access == "repo":
            raise BadInput("a worker shares no disk, so it cannot read this repository. Use a seat with no queue.")
        place, problem = "", None
        try:
            self._server = self._server or find_server()
            place = f" at {self._server.place}"
        except BadInput as error:
            problem = str(error)
        provider = provider_of(seat) if seat.provider in PROVIDERS else None
        return Route(
            destination=f"a worker's {seat.worker_seat}, on queue {seat.queue}{place}",
            billing=provider.billing if provider else _BILLING.get(seat.provider, "metered"),
            problem=problem,
            dispatch={"queue": seat.queue, "worker_seat": seat.worker_seat},
        )

    def image_problem(self, seat: Seat) -> str | None:
        """As far as this roster shows. The worker checks its own seat before it calls."""
        return super().image_problem(seat) if seat.provider in ("local", "browser") else None

    def call_bound(self, seat: Seat, schema: dict[str, Any] | None) -> Bound:
        """That of the seat as this roster has it. Under a cap, a worker refuses to send a request that passes it."""
        from ask.handlers.http import HttpHandler  # This loads httpx, which a run without API seats never needs.

        own = (HttpHandler if seat.provider in PROVIDERS else Handler)(self.settings).call_bound(seat, None)
        added = own.added_bytes + _WORKERS_OWN_BYTES + len(json.dumps(schema))
        return own.model_copy(update={"added_bytes": added})

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        from ask.handlers.queue.remote_call import RemoteCall

        self._server = self._server or find_server()
        return await RemoteCall(self._server, call, emit).run()
