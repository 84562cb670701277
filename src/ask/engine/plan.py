"""What executing a run would take, worked out without a call. The preview and the engine share it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ask.engine.budget import Budget, Charge, Excess, has_token_cap
from ask.handlers import prices, vision
from ask.handlers.keys import key_problem
from ask.handlers.registry import Handlers
from ask.records.call import Bound, Route
from ask.records.dag import Dag, Node
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.rundir import RunDir

BYTES_IN_A_TOKEN = 3  # for code, and for most scripts other than Latin. English has about four.


def route(seat: Seat, handlers: Handlers, settings: Settings, *, with_images: bool = False) -> Route:
    """The handler's route, with all that keeps the seat from being ready, and any successor from taking over."""
    found = _own_route(seat, handlers, settings, with_images)
    if not seat.successors or found.problem:
        return found
    usable, warnings = [], list(found.warnings)
    for each in seat.in_succession[1:]:
        if not prices.is_known(each):
            each = each.model_copy(update={"price": seat.price})
        other = _own_route(each, handlers, settings, with_images)
        if other.problem or other.billing != found.billing:
            why = other.problem or f"its billing is {other.billing}"
            warnings.append(f"its successor {each.model} would not be asked: {why}")
            continue
        usable.append(each)
        if other.billing == "metered" and prices.is_known(seat) and not prices.is_known(each):
            warnings.append(f"its successor {each.model} has no known price, so the worst case leaves it out")
    return found.model_copy(update={"warnings": warnings, "successors": [] if seat.queue else usable})


def _own_route(seat: Seat, handlers: Handlers, settings: Settings, with_images: bool) -> Route:
    found = handlers.route(seat)
    bound = handlers.planned_bound(seat)
    problem = (handlers.image_problem(seat) if with_images else None) or found.problem
    problem = problem or key_problem(seat) or _cap_problem(seat, found, bound, settings)
    warnings = list(found.warnings)
    if not problem and Charge.at_worst(seat, found.billing, bound, 1).usd != 0:
        if bound.doubt and seat.extra_body:
            warnings.append(f"its cost has no worst case, because {bound.doubt}")
        if bound.assumption and not bound.doubt:
            warnings.append(f"its cost has no ceiling and can pass a cap, because {bound.assumption}")
    return found.model_copy(update={"problem": problem, "warnings": warnings})


def _cap_problem(seat: Seat, found: Route, bound: Bound, settings: Settings) -> str | None:
    """Why one of the run's caps cannot hold for this seat."""
    way_out = "change the seat in the roster, or run without that cap"
    if settings.max_spend is not None:
        if Charge.at_worst(seat, found.billing, Bound(reply_tokens=1), 1).usd is None:
            return "its price is unknown, so --max-spend cannot hold for it; give it a `price` in the roster"
        if Charge.at_worst(seat, found.billing, bound, 1).usd is None:
            return f"--max-spend cannot hold for it, because {bound.doubt}; {way_out}"
    if bound.unknown_tokens and has_token_cap(seat, settings):
        return f"the roster's token_caps cannot hold for it, because {bound.unknown_tokens}; {way_out}"
    return None


def spent(run: RunDir) -> Iterator[Charge]:
    """Every call that this run has dispatched."""
    saved = {node.id: run.saved_replies(node.id) for node in run.dag.calls()}
    for entry in run.journal():
        if entry.attempt and entry.node in saved and entry.attempt.seat in run.dag.seats:
            charge = Charge(run.dag.seats[entry.attempt.seat], entry.worst_usd, entry.worst_tokens or 0)
            ended = saved[entry.node][entry.attempt.number - 1 : entry.attempt.number]
            yield charge.settled(ended[0].attempt) if ended else charge


@dataclass
class Plan:
    run: RunDir
    settings: Settings
    handlers: Handlers
    shared: Budget | None = None  # it already counts what this run has spent

    @property
    def dag(self) -> Dag:
        return self.run.dag

    @cached_property
    def routes(self) -> dict[str, Route]:
        shown = {name for node in self.dag.nodes if node.images for name in node.seats}
        return {
            name: route(seat, self.handlers, self.settings, with_images=name in shown)
            for name, seat in self.dag.seats.items()
        }

    @cached_property
    def pending(self) -> list[Node]:
        return [node for node in self.dag.calls() if not self.run.is_done(node.id)]

    def due(self, opening: Node | None = None) -> list[Node]:
        """The pending calls that nothing has ruled out, and that wait for no gate but `opening`."""
        nodes, run = self.dag.nodes, self.run
        unruled = [node.id for node in nodes if node.gate and node != opening and not run.is_done(node.id)]
        barred = self.dag.after(*unruled)
        for node in nodes:
            if node.unless and (node.unless in barred or run.halts(node.unless)):
                barred.add(node.id)
        return [node for node in self.pending if node.id not in barred and not run.is_done(node.id)]

    def first_calls(self, nodes: list[Node]) -> dict[str, list[Charge]]:
        """For each of these that still needs a call, what its first may be."""
        calls = {}
        for node in nodes:
            if not self._has_reply(node):
                # A node with `tries` chooses among its candidates as it runs. Any other begins with the first.
                seats = self.ready(node) if node.tries else self.ready(node)[:1]
                calls[self.key(node.id)] = [self.at_worst(node, seat) for seat in seats]
        return calls

    def block(self, seat: Seat, problem: str) -> None:
        self.routes[seat.name] = self.routes[seat.name].model_copy(update={"problem": problem})

    def ready(self, node: Node) -> list[Seat]:
        return [seat for seat in self.dag.candidates(node) if not self.routes[seat.name].problem]

    def succession(self, seat: Seat) -> list[Seat]:
        return [seat, *self.routes[seat.name].successors]

    def timeout_s(self, seat: Seat) -> float:
        return self.settings.seat_timeout or seat.timeout_s or self.handlers.of(seat).timeout_s

    def at_worst(self, node: Node, seat: Seat, *, repair: bool = False) -> Charge:
        quoted = [self.dag.candidates(self.dag.by_id[name]) for name in node.quotes] + ([[seat]] if repair else [])
        size = node.base_bytes + sum(
            max(self.handlers.planned_bound(each).reply_tokens for each in seats) for seats in quoted
        )
        size += vision.most_tokens(seat, self.run.request.images) if node.images else 0
        # A seat that speaks on the panel writes prose, and any other may be asked for JSON.
        bound = self.handlers.planned_bound(seat, with_schema=not node.letter)
        return Charge.at_worst(seat, self.routes[seat.name].billing, bound, size)

    def too_small(self) -> dict[str, int]:
        """The seats whose context window is unlikely to hold their packet and a reply, with those windows."""
        found = {}
        for node in self.pending:
            seat = self.dag.candidates(node)[0]
            if node.letter and (window := seat.context_window or self.routes[seat.name].context_window):
                reply = min(self.handlers.planned_bound(seat).reply_tokens, window // 4)
                images = vision.likely_tokens(self.run.request.images) if node.images else 0
                if node.base_bytes // BYTES_IN_A_TOKEN + images + reply > window:
                    found[seat.name] = window
        return found

    def is_capped(self, charge: Charge) -> bool:
        """Whether this call counts against a cap on money or tokens."""
        return (self.settings.max_spend is not None and charge.usd != 0) or has_token_cap(charge.seat, self.settings)

    def worst_case(self) -> list[Charge]:
        """Every call that the pending nodes may make: each candidate, and each one's repair."""
        charges = []
        for node in self.pending:
            seats = [self._dearest(node, seat) for seat in self.dag.candidates(node)]
            for seat in sorted(seats, key=lambda seat: -(self.at_worst(node, seat).usd or 0))[: node.tries]:
                charges.append(self.at_worst(node, seat))
                may_lack_vote = node.letter and self.run.request.brief.options
                if self.handlers.of(seat).repairs or may_lack_vote:
                    charges.append(self.at_worst(node, seat, repair=True))
        return charges

    def budget(self) -> Budget:
        return self.shared or Budget(self.settings, spent(self.run))

    def key(self, node: str) -> str:
        """The node's name in a budget, which other runs may share."""
        return f"{self.run.id}/{node}"

    def refusal(self) -> str | None:
        """Why the run must not start."""
        if not self.pending:
            return None
        due = {node.id for node in self.due()}
        first, quorum = self._first_seats(due)
        if len(first) < quorum:
            return (
                f"{len(first)} seats cannot reach the quorum of {quorum}. Add seats with --handler (five is best), "
                "or name one alone for a single answer."
            )
        unready = [node for node in first if node.id in due and not self.ready(node) and not self._has_reply(node)]
        if unready and len(first) - len(unready) < quorum:
            problems: dict[str | None, list[str]] = {}
            for node in unready:
                name = node.seats[node.skip]
                problems.setdefault(self.routes[name].problem, []).append(name)
            reasons = ". ".join(f"{', '.join(names)}: {problem}".rstrip(".") for problem, names in problems.items())
            return f"{len(first) - len(unready)} of {len(first)} seats are ready, and {quorum} must be. {reasons}."
        if excess := self.excess():
            other_way = "use fewer seats" if excess.cap == "max_calls" else "lower max_tokens"
            return f"The caps do not cover the planned calls: {excess}. Raise the cap, or {other_way}."
        return None

    def excess(self) -> Excess | None:
        """The cap that the calls which are now due would pass, if any."""
        return self.budget().would_pass(self.first_calls(self.due()))

    def _first_seats(self, due: set[str]) -> tuple[list[Node], int]:
        """The calls on which a start depends, and how many of them must be ready."""
        if not self.dag.rounds:  # a chain needs every link, and a build every role
            by_seat = {node.seats[0]: node for node in self.dag.links() or self.pending if node.id in due}
            return list(by_seat.values()), len(by_seat)
        for each in self.dag.rounds:
            if due.intersection(each.seats):
                return [self.dag.by_id[name] for name in each.seats], self.dag.quorum
        return [], 0

    def _dearest(self, node: Node, seat: Seat) -> Seat:
        """Of the seat and its successors. A cost that is unknown stays so."""
        if len(line := self.succession(seat)) == 1 or self.at_worst(node, seat).usd is None:
            return seat
        return max(line, key=lambda each: self.at_worst(node, each).usd or 0)

    def _has_reply(self, node: Node) -> bool:
        return any(saved.attempt.failure is None for saved in self.run.saved_replies(node.id))
