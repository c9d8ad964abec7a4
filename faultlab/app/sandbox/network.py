"""Sockets on the app's loopback, which is a namespace's or else the host's."""

import asyncio
import errno
import random
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from faultlab.app.processes.supervisor import Supervisor
from faultlab.app.sandbox.descendants import listening

LOOPBACK = "127.0.0.1"
SERVERS = {5432: "PostgreSQL", 6543: "PostgreSQL", 54322: "PostgreSQL", 3306: "MySQL", 27017: "MongoDB", 6379: "Redis"}
SERVERS |= {5672: "RabbitMQ", 9092: "Kafka", 11211: "Memcached", 1433: "SQL Server", 9200: "Elasticsearch"}

# Both are below the ports that systems give to outgoing connections, one of which
# could otherwise take a killed app's port before it restarts.
_NAMESPACE_PORTS = range(18000, 19000)
_HOST_PORTS = range(20000, 32000)
_host_ports_in_use: set[int] = set()


class Network:
    def __init__(self, supervisor: Supervisor, reserved: Iterable[int]) -> None:
        self._supervisor = supervisor
        self._reserved = set(reserved)
        self.ports: set[int] = set()
        """Those that faultlab chose."""
        self._wanted = 0
        self._spare: list[socket.socket] = []

    def choose_port(self) -> int:
        """In a namespace every copy gets the same ports, so a URL that `setup` stored stays true."""
        taken = self._reserved | self.ports
        if self._supervisor.isolated:
            port = next(port for port in _NAMESPACE_PORTS if port not in taken)
        else:
            port = _free_host_port(taken | _host_ports_in_use)
            _host_ports_in_use.add(port)
        self.ports.add(port)
        return port

    async def listen(self, port: int, address: str = LOOPBACK) -> socket.socket:
        self._reserved.add(port)
        sock = await self.special(socket.AF_INET6, proto=socket.IPPROTO_TCP) if ":" in address else await self._socket()
        return _listen(sock, port, address)

    async def special(self, family: int, type: int = socket.SOCK_STREAM, proto: int = 0) -> socket.socket:
        """A socket of another kind than TCP over IPv4."""
        (descriptor,) = await self._supervisor.order("sockets", count=1, kind=[family, type, proto])
        sock = socket.socket(family, type, proto, descriptor)
        sock.setblocking(False)
        return sock

    async def dial(self, port: int) -> socket.socket:
        return await _connect(await self._socket(), port)

    def listening_ports(self) -> set[int]:
        """Ports that the app opened unasked."""
        found = () if self._supervisor.isolated else listening(self._supervisor.pid, str(self._supervisor.folder))
        ports = {int(it) for it in found if it.isdigit()}
        for table in ("tcp", "tcp6") if self._supervisor.isolated else ():
            with suppress(OSError):
                rows = map(str.split, Path(f"/proc/{self._supervisor.pid}/net/{table}").read_text().splitlines())
                ports |= {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == "0A"}
        return ports - self.ports - self._reserved

    def close(self) -> None:
        _host_ports_in_use.difference_update(self.ports)
        while self._spare:
            self._spare.pop().close()

    @asynccontextmanager
    async def reserve_socket(self) -> AsyncIterator[None]:
        """Meanwhile `take_socket` has one for the caller. A namespace's sockets must be fetched from its supervisor."""
        self._wanted += 1
        try:
            while self._supervisor.isolated and len(self._spare) < self._wanted:
                descriptors = await self._supervisor.order("sockets", count=8)
                self._spare += map(_new_socket, descriptors)
            yield
        finally:
            self._wanted -= 1

    def take_socket(self) -> socket.socket:
        return self._spare.pop() if self._supervisor.isolated else _new_socket()

    async def _socket(self) -> socket.socket:
        async with self.reserve_socket():
            return self.take_socket()


def listen_on_host() -> socket.socket:
    return _listen(_new_socket(), 0)


def port_of(sock: socket.socket) -> int:
    return int(sock.getsockname()[1])


async def dial_host(port: int) -> socket.socket:
    return await _connect(_new_socket(), port)


async def copy_stream(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(1 << 16):
            sink.write(data)
            await sink.drain()
    sink.close()


def _new_socket(descriptor: int | None = None) -> socket.socket:
    # asyncio turns off Nagle's 40 ms delay only on sockets that name their protocol.
    return socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, descriptor)


def _listen(sock: socket.socket, port: int, address: str = LOOPBACK) -> socket.socket:
    try:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        sock.bind((address, port))
        sock.listen(1024)
    except OSError:
        sock.close()
        raise
    sock.setblocking(False)
    return sock


async def _connect(sock: socket.socket, port: int) -> socket.socket:
    sock.setblocking(False)
    try:
        await asyncio.get_running_loop().sock_connect(sock, (LOOPBACK, port))
    except BaseException:
        sock.close()
        raise
    return sock


def _free_host_port(taken: set[int]) -> int:
    # Not the shared generator: two runs with one seed would choose the same ports.
    for port in random.SystemRandom().sample(_HOST_PORTS, 200):
        if port not in taken:
            with suppress(OSError), socket.socket() as probe:
                probe.bind((LOOPBACK, port))
                return port
    raise OSError(errno.EADDRINUSE, "no loopback port is free")
