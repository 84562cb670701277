"""The workflow of one call. Its order comes in parts, as signals, since a payload may not pass 2 MiB."""

from datetime import timedelta

from temporalio import workflow
from temporalio.client import WorkflowHandle
from temporalio.common import RetryPolicy

from ask.handlers.queue.messages import PART, WORKFLOW

ACTIVITY = "ask.answer.v1"
PART_BYTES = 500_000
SILENCE_S = 15  # a worker that is not heard from for this long is lost


@workflow.defn(name=WORKFLOW, sandboxed=False)
class CallWorkflow:
    def __init__(self) -> None:
        self._ordered = False

    @workflow.signal(name=PART)
    def part(self, index: int, count: int, data: bytes) -> None:
        self._ordered |= index == count - 1

    @workflow.run
    async def run(self, seconds: float) -> None:
        await workflow.wait_condition(lambda: self._ordered)
        await workflow.execute_activity(
            ACTIVITY,
            schedule_to_start_timeout=timedelta(seconds=seconds),
            start_to_close_timeout=timedelta(seconds=seconds + 2 * SILENCE_S),
            heartbeat_timeout=timedelta(seconds=SILENCE_S),
            retry_policy=RetryPolicy(maximum_attempts=1),  # only the call node may pay for a call again
        )


async def order_in(handle: WorkflowHandle[None, None]) -> bytes | None:
    """The packed order, if all of it has arrived. Parts come in turn, and a sender that was cut off starts over."""
    parts: list[bytes] = []
    async for event in handle.fetch_history_events():
        if (signal := event.workflow_execution_signaled_event_attributes).signal_name == PART:
            index, count, data = (payload.data for payload in signal.input.payloads)
            parts[int(index) :] = [data]
            if len(parts) == int(count):
                return b"".join(parts)
    return None
