"""The proxy between the app and MongoDB."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from bson.errors import BSONError

from faultlab.app.services.mongodb.client import Client
from faultlab.app.services.mongodb.session import Session
from faultlab.app.services.mongodb.shared import Shared


class Proxy:
    def __init__(self, shared: Shared, tls: ssl.SSLContext) -> None:
        self._shared, self._tls = shared, tls
        self._connections: set[asyncio.Task[None]] = set()
        self._holds = 0
        shared.writes_allowed.set()

    async def dial(self) -> asyncio.Protocol:
        client = Client(self._tls)
        return asyncio.StreamReaderProtocol(client, lambda _, writer: self._accept(client, writer))

    async def disconnect_all(self) -> None:
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)
        self._shared.transactions.clear()
        self._shared.cut_again.clear()

    @asynccontextmanager
    async def holding_writes(self) -> AsyncIterator[bool]:
        self._holds += 1
        self._shared.writes_allowed.clear()
        try:
            yield True
        finally:
            self._holds -= 1
            if not self._holds:
                self._shared.writes_allowed.set()

    def _accept(self, client: Client, writer: asyncio.StreamWriter) -> None:
        client.writer = writer
        task = asyncio.create_task(self._carry(client))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _carry(self, client: Client) -> None:
        with suppress(OSError, EOFError):
            replies, server = await asyncio.open_unix_connection(self._shared.socket_path)
            session = Session(self._shared, client, replies, server)
            with closing(server), suppress(OSError, EOFError, BSONError):
                await session.carry()
            await session.abort_transactions()
        self._shared.monitors.wake_after_a_cut()
