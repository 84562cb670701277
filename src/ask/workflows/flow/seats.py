"""Seats the names in a workflow file."""

from collections import Counter
from collections.abc import Sequence

from ask.handlers.providers import PROVIDERS
from ask.handlers.registry import Handlers
from ask.records.errors import BadInput
from ask.records.flow import FlowNode
from ask.records.seat import Seat
from ask.request.seats import Seating, distinct
from ask.workflows.flow.file import Word, WrittenNode

# After these a spec can only choose among what ask knows. After any other, it is a file to load, a download, or text
# for another package's handler, which might run it.
_MAY_BE_NAMED = frozenset({*PROVIDERS, "cli", "browser"})


def seated(written: Sequence[WrittenNode], seating: Seating, handlers: Handlers) -> tuple[list[Seat], list[FlowNode]]:
    """A name is one seat in every node. Named twice in a node it sits twice, as it does with --handler."""
    seats: dict[tuple[str, int], Seat] = {}
    nodes = []
    for node in written:
        times, places = Counter[str](), []
        for seat in (_seat(spec, seating, handlers) for spec in node.seats):
            times[seat.name] += 1
            seats.setdefault(key := (seat.name, times[seat.name]), seat)
            places.append(list(seats).index(key))
        needs = [need.text for need in node.needs]
        nodes.append(FlowNode(name=node.name.text, seats=places, needs=needs, prompt=node.prompt))
    return distinct(seats.values()), nodes


def _seat(spec: Word, seating: Seating, handlers: Handlers) -> Seat:
    try:
        seat = seating.seat(spec.text)
        if seat.provider not in _MAY_BE_NAMED and seat.name not in (*seating.roster.seats, *seating.builtin.seats):
            raise BadInput(
                f"A workflow file cannot bring in a seat of the provider {seat.provider}. "
                f"Give {seat.name} a name in your roster, and use that name."
            )
        handlers.route(seat)
    except BadInput as error:
        raise spec.error(str(error)) from error
    return seat
