"""Lets each handler find out what its routes will need, such as what remains of a quota."""

from collections.abc import Iterable
from contextlib import suppress

from ask.handlers.base import Handler
from ask.handlers.registry import Handlers
from ask.records.errors import BadInput
from ask.records.seat import Seat


def look_up(seats: Iterable[Seat], handlers: Handlers, *, thorough: bool = False) -> None:
    served: dict[Handler, list[Seat]] = {}
    for seat in seats:
        with suppress(BadInput):  # its route reports that
            served.setdefault(handlers.of(seat), []).append(seat)
    for handler, own in served.items():
        handler.look_up(own, thorough=thorough)
