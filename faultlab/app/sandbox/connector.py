"""Lets aiohttp reach an app whose loopback is not ours."""

import errno
from contextlib import nullcontext
from functools import lru_cache
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from faultlab import waits
from faultlab.app.sandbox.network import LOOPBACK, Network


class Connector(aiohttp.TCPConnector):
    def __init__(self, network: Network | None, port: int | None = None) -> None:
        """With no network it uses the host's loopback. With a port, every request goes there."""
        factory = (lambda _: network.take_socket()) if network else None
        super().__init__(limit=0, keepalive_timeout=waits.KEEP_ALIVE, socket_factory=factory)
        self._reserve, self._only_port = network.reserve_socket if network else nullcontext, port

    async def connect(self, req: aiohttp.ClientRequest, *arguments: Any, **options: Any) -> Connection:
        if req.url.host not in (LOOPBACK, "localhost"):
            refusal = OSError(errno.ENETUNREACH, "only the app's own loopback can be reached")
            raise aiohttp.ClientConnectorError(req.connection_key, refusal)
        req.url = _on_loopback(req.url, self._only_port)
        async with self._reserve():
            return await super().connect(req, *arguments, **options)


@lru_cache(maxsize=256)
def _on_loopback(url: URL, port: int | None) -> URL:
    """Only where to connect, with no look-up and no TLS. The Host header and the reply's URL stay as asked."""
    if (url.scheme, url.host, port) == ("http", LOOPBACK, None):
        return url
    return url.with_scheme("http").with_host(LOOPBACK).with_port(port or url.port)
