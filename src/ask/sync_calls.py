"""Runs async work for a caller that waits for it, also where an event loop is already running, as in a notebook."""

import asyncio
import signal
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, TypeVar

from ask import system

T = TypeVar("T")

_WAKE_S = 0.1  # on Windows, Ctrl-C cannot interrupt a wait that has no end


def run(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C cancels the work, waits for it to clean up, and raises KeyboardInterrupt."""
    return _in_another_thread(work) if _loop_is_running() else asyncio.run(work)


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _in_another_thread(work: Coroutine[Any, Any, T]) -> T:
    """The caller's loop cannot be entered twice, so the work gets a loop of its own."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def drive() -> T:
        with asyncio.Runner(loop_factory=lambda: loop):
            return loop.run_until_complete(task)

    with _ctrl_c_raises(), ThreadPoolExecutor(1) as pool:
        try:
            ended = pool.submit(drive)
            while not ended.done():
                wait([ended], _WAKE_S)
        except BaseException:
            with suppress(RuntimeError):  # the work has just ended, and its loop is closed
                loop.call_soon_threadsafe(task.cancel)
            raise
    return ended.result()


def _ctrl_c_raises() -> AbstractContextManager[None]:
    """A loop's own handler, such as that of `asyncio.run`, only leaves word for the loop, which is blocked."""
    if not callable(signal.getsignal(signal.SIGINT)) or threading.current_thread() is not threading.main_thread():
        return nullcontext()
    return system.handling([signal.SIGINT], signal.default_int_handler)
