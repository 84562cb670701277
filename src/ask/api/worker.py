"""A worker: it answers a queue's calls with the seats of its own roster and its own keys."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager

from ask.api.doctor import examine
from ask.clock import TimeLimit
from ask.handlers.base import Handler, Progress
from ask.handlers.guarded_call import CallResult, ReplyCollector, call_handler
from ask.handlers.keys import Keyring
from ask.handlers.queue import find_server
from ask.handlers.queue.messages import NEEDS_IMAGES, STATED, Order, Report
from ask.handlers.registry import Handlers
from ask.records.call import Bound, Call, Failure, Reply
from ask.records.errors import BadInput, did_you_mean
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.request.seats import Seating

_TEMPORAL_SECRETS = {"TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA"}


def seats_for(queue: str, seating: Seating, names: Sequence[str]) -> dict[str, Seat]:
    """The roster's seats, or those of them that are named, but for those that it gives to another queue."""
    roster = seating.roster
    if not roster.path:
        raise BadInput("A worker runs only the seats of its own roster, and there is none. Write one with `init`.")
    seats = {name: seating.seat(name) for name in roster.seats}
    ours = {name: s for name, s in seats.items() if not s.queue or (s.queue, s.worker_seat) == (queue, name)}
    for name in names:
        if name not in ours:
            raise BadInput(
                f"--handler: {roster.path} has no seat {name!r} for queue {queue}.{did_you_mean(name, ours)}"
            )
    if not ours:
        raise BadInput(f"{roster.path} has no seat for queue {queue}. Add one, or check the queue's name.")
    return {name: ours[name].model_copy(update={"queue": None}) for name in names or ours}


def _excess(bound: Bound, allowed: Bound, prompt: str) -> str | None:
    """How the worker's request could use more than the run has kept room for."""
    size = len(prompt.encode())
    if doubt := bound.unknown_tokens or (None if allowed.unknown_price else bound.unknown_price):
        return doubt
    if bound.output_tokens > allowed.output_tokens:
        return f"it may write {bound.output_tokens:,} tokens, and the run counts on {allowed.output_tokens:,}"
    if (read := bound.input_tokens(size)) > allowed.input_tokens(size):
        return f"it may read {read:,} tokens, and the run counts on {allowed.input_tokens(size):,}"
    return None


class Worker:
    def __init__(self, queue: str, seats: dict[str, Seat], settings: Settings, log: Callable[[str], None]) -> None:
        try:
            self.server = find_server()
        except BadInput as error:
            raise BadInput(f"No worker can start: {error}.") from error
        self.health = examine(list(seats.values()), settings)
        self.queue, self._seats, self._log = queue, seats, log
        self._handlers, self._keys = Handlers(settings), Keyring()
        self._limits: set[TimeLimit] = set()
        self._abandoned = False

    async def prepare(self, progress: Progress) -> None:
        """Read the keys and do the downloads, so that no call waits for them. What fails is told in `health`."""
        by_handler: dict[Handler, list[Seat]] = {}
        for seat in (self._seats[row.seat] for row in self.health if row.ready):
            try:
                self._keys.read(seat)
                by_handler.setdefault(self._handlers.of(seat), []).append(seat)
            except Failure as failure:
                self._block([seat], failure)
        for handler, seats in by_handler.items():
            try:
                await handler.prepare(seats, progress)
            except Failure as failure:
                self._block(seats, failure)

    def serving(self, at_once: int) -> AbstractAsyncContextManager[None]:
        from ask.handlers.queue.worker import serving

        return serving(self.server, self.queue, at_once, self._answer)

    def abandon(self) -> None:
        """End the calls in progress, each with a report that says so."""
        self._abandoned = True
        for limit in self._limits:
            limit.expire()

    async def close(self) -> None:
        await self._handlers.close()

    def _block(self, seats: list[Seat], failure: Failure) -> None:
        names, update = {seat.name for seat in seats}, {"ready": False, "problem": failure.detail}
        self.health = [row.model_copy(update=update) if row.seat in names else row for row in self.health]

    async def _answer(self, order: Order, notes: ReplyCollector) -> Report:
        clock = asyncio.get_running_loop().time
        began = clock()
        try:
            result = await self._call(self._seat_for(order), order, notes)
        except Failure as refusal:
            result = CallResult.failed(refusal, notes)
        report = Report(reply=result.reply)
        if failure := result.failure:
            report = Report(
                failure=failure.outcome,
                detail=f"on its worker: {result.detail}",
                reply=result.reply,
                retry_after=failure.retry_after,
                lasting=failure.lasting,
                unbilled=failure.unbilled,
                remedy=failure.remedy,
            )
        ending = f"{report.failure} {report.detail}" if report.failure else "replied"
        self._log(f"{order.seat[:200]}, after {clock() - began:.1f} s: {ending}")
        return report

    def _seat_for(self, order: Order) -> Seat:
        def refused(why: str) -> Failure:
            return Failure("blocked", why, unbilled=True)

        if not (seat := self._seats.get(order.seat)):
            raise refused(f"the roster has no seat {order.seat!r} for this queue; add it there, or set worker_seat")
        if problem := next(row.problem for row in self.health if row.seat == order.seat):
            raise refused(f"{problem.rstrip('.')}, then start the worker again")
        own = seat.model_dump(include=STATED) | NEEDS_IMAGES
        if key := next((key for key, value in order.stated.items() if own.get(key) != value), None):
            raise refused(f"its {key} is {own.get(key) or 'not set'}, not {order.stated[key]}; make the rosters agree")
        if order.images and (problem := self._handlers.image_problem(seat)):
            raise refused(problem)
        # The run's budget counts on its own cap.
        cap = min(filter(None, (seat.max_tokens, order.max_tokens)), default=None)
        seat = seat.model_copy(update={"max_tokens": cap})
        bound = self._handlers.of(seat).call_bound(seat, order.reply_schema)
        if order.allowed and (excess := _excess(bound, order.allowed, order.prompt)):
            raise refused(f"the run's caps cannot hold for it, because {excess}; make the rosters agree")
        return seat

    async def _call(self, seat: Seat, order: Order, notes: ReplyCollector) -> CallResult:
        await self._keys.renew(seat)
        handler = self._handlers.of(seat)
        seconds = min(order.seconds, seat.timeout_s or handler.timeout_s)
        limit = TimeLimit(seconds)
        call = Call(
            seat=seat,
            prompt=order.prompt,
            images=order.images,
            deadline=asyncio.get_running_loop().time() + seconds,
            is_out_of_time=limit.expired,
            key=self._keys.read(seat),
            key_variables=frozenset(
                {name for each in self._seats.values() for name in each.key_variables} | _TEMPORAL_SECRETS
            ),
            schema=order.reply_schema,
            grammar=order.grammar,
            seed=order.seed,
            resume_token=order.resume_token or None,
        )

        def why_late() -> Failure:
            if self._abandoned:
                return Failure("failed", "it was stopped during the call; ask again with `run --retry`")
            return Failure("timed_out", f"no finished reply in {seconds:.0f} s; raise the seat's timeout_s")

        def complete(reply: Reply) -> Reply:
            return reply.model_copy(update={"repairable": reply.repairable and handler.repairs})

        self._limits.add(limit)
        try:
            return await call_handler(handler, call, notes, limit, why_late=why_late, complete=complete)
        finally:
            self._limits.discard(limit)
