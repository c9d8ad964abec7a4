"""The built-in proxy. Every call and query passes through it, so it is made of protocols, not the slower streams."""

import asyncio
import socket
import struct
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self, cast

from faultlab.app.errors import AppError
from faultlab.app.sandbox.links import pipe
from faultlab.app.sandbox.links.link import Dial, Toxic

# Pauses keep slices in packets of their own. Only the first ones pause, or a long reply would time out.
_PAUSED_SLICES = 100


@dataclass(eq=False)
class _ActiveToxic:
    """A toxic, from its adding to its lifting."""

    toxic: Toxic
    elsewhere: bool = False
    """Another proxy on the link spoils the replies. This one sees only to how connections end."""
    lifted: asyncio.Event = field(default_factory=asyncio.Event)
    let_through: "dict[_Connection, int]" = field(default_factory=dict)

    async def pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.lifted.wait()


class Relay:
    def __init__(self, dial: Dial) -> None:
        self.connections: set[_Connection] = set()
        self.dial = dial
        self._server: asyncio.Server | None = None
        self.active: _ActiveToxic | None = None

    @classmethod
    async def open(cls, listener: socket.socket, dial: Dial) -> Self:
        relay, loop = cls(dial), asyncio.get_running_loop()
        relay._server = await loop.create_server(relay.connection, sock=listener, backlog=1024)
        return relay

    def connection(self) -> asyncio.Protocol:
        return _Connection(self)

    async def add(self, toxic: Toxic, *, elsewhere: bool = False) -> None:
        await self.lift()
        self.active = _ActiveToxic(toxic, elsewhere)
        if toxic.kind == "down":
            await _drop(list(self.connections))

    async def lift(self) -> None:
        active, self.active = self.active, None
        if active is not None:
            active.lifted.set()
            await _drop([connection for connection in self.connections if connection.hung])

    async def close(self) -> None:
        if self._server is not None:
            self._server.close()
        await _drop(list(self.connections))


async def _drop(connections: list["_Connection"]) -> None:
    for connection in connections:
        connection.end()
    if connections:
        # A transport closes its socket at the loop's next turn.
        await asyncio.sleep(0)


class _Connection(asyncio.Protocol):
    """The client's side of one connection."""

    client: asyncio.Transport

    def __init__(self, relay: Relay) -> None:
        self.hung = False
        self._server: asyncio.Transport | None = None
        self._relay = relay
        self._work: asyncio.Task[None] | None = None
        """Dialling, or slowing a reply. The server is not read meanwhile, which keeps the order."""
        self._early = bytearray()
        self._client_is_full = self._requests_ended = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        relay, self.client = self._relay, cast(asyncio.Transport, transport)
        if relay.active is not None and relay.active.toxic.kind == "down":
            # The port stays ours, so that the link can come up again.
            _reset(self.client)
            return
        relay.connections.add(self)
        self._start(self._connect())

    async def _connect(self) -> None:
        try:
            server = await self._relay.dial()
            if isinstance(server, asyncio.Protocol):
                pipe.join(_Replies(self), server)
            else:
                await asyncio.get_running_loop().create_connection(lambda: _Replies(self), sock=server)
        except (OSError, AppError):
            _reset(self.client)

    def server_connected(self, server: asyncio.Transport) -> None:
        self._server = server
        server.write(bytes(self._early))
        if self._requests_ended:
            self.eof_received()

    def _start(self, work: Coroutine[None, None, None]) -> None:
        def done(task: asyncio.Task[None]) -> None:
            if self._work is task:
                self._work = None
                self._read_replies()

        self._work = asyncio.create_task(work)
        self._work.add_done_callback(done)

    def end(self) -> None:
        self._relay.connections.discard(self)
        if self._work is not None:
            self._work.cancel()
        # A TLS transport that is closed twice raises at every later call.
        if not self.client.is_closing():
            self.client.close()
        if self._server is not None:
            self._server.close()

    def data_received(self, data: bytes) -> None:
        if self._server is None:
            self._early += data
        elif not self._server.is_closing():
            self._server.write(data)

    def eof_received(self) -> bool:
        """The reply may still come, but not over TLS, which cannot be half closed."""
        if self.client.get_extra_info("sslcontext"):
            return False
        self._requests_ended = True
        if self._server is None:
            return True
        with suppress(OSError):
            self._server.write_eof()
        return not (self.hung and self._server.is_closing())

    def connection_lost(self, exc: Exception | None) -> None:
        if exc is not None and self._server is not None:
            _reset(self._server)
        self.end()

    def pause_writing(self) -> None:
        self._client_is_full = True
        self._read_replies()

    def resume_writing(self) -> None:
        self._client_is_full = False
        self._read_replies()

    def _read_replies(self) -> None:
        if self._server is not None:
            (self._server.pause_reading if self._client_is_full or self._work else self._server.resume_reading)()

    def replies_ended(self, error: Exception | None) -> None:
        if self.hung and not self._requests_ended:
            # The server's close is part of the reply, so it is held back as well.
            self.client.resume_reading()
            return
        active = self._relay.active
        reset_elsewhere = active is not None and active.elsewhere and active.toxic.kind == "reset"
        if (error is not None or reset_elsewhere) and not self.hung:
            _reset(self.client)
        self.end()

    def reply(self, data: bytes) -> None:
        active = self._relay.active
        if active is None:
            self.client.write(data)
            return
        match active.toxic.kind:
            case kind if active.elsewhere:
                self.hung |= kind == "hang"
                self.client.write(data)
            case "cut":
                before = active.let_through.get(self, 0)
                self.client.write(data[: active.toxic.amount - before])
                active.let_through[self] = before + len(data)
                if active.let_through[self] >= active.toxic.amount:
                    self.end()
            case "hang":
                self.hung = True
            case "reset" | "down":
                _reset(self.client)
                self.end()
            case _:
                self._start(self._reply_slowly(data, active))
                self._read_replies()

    async def _reply_slowly(self, data: bytes, active: _ActiveToxic) -> None:
        amount = active.toxic.amount
        match active.toxic.kind:
            case "latency":
                await active.pause(amount / 1000)
                self.client.write(data)
            case "bandwidth":
                # At 1 KB/s a byte takes a millisecond. Each piece is 20 ms' worth.
                for piece in _pieces(data, amount * 20):
                    await active.pause(len(piece) / amount / 1000)
                    self.client.write(piece)
            case "slice":
                for index, piece in enumerate(_pieces(data, amount)):
                    self.client.write(piece)
                    await asyncio.sleep(0.001 if index < _PAUSED_SLICES else 0)


class _Replies(asyncio.Protocol):
    """The server's side of one connection."""

    def __init__(self, connection: _Connection) -> None:
        self._connection = connection

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._connection.server_connected(cast(asyncio.Transport, transport))

    def data_received(self, data: bytes) -> None:
        self._connection.reply(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._connection.replies_ended(exc)

    def pause_writing(self) -> None:
        self._connection.client.pause_reading()

    def resume_writing(self) -> None:
        self._connection.client.resume_reading()


def _pieces(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


def _reset(transport: asyncio.Transport) -> None:
    """Close with a TCP reset."""
    with suppress(OSError):
        if sock := transport.get_extra_info("socket"):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    transport.abort()
