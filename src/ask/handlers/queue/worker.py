"""One call from the worker's side: fetch its order, be heard from while it is answered, and report."""

import asyncio
import base64
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import timedelta

from temporalio import activity
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.service import RPCError
from temporalio.worker import Worker

from ask.handlers.guarded_call import ReplyCollector
from ask.handlers.queue.messages import Order, Report
from ask.handlers.queue.server import Server, Unreachable
from ask.handlers.queue.workflow import ACTIVITY, CallWorkflow, order_in
from ask.records.errors import BadInput

_BEAT_S = 1.0
_SCREENSHOT_BYTES = 700_000  # what fits in a payload beside the longest reply


class Notes(ReplyCollector):
    """Takes what the worker's handler emits."""

    def __init__(self) -> None:
        super().__init__()
        self.news = Report()
        self.picture: str | None = None

    def status(self, words: str) -> None:
        self.news = self.news.model_copy(update={"status": words})

    def resume_token(self, token: str) -> None:
        self.news = self.news.model_copy(update={"resume_token": token})
        activity.heartbeat(self.news.packed())

    def screenshot(self, png: bytes) -> None:
        if len(png) <= _SCREENSHOT_BYTES:
            self.picture = base64.b64encode(png).decode()


@asynccontextmanager
async def serving(
    server: Server, queue: str, at_once: int, answer: Callable[[Order, Notes], Awaitable[Report]]
) -> AsyncIterator[None]:
    """Answer the queue's calls. The end of the block waits for those that have begun."""
    try:
        client = await server.client()
        await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=client.namespace))
    except Unreachable as error:
        raise BadInput(f"The worker {error}.") from error
    except RPCError as error:
        said = f"The Temporal server at {server.place} said: {error.message.rstrip('.')}"
        raise BadInput(f"{said}. Check TEMPORAL_NAMESPACE and its key.") from error

    @activity.defn(name=ACTIVITY)
    async def take_call() -> bytes:
        notes = Notes()

        async def beat() -> None:
            while True:
                activity.heartbeat(notes.news.packed())
                await asyncio.sleep(_BEAT_S)

        beating = asyncio.create_task(beat())
        try:
            order = Order.unpacked(await order_in(client.get_workflow_handle(activity.info().workflow_id or "")) or b"")
            notes.resume_token(order.resume_token or "")
            report = await answer(order, notes)
        finally:
            beating.cancel()
        noted = {"resume_token": notes.news.resume_token, "screenshot_base64": notes.picture}
        return report.model_copy(update=noted).packed()

    async with Worker(
        client,
        task_queue=queue,
        identity=f"{socket.gethostname()}:{os.getpid()}",
        workflows=[CallWorkflow],
        activities=[take_call],
        max_concurrent_activities=at_once,
        max_cached_workflows=0,  # a cached workflow would wait for its worker, even a dead one
        disable_eager_activity_execution=True,
        max_heartbeat_throttle_interval=timedelta(seconds=_BEAT_S),
        graceful_shutdown_timeout=timedelta(days=30),
    ):
        yield
