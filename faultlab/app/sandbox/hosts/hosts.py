"""Leads Stripe's hosts to the twin, and HTTP to any other host to the stand-in.

Each name gets an address of its own in 127.1.0.0/16, where faultlab listens on ports 80 and 443. So a connection tells
which name it was for, and 127.0.0.1 stays the app's. Where the name server cannot be used, the shims do its work.
"""

import asyncio
import re
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from ipaddress import IPv4Address

from faultlab.app.errors import AppError
from faultlab.app.sandbox.authority import Authority
from faultlab.app.sandbox.hosts import names, refusals
from faultlab.app.sandbox.links.entrance import Entrance
from faultlab.app.sandbox.network import LOOPBACK, Network

Connection = Callable[[], asyncio.Protocol]

STRIPE = re.compile(r"(api|files|uploads|connect|meter-events)\.stripe\.com")
HTTP, HTTPS = 80, 443
_FIRST = IPv4Address("127.1.0.1")
_MOST = 200
"""Each name holds two sockets open. Later ones share the last address."""


@dataclass(frozen=True)
class Miss:
    """A connection that reached no stand-in."""

    host: str
    port: int
    distrusted: bool = False
    """The app rejected the run's certificate. Otherwise nothing answers on that port."""


class Hosts:
    def __init__(self, network: Network, authority: Authority, cleanup: AsyncExitStack, app_port: int) -> None:
        self._network, self._authority, self._cleanup, self._app_port = network, authority, cleanup, app_port
        self._tls = authority.server_context(alpn=["http/1.1"])
        self._addresses: dict[str, asyncio.Future[str]] = {}
        self._names: dict[str, str] = {}
        self.resolves = False
        """Whether the name server runs."""
        self.sees_refusals = False
        self.routes: dict[str, int] = {}
        """For the shims: the port on loopback that stands for "stripe", for 80 and 443, and for each usual port."""
        self.called: set[str] = set()
        """The hosts, other than Stripe's, that the app has made an HTTP connection to."""
        self.misses: set[Miss] = set()
        self.on_miss: list[Callable[[Miss], None]] = []
        """Each is called at every miss on a host other than this machine."""

    async def open(self, stripe: Connection, outside: Connection, *, isolated: bool) -> None:
        self._stripe, self._outside = stripe, outside
        self._cleanup.callback(self._stop_resolving)
        for route, name, port in (("stripe", "api.stripe.com", HTTPS), ("443", "", HTTPS), ("80", "", HTTP)):
            self.routes[route] = self._network.choose_port()
            self._enter(await self._network.listen(self.routes[route]), name, port)
        if not isolated:
            return
        # A container may allow neither. Names then fail to resolve, and refusals go unseen.
        with suppress(OSError):
            server = self._cleanup.enter_context(await self._network.special(socket.AF_INET, socket.SOCK_DGRAM))
            server.bind((LOOPBACK, names.PORT))
            loop, protocol = asyncio.get_running_loop(), names.NameServer(self._address_of)
            self._cleanup.callback((await loop.create_datagram_endpoint(lambda: protocol, sock=server))[0].close)
            self.resolves = True
        with suppress(OSError):
            raw = await self._network.special(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP)
            self._cleanup.enter_context(refusals.watching(raw, self._refused))
            self.sees_refusals = True

    def name_at(self, address: str) -> str:
        return self._names.get(address, address)

    def _address_of(self, name: str) -> asyncio.Future[str]:
        if name not in self._addresses:
            self._addresses[name] = asyncio.create_task(self._give_address(name))
        return self._addresses[name]

    async def _give_address(self, name: str) -> str:
        if f".{name}".endswith(".localhost"):
            return LOOPBACK
        self._authority.names.append(name)
        if len(self._names) >= _MOST and not STRIPE.fullmatch(name):
            return next(it for it in reversed(self._names) if not STRIPE.fullmatch(self._names[it]))
        address = str(_FIRST + len(self._names))
        self._names[address] = name
        # An app that serves on one of these ports at every address keeps it.
        for port in {HTTP, HTTPS} - {self._app_port}:
            with suppress(OSError, AppError):
                self._enter(await self._network.listen(port, address), name, port)
        return address

    def _enter(self, listener: socket.socket, name: str, port: int) -> None:
        def outside() -> asyncio.Protocol:
            self.called.add(name or "another host")
            return self._outside()

        connection = self._stripe if port == HTTPS and STRIPE.fullmatch(name) else outside
        distrust = partial(self._missed, Miss(name or "another host", port, distrusted=True))
        self._cleanup.callback(Entrance(listener, connection, self._tls if port == HTTPS else None, distrust).close)

    def _refused(self, address: str, port: int) -> None:
        if address in self._names:
            self._missed(Miss(self._names[address], port))
        elif port not in self._network.ports and port != self._app_port:
            self.misses.add(Miss("localhost", port))

    def _missed(self, miss: Miss) -> None:
        self.misses.add(miss)
        for listener in self.on_miss:
            listener(miss)

    def _stop_resolving(self) -> None:
        for address in self._addresses.values():
            address.cancel()
