"""What the databases' proxies share: the open connections, and the hold on their writes."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from faultlab.app.services.client import Client

C = TypeVar("C", bound=Client)


class Connections:
    def __init__(self, writes_allowed: asyncio.Event | None = None) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._holds = 0
        self._writes_allowed = writes_allowed or asyncio.Event()
        self._writes_allowed.set()

    async def disconnect(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    @asynccontextmanager
    async def holding_writes(self) -> AsyncIterator[bool]:
        self._holds += 1
        self._writes_allowed.clear()
        try:
            yield True
        finally:
            self._holds -= 1
            if not self._holds:
                self._writes_allowed.set()

    def _serve(self, client: C, carry: Callable[[C], Coroutine[Any, Any, None]]) -> asyncio.Protocol:
        def accept(_: object, writer: asyncio.StreamWriter) -> None:
            client.writer = writer
            self._run(carry(client), writer.close)

        return asyncio.StreamReaderProtocol(client, accept)

    def _run(self, carrying: Coroutine[Any, Any, None], close: Callable[[], object]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(carrying))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: close())
        return task
