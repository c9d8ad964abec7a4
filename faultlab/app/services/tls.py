"""TLS in memory. asyncio's own needs a socket, and a link hands its bytes over directly."""

import ssl
from collections.abc import Callable
from contextlib import suppress

HANDSHAKE = b"\x16"
"""The first byte that a client sends."""


class Tls:
    def __init__(self, context: ssl.SSLContext, send: Callable[[bytes], object]) -> None:
        self._incoming, self._outgoing, self._send = ssl.MemoryBIO(), ssl.MemoryBIO(), send
        self._session = context.wrap_bio(self._incoming, self._outgoing, server_side=True)

    def read(self, data: bytes) -> tuple[bytes, bool]:
        """What the client said, and whether it has ended. Reading also carries out the handshake."""
        self._incoming.write(data)
        plain, has_ended = b"", True
        try:
            while more := self._session.read(1 << 14):
                plain += more
        except ssl.SSLError as error:
            has_ended = not isinstance(error, ssl.SSLWantReadError)
        self._send(self._outgoing.read())
        return plain, has_ended

    def write(self, data: bytes) -> None:
        if data:
            self._session.write(data)
            self._send(self._outgoing.read())

    def end(self) -> None:
        """Without this, a close is a connection that was cut. The client's answer is not waited for."""
        with suppress(ssl.SSLError):
            self._session.unwrap()
        self._send(self._outgoing.read())
