"""The proxy between the app and MongoDB."""

import asyncio
import ssl
from contextlib import closing, suppress

from bson.errors import BSONError

from faultlab.app.services.connections import Connections
from faultlab.app.services.mongodb.client import Client
from faultlab.app.services.mongodb.session import Session
from faultlab.app.services.mongodb.shared import Shared


class Proxy(Connections):
    def __init__(self, shared: Shared, tls: ssl.SSLContext) -> None:
        self._shared, self._tls = shared, tls
        super().__init__(shared.writes_allowed)

    async def dial(self) -> asyncio.Protocol:
        return self._serve(Client(self._tls), self._carry)

    async def disconnect(self) -> None:
        await super().disconnect()
        self._shared.transactions.clear()
        self._shared.cut_again.clear()

    async def _carry(self, client: Client) -> None:
        with suppress(OSError, EOFError):
            replies, server = await asyncio.open_unix_connection(self._shared.socket_path)
            session = Session(self._shared, client, replies, server)
            with closing(server), suppress(OSError, EOFError, BSONError):
                await session.carry()
            await session.abort_transactions()
        self._shared.monitors.wake_after_a_cut()
