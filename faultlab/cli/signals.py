"""Ctrl-C, SIGTERM and SIGHUP stop the work, and cannot stop its result from being saved."""

import asyncio
import signal
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


@contextmanager
def handled(act: Callable[[], object]) -> Iterator[None]:
    with ExitStack() as restore:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup, the run is meant to outlive its terminal.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                restore.callback(signal.signal, number, signal.signal(number, lambda *_: act()))
        yield


@contextmanager
def held() -> Iterator[None]:
    with handled(lambda: None):
        yield


def until_interrupted(work: Coroutine[Any, Any, T]) -> T | None:
    """None after a signal, once all that was started has been stopped."""

    async def guarded() -> T:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()
        with handled(lambda: loop.call_soon_threadsafe(task.cancel)):
            return await task

    try:
        return asyncio.run(guarded())
    except (asyncio.CancelledError, KeyboardInterrupt):
        return None
