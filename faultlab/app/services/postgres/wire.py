"""The proxy between the app and PostgreSQL."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from faultlab.app.services.database import Database
from faultlab.app.services.postgres.logins import Logins
from faultlab.app.services.postgres.wire_backend import Backend
from faultlab.app.services.postgres.wire_client import Client
from faultlab.app.services.postgres.wire_session import Session


class WireProxy:
    def __init__(self, database: Database, server_path: Path, tls: ssl.SSLContext, logins: Logins) -> None:
        self._logins = logins
        self._tls = tls
        self._database = database
        self._server_path = server_path
        self._connections: set[asyncio.Task[None]] = set()
        self._holds = 0
        self._writes_allowed = asyncio.Event()
        self._writes_allowed.set()

    async def dial(self) -> asyncio.Protocol:
        client = Client(self._tls)
        return asyncio.StreamReaderProtocol(client, lambda _, writer: self._accept(client, writer))

    def close(self) -> None:
        for task in self._connections:
            task.cancel()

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

    def _accept(self, client: Client, writer: asyncio.StreamWriter) -> None:
        client.writer = writer
        task = asyncio.create_task(self._carry(client))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _carry(self, client: Client) -> None:
        with suppress(OSError, EOFError):
            startup = await self._logins.admit(await client.read_startup())
            answers, server = await asyncio.open_unix_connection(self._server_path)
            server.write(startup)
            backend = Backend(server, client)
            session = Session(backend, self._database, self._writes_allowed, client.gone)
            pumps = [
                asyncio.create_task(session.carry_requests(client)),
                asyncio.create_task(backend.carry_answers(answers)),
            ]
            try:
                ended, _ = await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.gather(*ended)
                client.end_tls()
            finally:
                server.close()
                for pump in pumps:
                    pump.cancel()
