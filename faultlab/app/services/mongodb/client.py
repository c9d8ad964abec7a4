"""The app's side of one proxied MongoDB connection, with TLS if the app begins with it."""

import asyncio
import ssl
from collections.abc import Iterable
from typing import SupportsIndex

# Read as the length of a plain message, these bytes are possible, so the header's end decides. mongod does the same.
_TLS_HANDSHAKE = b"\x16\x03"
_HEADER_SIZE = 16
_ANSWERS_NOTHING = bytes(4)


class Client(asyncio.StreamReader):
    """asyncio's own TLS needs a socket, and the link hands its bytes over in memory."""

    writer: asyncio.StreamWriter

    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__()
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Tells of the client's leaving at once, even while nobody is reading."""
        self._context = context
        self._opening: bytes | None = b""
        self._tls: ssl.SSLObject | None = None
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()

    async def send(self, data: bytes) -> None:
        if self.gone.done():
            raise ConnectionResetError
        if self._tls is not None:
            self._tls.write(data)
            data = self._outgoing.read()
        self.writer.write(data)
        await self.writer.drain()

    def feed_data(self, data: Iterable[SupportsIndex]) -> None:
        data = bytes(data)
        if self._opening is not None:
            self._opening = data = self._opening + data
            if len(data) < _HEADER_SIZE:
                return
            self._opening = None
            if data.startswith(_TLS_HANDSHAKE) and data[8:12] != _ANSWERS_NOTHING:
                self._tls = self._context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        if self._tls is None:
            super().feed_data(data)
        elif not self.gone.done():
            self._decrypt(self._tls, data)

    def feed_eof(self) -> None:
        super().feed_eof()
        if not self.gone.done():
            self.gone.set_result(None)

    def set_exception(self, exc: Exception) -> None:
        self.feed_eof()

    def _decrypt(self, tls: ssl.SSLObject, data: bytes) -> None:
        """Reading also carries out the handshake."""
        self._incoming.write(data)
        try:
            while plain := tls.read(1 << 14):
                super().feed_data(plain)
            self.feed_eof()
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLError:
            self.feed_eof()
        self.writer.write(self._outgoing.read())
