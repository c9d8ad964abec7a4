"""Which loopback ports the browser may reach: the twin's, and those on which the terminal's processes listen."""

import socket
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from faultlab.app.sandbox.network import LOOPBACK, dial_host
from faultlab.errors import UsageError

HOSTS = (LOOPBACK, "localhost")
# A server on one of these holds the port on 127.0.0.1. One on another address says nothing about who does.
_ADDRESSES = (LOOPBACK, "0.0.0.0", "::")


class AllowedPorts:
    def __init__(self, twin_url: str, processes: Callable[[], list[psutil.Process]], app_port: int | None) -> None:
        twin = urlsplit(twin_url)
        if twin.hostname not in HOSTS:
            raise UsageError(f"{twin_url} is not the twin's address. Give it as http://127.0.0.1:PORT.")
        self.twin_url, self._twin_port = twin_url, twin.port
        self._processes, self._app_port = processes, app_port

    def allows(self, port: int) -> bool:
        if port in (self._twin_port, self._app_port):
            return True
        ours = set()
        for process in self._processes():
            with suppress(psutil.Error):
                ours |= {it.laddr for it in process.net_connections("tcp") if it.status == psutil.CONN_LISTEN}
        if ("::", port) in ours:
            # It may be for IPv6 only, beside a stranger's for IPv4.
            everyone = {it.laddr for it in psutil.net_connections("tcp4") if it.status == psutil.CONN_LISTEN}
            if any((address, port) in everyone - ours for address in _ADDRESSES):
                return False
        return any((address, port) in ours for address in _ADDRESSES)

    async def dial(self, port: int) -> socket.socket:
        if not self.allows(port):
            raise ConnectionRefusedError
        return await dial_host(port)
