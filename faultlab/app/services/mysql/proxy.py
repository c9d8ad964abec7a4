"""The proxy between the app and MySQL."""

import asyncio
from contextlib import suppress

from faultlab.app.errors import DatabaseError
from faultlab.app.services.connections import Connections
from faultlab.app.services.database import Database
from faultlab.app.services.mysql.catalogue import Catalogue
from faultlab.app.services.mysql.channel import Channel
from faultlab.app.services.mysql.server import Server
from faultlab.app.services.mysql.session import Session


class Proxy(Connections):
    def __init__(self, database: Database, server: Server, catalogue: Catalogue) -> None:
        self._database, self._server, self._catalogue = database, server, catalogue
        super().__init__()

    async def dial(self) -> asyncio.Protocol:
        client = Channel()
        task = self._run(self._carry(client), client.close)
        # What a client sent before it was killed must not run after it.
        client.on_end = task.cancel
        return client

    async def _carry(self, client: Channel) -> None:
        session = Session(self._database, self._server, self._catalogue, self._writes_allowed, client)
        upstream = Channel()
        upstream.on_end = client.stop_reading
        try:
            with suppress(OSError, EOFError, DatabaseError):
                await asyncio.get_running_loop().create_unix_connection(lambda: upstream, str(self._server.socket_path))
                await session.carry(upstream)
        finally:
            client.on_end = lambda: None
            upstream.close()
            client.close()
            # While it waits for a lock the server does not notice, and the transaction would keep its own locks.
            if thread := session.busy_thread:
                with suppress(DatabaseError):
                    await self._server.administer(f"kill {thread}")
                self._catalogue.forget()
