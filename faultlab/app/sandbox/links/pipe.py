"""Joins two protocols of this process with no socket between them, which halves the cost of proxying a query."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial


def join(one: asyncio.Protocol, other: asyncio.Protocol) -> None:
    ends = _End(one), _End(other)
    ends[0].peer, ends[1].peer = ends[1], ends[0]
    other.connection_made(ends[1])
    one.connection_made(ends[0])


class _End(asyncio.Transport):
    peer: "_End"

    def __init__(self, protocol: asyncio.Protocol) -> None:
        super().__init__()
        self._protocol = protocol
        self._unread: deque[Callable[[], None]] = deque()
        self._paused = self._closing = self._peer_waits = self._sent_eof = False

    def write(self, data: bytes | bytearray | memoryview) -> None:
        if data and not self._closing:
            self.peer._receive(partial(self.peer._protocol.data_received, bytes(data)))

    def write_eof(self) -> None:
        if not self._sent_eof:
            self._sent_eof = True
            self.peer._receive(self.peer._take_eof)

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self.write_eof()
            asyncio.get_running_loop().call_soon(self._protocol.connection_lost, None)

    abort = close

    def is_closing(self) -> bool:
        return self._closing

    def pause_reading(self) -> None:
        self._paused = True

    def resume_reading(self) -> None:
        if self._paused:
            self._paused = False
            asyncio.get_running_loop().call_soon(self._read)

    def _receive(self, deliver: Callable[[], None]) -> None:
        if not self._closing:
            self._unread.append(deliver)
            self._read()

    def _read(self) -> None:
        while self._unread and not (self._paused or self._closing):
            self._unread.popleft()()
        if self._peer_waits != bool(self._unread) and not self.peer._closing:
            self._peer_waits = bool(self._unread)
            (self.peer._protocol.pause_writing if self._unread else self.peer._protocol.resume_writing)()

    def _take_eof(self) -> None:
        if not self._protocol.eof_received():
            self.close()
