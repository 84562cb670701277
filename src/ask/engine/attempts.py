"""One node's calls to models. Each is journalled before it is sent and saved when it ends, so none is paid twice."""

import asyncio
import string
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from ask import key_gate, rundir
from ask.clock import TimeLimit, awake_time
from ask.engine.budget import Charge
from ask.engine.execution import Execution
from ask.engine.tasks import Place, Question
from ask.handlers import prices, vision
from ask.handlers.guarded_call import CallResult, ReplyCollector, call_handler, masked_reply
from ask.key_gate import Origin
from ask.records.base import sha256
from ask.records.call import Bound, Call, Failure, Prompt, Reply
from ask.records.image import Image
from ask.records.receipt import Attempt, Glimpse, SavedReply
from ask.records.seat import Seat
from ask.rundir import attempt_file, node_file

Purpose = Literal["ask", "repair"]

_WHAT_IS_ASKED_FOR = {"provider", "model", "base_url", "wire", "key_env", "key_command", "headers", "extra_body"}
_DETAIL_CHARS = 600
_GLIMPSE_CHARS, _GLIMPSE_S = 1200, 0.25
_SEARCHED_CHARS = 30_000  # enough to reach the opening of a private key
_KEY_CHARS = string.ascii_letters + string.digits + string.punctuation


class Attempts:
    def __init__(self, execution: Execution, question: Question) -> None:
        self.execution, self.question = execution, question
        self.run, self.node = execution.run, question.node.id
        self.saved = self.run.saved_replies(self.node)
        entries = [entry for entry in execution.journal if entry.node == self.node]
        self.tokens = {entry.seat: entry.token for entry in entries if entry.event == "token"}
        for entry in entries:
            if entry.attempt and entry.attempt.number > len(self.saved):  # in flight when its process died
                lost = {"failure": "interrupted", "detail": "the run was killed during this call"}
                self._save(SavedReply(attempt=entry.attempt.model_copy(update=lost)))
        self._unused = [saved for saved in self.saved if saved.attempt.failure != "interrupted"]
        # Done once no more is to be asked. For a part of the synthesis that is never.
        self.early_end = (
            asyncio.get_running_loop().create_future() if question.closing else execution.early_ends.of(self.node)
        )

    def is_over(self) -> bool:
        """Whether no call may be made, and no reply of an earlier process is left to use."""
        return self.early_end.done() and not self._unused

    def earlier(self, seat: Seat, prompt: Prompt) -> SavedReply | None:
        """What an earlier process got for this same call."""
        for saved in self._unused:
            if self._was_to(seat, saved) and saved.attempt.prompt_sha256 == self._measured(prompt)[1]:
                self._unused.remove(saved)
                return saved
        return None

    def worth_asking(self, succession: list[Seat]) -> list[Seat]:
        """These, from the first that an earlier process asked, or else the first that no call has found retired."""
        for place, seat in enumerate(succession):
            if any(self._was_to(seat, saved) for saved in self._unused):
                return succession[place:]
        for place, seat in enumerate(succession[:-1]):
            if self._offered_as(seat) not in self.execution.pool.retired_models:
                return succession[place:]
        return succession[-1:]

    def _was_to(self, seat: Seat, saved: SavedReply) -> bool:
        return (saved.attempt.seat, saved.attempt.model) == (seat.name, self._successor(seat))

    def _successor(self, seat: Seat) -> str | None:
        """Its model, if that is a successor and not the one that was planned."""
        return None if seat.model == self.run.dag.seats[seat.name].model else seat.model

    def _offered_as(self, seat: Seat) -> str:
        return seat.model_dump_json(include=_WHAT_IS_ASKED_FOR)

    async def wait_for_another_call(self, seat: Seat, served: int) -> None:
        """Until its provider has served more than that many, or has none in flight. Raises Failure if it gets late."""
        await self._in_time(self.execution.budget.outlast(seat.provider, served))

    async def _in_time(self, wait: Awaitable[None]) -> None:
        try:
            with self._brought_forward(TimeLimit(self.execution.time_left())) as limit:
                async with limit:
                    await wait
        except TimeoutError:
            raise self.execution.unsent(self.early_end) from None

    async def send(self, seat: Seat, prompt: Prompt, purpose: Purpose, timeout_s: float) -> SavedReply:
        """Make one call. Without making it, raises OverBudget, or Failure if it is late or its account is closed."""
        execution, route = self.execution, self.execution.plan.routes[seat.name]
        await execution.keys.renew(seat)
        size, digest = self._measured(prompt)
        bound = execution.plan.handlers.of(seat).call_bound(seat, self.question.schema)
        images = self._images(purpose)
        charge = Charge.at_worst(seat, route.billing, bound, size + vision.most_tokens(seat, images))
        allowed = bound if execution.plan.is_capped(charge) else None
        await self._in_time(execution.budget.admit(execution.plan.key(self.node), charge))
        if closed := execution.pool.closed(seat, execution.plan):
            execution.budget.withdraw(charge)
            raise closed

        number = len(self.saved) + 1
        attempt = Attempt(
            number=number,
            seat=seat.name,
            model=self._successor(seat),
            purpose=purpose,
            prompt_sha256=digest,
            images=[image.sha256 for image in images],
            billing=route.billing,
        )
        try:
            if purpose == "repair":
                self.run.write(attempt_file(self.node, number, rundir.PROMPT), str(prompt))
            with self.question.workspace(seat) as place:
                worst = {"worst_usd": charge.usd, "worst_tokens": charge.tokens}
                self.run.log("dispatch", node=self.node, attempt=attempt, **worst)
                saved = await self._exchange(seat, prompt, attempt, timeout_s, place, allowed)
                attempt = saved.attempt
        finally:  # other runs may go on under this budget
            execution.budget.settle(charge, attempt)
        if saved.lasting and saved.attempt.failure not in (None, "interrupted"):
            execution.pool.closed_accounts[route.account or seat.name] = Failure(saved.attempt.failure, attempt.detail)
        if saved.remedy and saved.remedy.another_model:
            execution.pool.retired_models.add(self._offered_as(seat))
        return saved

    def _images(self, purpose: Purpose) -> list[Image]:
        """A seat's repair has only its own answer. Any other repeats the first prompt, and so needs the images too."""
        wanted = self.question.node.images and (purpose == "ask" or not self.question.packet)
        return self.run.request.images if wanted else []

    def _measured(self, prompt: Prompt) -> tuple[int, str]:
        """Its bytes and its hash."""
        data = str(prompt).encode()
        return len(data), self.run.hash_of(data)

    @contextmanager
    def _brought_forward(self, limit: TimeLimit) -> Iterator[TimeLimit]:
        """Inside this block, an early end makes the limit run out at once."""

        def expire(_: object) -> None:
            limit.expire()

        self.early_end.add_done_callback(expire)
        try:
            yield limit
        finally:
            self.early_end.remove_done_callback(expire)

    async def _exchange(
        self, seat: Seat, prompt: Prompt, attempt: Attempt, timeout_s: float, place: Place | None, allowed: Bound | None
    ) -> SavedReply:
        execution, began, emit = self.execution, awake_time(), _RunEmit(self, seat, attempt)
        allowed_s = min(timeout_s, execution.time_left())
        limit = TimeLimit(allowed_s)
        parent = self.run.request.parent
        call = Call(
            seat=seat,
            prompt=prompt,
            images=self._images(attempt.purpose),
            deadline=asyncio.get_running_loop().time() + allowed_s,
            allowed=allowed,
            is_out_of_time=limit.expired,
            key=execution.keys.read(seat),
            key_variables=self.run.request.key_variables,
            schema=self.question.schema,
            grammar=self.question.grammar if attempt.purpose == "ask" else None,
            workspace=place.folder if place else None,
            seed=int(sha256(f"{self.run.request.seed} {self.node} {attempt.number} {parent}")[:7], 16),
            # A queue's token says which prompt it is for, so it can collect a repair too.
            resume_token=self.tokens.get(seat.name) if attempt.purpose == "ask" or seat.queue else None,
        )

        def why_late() -> Failure:
            if self.early_end.done():
                return self.early_end.result().sent
            if allowed_s < timeout_s:
                return Failure("timed_out", "the run's deadline ran out; raise --execution-timeout-seconds")
            seconds = execution.plan.timeout_s(seat)
            return Failure("timed_out", f"no finished reply in {seconds:g} s; raise --seat-timeout")

        def complete(reply: Reply) -> Reply:
            return reply.model_copy(update={"edits": place.edits() if place and place.edits else None})

        def keep(result: CallResult) -> SavedReply:
            fields = {"seconds": round(awake_time() - began, 3), "window_id": emit.window_id}
            return self._keep(seat, attempt.model_copy(update=fields), result)

        handler = execution.plan.handlers.of(seat)
        emit.status("sending")
        try:
            with self._brought_forward(limit):
                return keep(await call_handler(handler, call, emit, limit, why_late=why_late, complete=complete))
        except asyncio.CancelledError:
            attempt = attempt.model_copy(update={"failure": "interrupted", "detail": "the run was stopped"})
            if partial := keep(CallResult(masked_reply(emit.reply(), cut=True))).reply.text:
                self.run.write(node_file(self.node, rundir.RAW_RESPONSE), partial)
            raise
        finally:
            emit.close()

    def _keep(self, seat: Seat, attempt: Attempt, result: CallResult) -> SavedReply:
        reply, failure = result.reply.with_plausible_figures(), result.failure
        fields: dict[str, Any] = {"usage": reply.usage}
        if reply.cost_usd is not None:
            fields |= {"cost_usd": reply.cost_usd, "price_source": "the provider's own figure"}
        elif cost := prices.cost(seat, reply.usage, reply.served_model):
            fields |= {"cost_usd": cost.usd, "price_source": cost.source}
        if failure is None:
            return self._save(SavedReply(attempt=attempt.model_copy(update=fields), reply=reply))
        fields |= {"failure": failure.outcome, "detail": _clipped(result.detail), "unbilled": failure.unbilled}
        attempt = attempt.model_copy(update=fields)
        next_steps = {"retry_after": failure.retry_after, "lasting": failure.lasting, "remedy": failure.remedy}
        return self._save(SavedReply(attempt=attempt, reply=reply).model_copy(update=next_steps))

    def _save(self, saved: SavedReply) -> SavedReply:
        self.run.write(attempt_file(self.node, saved.attempt.number), saved.to_json())
        self.saved.append(saved)
        return saved


def _clipped(detail: str) -> str:
    """One line. The middle goes, since the end says what to change."""
    detail, half = " ".join(detail.split()), _DETAIL_CHARS // 2
    return detail if len(detail) <= _DETAIL_CHARS else f"{detail[:half]} … {detail[-half:]}"


class _RunEmit(ReplyCollector):
    """Takes what a handler emits during one call, and passes it on to the watcher and the run directory."""

    def __init__(self, attempts: Attempts, seat: Seat, attempt: Attempt) -> None:
        super().__init__()
        self._attempts, self._seat, self._attempt = attempts, seat, attempt
        self.window_id: int | None = None
        self._doing = ""
        self._due: asyncio.TimerHandle | None = None

    def status(self, words: str) -> None:
        node = self._attempts.question.node
        is_own_node = node.letter and self._seat.name == node.seats[0]  # whose label already names the seat
        doing = f"{words} (repair)" if self._attempt.purpose == "repair" else words
        self._doing = (doing if is_own_node else f"{self._seat.name} {doing}").strip()
        self._attempts.execution.watcher.working(node.id, self._doing, self.chars)
        self._due = self._due or asyncio.get_running_loop().call_later(_GLIMPSE_S, self._leave_glimpse)

    def _leave_glimpse(self) -> None:
        self._due = None
        # The last word is held back, since half a key cannot be recognised.
        recent = key_gate.masked(self.text_so_far()[-_SEARCHED_CHARS:], Origin.MODEL, cut=True)
        tail = recent.rstrip(_KEY_CHARS)[-_GLIMPSE_CHARS:].encode(errors="replace").decode()
        glimpse = Glimpse(doing=key_gate.masked(self._doing, Origin.PROGRAM), chars=self.chars, tail=tail)
        self._attempts.run.leave_glimpse(self._attempts.node, glimpse)

    def close(self) -> None:
        if self._due:
            self._due.cancel()
        self._attempts.run.leave_glimpse(self._attempts.node, None)

    def resume_token(self, token: str) -> None:
        self._attempts.tokens[self._seat.name] = token
        try:
            self._attempts.run.log("token", node=self._attempts.node, seat=self._seat.name, token=token)
        except OSError as error:
            self.disk_error = error
            raise

    def screenshot(self, png: bytes) -> None:
        self._attempts.run.write(attempt_file(self._attempts.node, self._attempt.number, "png"), png)

    def window(self, window_id: int) -> None:
        self.window_id = window_id
