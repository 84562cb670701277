"""One call from the run's side: hand it to the queue, or find it there, and wait for its report."""

import asyncio
import base64
import math
import secrets
from contextlib import suppress
from datetime import timedelta

from temporalio.api.enums.v1 import EventType, PendingActivityState, TaskQueueType, TimeoutType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflow.v1 import PendingActivityInfo
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowHandle
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from ask.handlers.base import Emit
from ask.handlers.queue.messages import NEEDS_IMAGES, PART, STATED, WORKFLOW, Order, Report
from ask.handlers.queue.server import Server, Unreachable
from ask.handlers.queue.workflow import PART_BYTES, SILENCE_S, order_in
from ask.records.base import sha256
from ask.records.call import Call, Failure, Reply

Handle = WorkflowHandle[None, None]

_POLL_S = 2.0
_UNSERVED_S = 10.0  # time for a worker that was started together with the run
_WITHDRAWING_S = 3.0
_LONGEST_S = 30 * 86_400.0
_PASSING = {
    RPCStatusCode.UNAVAILABLE,
    RPCStatusCode.DEADLINE_EXCEEDED,
    RPCStatusCode.RESOURCE_EXHAUSTED,
    RPCStatusCode.CANCELLED,
    RPCStatusCode.UNKNOWN,
}


class RemoteCall:
    def __init__(self, server: Server, call: Call, emit: Emit) -> None:
        self._server, self._call, self._emit = server, call, emit
        self._queue = call.seat.queue or ""
        # So that a token collects nothing but the answer to this prompt from this seat.
        self._prefix = f"ask-{sha256(f'{self._queue} {call.seat.worker_seat} {sha256(call.prompt)}')[:16]}-"

    async def run(self) -> Reply:
        token, report = self._call.resume_token or "", None
        if token.startswith(self._prefix):
            self._emit.resume_token(token)
            report = await self._report_of(token)
        # These two have no answer to collect, and whoever resumes or retries wants one.
        if report is None or report.failure in ("timed_out", "stale_tab"):
            try:
                await self._server.client()
            except Unreachable as error:
                raise Failure("failed", str(error), retry_after=0, unbilled=True) from error
            self._emit.resume_token(token := self._prefix + secrets.token_hex(8))
            report = await self._report_of(token, report.resume_token if report else None)
        if report.screenshot_base64:
            self._emit.screenshot(base64.b64decode(report.screenshot_base64))
        if report.failure is None:
            return report.reply
        if report.retry_after is not None:
            self._emit.resume_token("")  # or the next try would collect this failure again
        facts = report.model_dump(include={"retry_after", "lasting", "unbilled"})
        raise Failure(report.failure, report.detail, reply=report.reply, remedy=report.remedy, **facts)

    async def _report_of(self, token: str, inner_token: str | None = None) -> Report:
        """Every step can be taken twice, so while the server is away this only has to wait and begin again."""
        while True:
            try:
                client = await self._server.client()
                handle = client.get_workflow_handle(token)
                try:
                    await self._hand_over(client, handle, inner_token)
                    return await self._followed(client, handle)
                except asyncio.CancelledError:
                    with suppress(RPCError, TimeoutError):
                        await asyncio.wait_for(_withdraw(handle), _WITHDRAWING_S)
                    raise
            except (Unreachable, RPCError) as error:
                if isinstance(error, RPCError) and error.status not in _PASSING:
                    said = f"the Temporal server at {self._server.place} said: {error.message.rstrip('.')}"
                    raise Failure("blocked", f"{said}; check TEMPORAL_NAMESPACE and its key") from error
            self._emit.status(f"waiting for the Temporal server at {self._server.place}")
            await asyncio.sleep(_POLL_S)

    async def _hand_over(self, client: Client, handle: Handle, inner_token: str | None) -> None:
        call, seat = self._call, self._call.seat
        seconds = min(max(call.deadline - asyncio.get_running_loop().time(), 1), _LONGEST_S)
        try:
            await client.start_workflow(
                WORKFLOW,
                seconds,
                id=handle.id,
                task_queue=self._queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                execution_timeout=timedelta(seconds=2 * seconds + 4 * SILENCE_S),
            )
        except WorkflowAlreadyStartedError:
            if await order_in(handle):
                return
        data = Order(
            seat=seat.worker_seat or seat.name,
            stated=seat.model_dump(include=STATED, exclude_defaults=True) | (NEEDS_IMAGES if call.images else {}),
            max_tokens=seat.max_tokens,
            allowed=call.allowed,
            prompt=call.prompt,
            images=list(call.images),
            seconds=seconds,
            reply_schema=call.schema,
            grammar=call.grammar,
            seed=call.seed,
            resume_token=inner_token,
        ).packed()
        count = math.ceil(len(data) / PART_BYTES)
        try:
            for index in range(count):
                await handle.signal(PART, args=[index, count, data[index * PART_BYTES : (index + 1) * PART_BYTES]])
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:  # it has ended, and its history says how
                raise

    async def _followed(self, client: Client, handle: Handle) -> Report:
        clock = asyncio.get_running_loop().time
        ending, patience = asyncio.create_task(self._ending(handle)), clock() + _UNSERVED_S
        self._emit.status(f"sent to queue {self._queue}")
        try:
            while not (await asyncio.wait([ending], timeout=_POLL_S))[0]:
                if begun := await _begun(handle):
                    news = [Report.unpacked(each.data).status for each in begun.heartbeat_details.payloads]
                    self._emit.status(f"{''.join(news) or 'sending'} on {begun.last_worker_identity}")
                    continue
                self._emit.status(f"waiting for a worker on queue {self._queue}")
                if clock() > patience and not await self._is_served(client) and await _withdraw(handle):
                    detail = f"no worker serves queue {self._queue}; start one with `worker --queue {self._queue}`"
                    return Report(failure="blocked", detail=detail, unbilled=True)
            return ending.result()
        finally:
            ending.cancel()

    async def _ending(self, handle: Handle) -> Report:
        """It is read from the history, because with its last worker gone a workflow never gets to its result."""
        async for event in handle.fetch_history_events(wait_new_event=True):
            if report := self._report_in(event):
                return report
        detail = f"its workflow {handle.id} was ended before a worker answered; ask again with `run --retry`"
        return Report(failure="timed_out", detail=detail)

    def _report_in(self, event: HistoryEvent) -> Report | None:
        if event.event_type == EventType.EVENT_TYPE_ACTIVITY_TASK_COMPLETED:
            return Report.unpacked(event.activity_task_completed_event_attributes.result.payloads[0].data)
        if event.event_type == EventType.EVENT_TYPE_ACTIVITY_TASK_FAILED:
            reason = event.activity_task_failed_event_attributes.failure.message
            return Report(failure="failed", detail=f"its worker broke ({reason}); see that worker's output")
        if event.event_type != EventType.EVENT_TYPE_ACTIVITY_TASK_TIMED_OUT:
            return None
        timeout = event.activity_task_timed_out_event_attributes.failure.timeout_failure_info
        if timeout.timeout_type == TimeoutType.TIMEOUT_TYPE_SCHEDULE_TO_START:
            detail = f"no worker on queue {self._queue} was free in time; start more, or raise --seat-timeout"
            return Report(failure="timed_out", detail=detail, unbilled=True)
        token = next((Report.unpacked(each.data).resume_token for each in timeout.last_heartbeat_details.payloads), "")
        return Report(
            failure="stale_tab" if token else "failed",  # a chat site may still have the answer
            detail=f"its worker on queue {self._queue} was lost during the call; ask again with `run --retry`",
            resume_token=token,
        )

    async def _is_served(self, client: Client) -> bool:
        """A worker with no room for a call still asks for workflow tasks."""
        request = DescribeTaskQueueRequest(
            namespace=client.namespace,
            task_queue=TaskQueue(name=self._queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        return bool((await client.workflow_service.describe_task_queue(request, retry=True)).pollers)


async def _begun(handle: Handle) -> PendingActivityInfo | None:
    pending = (await handle.describe()).raw_description.pending_activities
    return next((each for each in pending if each.state == PendingActivityState.PENDING_ACTIVITY_STATE_STARTED), None)


async def _withdraw(handle: Handle) -> bool:
    """Take back a call that no worker has begun. One that has begun is paid for, so it is left to be collected."""
    if await _begun(handle):
        return False
    await handle.terminate(reason="the run no longer waits for it")
    return True
