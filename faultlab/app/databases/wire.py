"""The proxy between the app and PostgreSQL."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from faultlab.app.databases.database import Database
from faultlab.app.databases.wire_backend import Backend
from faultlab.app.databases.wire_session import Session

_ENCRYPTION_REQUESTS = {(80877103).to_bytes(4), (80877104).to_bytes(4)}


class _Requests(asyncio.StreamReader):
    """Tells of the client's leaving at once, even while nobody is reading."""

    def __init__(self) -> None:
        super().__init__()
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def feed_eof(self) -> None:
        super().feed_eof()
        if not self.gone.done():
            self.gone.set_result(None)

    def set_exception(self, exc: Exception) -> None:
        self.feed_eof()


class WireProxy:
    def __init__(self, database: Database, server_path: Path) -> None:
        self._database = database
        self._server_path = server_path
        self._connections: set[asyncio.Task[None]] = set()
        self._holds = 0
        self._writes_allowed = asyncio.Event()
        self._writes_allowed.set()

    async def dial(self) -> asyncio.Protocol:
        requests = _Requests()
        return asyncio.StreamReaderProtocol(requests, lambda _, client: self._accept(requests, client))

    def close(self) -> None:
        for task in self._connections:
            task.cancel()

    @contextmanager
    def holding_writes(self) -> Iterator[None]:
        self._holds += 1
        self._writes_allowed.clear()
        try:
            yield
        finally:
            self._holds -= 1
            if not self._holds:
                self._writes_allowed.set()

    def _accept(self, requests: _Requests, client: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._carry(requests, client))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)
        task.add_done_callback(lambda _: client.close())

    async def _carry(self, requests: _Requests, client: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError):
            while (startup := await _read_startup(requests))[4:] in _ENCRYPTION_REQUESTS:
                client.write(b"N")
            answers, server = await asyncio.open_unix_connection(self._server_path)
            server.write(startup)
            backend = Backend(server, client)
            session = Session(backend, self._database, self._writes_allowed, requests.gone)
            pumps = [
                asyncio.create_task(session.carry_requests(requests)),
                asyncio.create_task(backend.carry_answers(answers)),
            ]
            try:
                ended, _ = await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.gather(*ended)
            finally:
                server.close()
                for pump in pumps:
                    pump.cancel()


async def _read_startup(requests: asyncio.StreamReader) -> bytes:
    """The only message with no first byte to name it."""
    length = await requests.readexactly(4)
    if not 8 <= int.from_bytes(length) <= 10_000:
        raise EOFError
    return length + await requests.readexactly(int.from_bytes(length) - 4)
