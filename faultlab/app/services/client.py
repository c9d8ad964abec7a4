"""The app's side of one proxied connection, with TLS if the app begins with it."""

import asyncio
import ssl
from collections.abc import Iterable
from typing import SupportsIndex

from faultlab.app.services.tls import HANDSHAKE, Tls


class Client(asyncio.StreamReader):
    writer: asyncio.StreamWriter
    opening_size = 1
    """How many bytes tell whether it begins with TLS."""

    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__()
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Tells of the client's leaving at once, even while nobody is reading."""
        self.tls: Tls | None = None
        self._context = context
        self._opening: bytes | None = b""

    @staticmethod
    def begins_with_tls(opening: bytes) -> bool:
        return opening.startswith(HANDSHAKE)

    def start_tls(self) -> None:
        self.tls = Tls(self._context, lambda data: self.writer.write(data))

    def write(self, data: bytes) -> None:
        if self.tls is None:
            self.writer.write(data)
        elif not self.gone.done():
            self.tls.write(data)

    def feed_data(self, data: Iterable[SupportsIndex]) -> None:
        data = bytes(data)
        if self._opening is not None:
            self._opening = data = self._opening + data
            if len(data) < self.opening_size:
                return
            self._opening = None
            if self.begins_with_tls(data):
                self.start_tls()
        if self.tls is None:
            super().feed_data(data)
        elif not self.gone.done():
            plain, has_ended = self.tls.read(data)
            super().feed_data(plain)
            if has_ended:
                self.feed_eof()

    def feed_eof(self) -> None:
        super().feed_eof()
        if not self.gone.done():
            self.gone.set_result(None)

    def set_exception(self, exc: Exception) -> None:
        self.feed_eof()
