"""The proxy between the app and Redis."""

import asyncio
import ssl
from contextlib import suppress

from faultlab import waits
from faultlab.app.errors import DatabaseError
from faultlab.app.services.client import Client
from faultlab.app.services.connections import Connections
from faultlab.app.services.database import Database
from faultlab.app.services.redis.backend import Backend
from faultlab.app.services.redis.moments import Moments
from faultlab.app.services.redis.pops import Pops, Unrecorded
from faultlab.app.services.redis.resp import encode
from faultlab.app.services.redis.server import Server
from faultlab.app.services.redis.session import Session


class Proxy(Connections):
    def __init__(self, database: Database, server: Server, tls: ssl.SSLContext) -> None:
        self.moments = Moments(server)
        self._database, self._server, self._tls = database, server, tls
        super().__init__()
        self._unrecorded: dict[bytes, Unrecorded] = {}

    async def dial(self) -> asyncio.Protocol:
        return self._serve(Client(self._tls), self._connect)

    async def disconnect(self) -> None:
        self._unrecorded.clear()
        await super().disconnect()

    async def _connect(self, client: Client) -> None:
        with suppress(OSError, EOFError, DatabaseError):
            replies, server = await asyncio.open_unix_connection(self._server.socket_path)
            try:
                server.write(encode([b"CLIENT", b"ID"]))
                if (line := await replies.readuntil()).startswith(b":"):
                    await self._carry(client, replies, server, int(line[1:]))
            finally:
                server.close()

    async def _carry(
        self, client: Client, replies: asyncio.StreamReader, server: asyncio.StreamWriter, client_id: int
    ) -> None:
        backend = Backend(server, client)
        pops = Pops(self._server, backend, client_id, self._unrecorded)
        session = Session(client, backend, pops, self.moments, self._database, self._writes_allowed)
        asking = asyncio.create_task(session.carry_requests())
        answering = asyncio.create_task(backend.carry_replies(replies))
        try:
            await asyncio.wait([asking, answering], return_when=asyncio.FIRST_COMPLETED)
            if not asking.done() or asking.exception():
                client.writer.close()
            asking.cancel()
            await pops.put_back()
            if not answering.done() and not client.writer.is_closing():
                # A client may close its half of the connection, and still wait for the replies.
                server.write_eof()
                await asyncio.wait([answering], timeout=waits.SERVER_DISCONNECT)
        finally:
            asking.cancel()
            answering.cancel()
            for ended in await asyncio.gather(asking, answering, return_exceptions=True):
                if isinstance(ended, Exception) and not isinstance(ended, OSError | DatabaseError):
                    raise ended
