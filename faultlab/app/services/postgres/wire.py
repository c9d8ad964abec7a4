"""The proxy between the app and PostgreSQL."""

import asyncio
import ssl
from contextlib import suppress
from pathlib import Path

from faultlab.app.services.connections import Connections
from faultlab.app.services.database import Database
from faultlab.app.services.postgres.logins import Logins
from faultlab.app.services.postgres.wire_backend import Backend
from faultlab.app.services.postgres.wire_client import Client
from faultlab.app.services.postgres.wire_session import Session


class WireProxy(Connections):
    def __init__(self, database: Database, server_path: Path, tls: ssl.SSLContext, logins: Logins) -> None:
        self._logins = logins
        self._tls = tls
        self._database = database
        self._server_path = server_path
        super().__init__()

    async def dial(self) -> asyncio.Protocol:
        return self._serve(Client(self._tls), self._carry)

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
