"""One end of a MySQL connection, as whole packets, with TLS once it is asked for."""

import asyncio
import ssl
from collections.abc import Callable
from typing import cast

from faultlab.app.services.tls import Tls

LONGEST = 0xFFFFFF
"""A packet of this length is continued by the next."""


class Channel(asyncio.Protocol):
    def __init__(self) -> None:
        self.number = 0
        """Of the next packet. Each command starts again from 0."""
        self.on_end: Callable[[], object] = lambda: None
        """Told at once when the other end has left, even while nobody is reading."""
        self._transport: asyncio.Transport | None = None
        self._tls: Tls | None = None
        self._buffer = bytearray()
        self._has_ended = False
        self._changed = asyncio.Event()

    async def read(self) -> bytes:
        """Raises EOFError once nothing more can come."""
        parts = []
        while True:
            while len(self._buffer) < (end := 4 + int.from_bytes(self._buffer[:3], "little")):
                if self._has_ended:
                    raise EOFError
                self._changed.clear()
                await self._changed.wait()
            self.number = self._buffer[3] + 1
            parts.append(bytes(self._buffer[4:end]))
            del self._buffer[:end]
            if end - 4 < LONGEST:
                return b"".join(parts)

    def write(self, *packets: bytes) -> None:
        framed = bytearray()
        for packet in packets:
            for start in range(0, len(packet) + 1, LONGEST):
                part = packet[start : start + LONGEST]
                framed += len(part).to_bytes(3, "little") + bytes([self.number % 256]) + part
                self.number += 1
        if self._tls is None:
            self._send(bytes(framed))
        else:
            self._tls.write(bytes(framed))

    def start_tls(self, context: ssl.SSLContext) -> None:
        self._tls = Tls(context, self._send)
        # The client does not wait before it begins the handshake.
        early, self._buffer = bytes(self._buffer), bytearray()
        self.data_received(early)

    def stop_reading(self) -> None:
        self._has_ended = True
        self._changed.set()

    def close(self) -> None:
        if self._transport is not None:
            self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._changed.set()
        plain, has_ended = self._tls.read(data) if self._tls else (data, False)
        self._buffer += plain
        if has_ended:
            self.eof_received()

    def eof_received(self) -> None:
        self.stop_reading()
        self.on_end()

    def connection_lost(self, exc: Exception | None) -> None:
        self.eof_received()

    def _send(self, data: bytes) -> None:
        if self._transport is not None and not self._transport.is_closing():
            self._transport.write(data)
