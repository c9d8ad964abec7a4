"""A further way into a link. It may end TLS first, so that faults act on the plain bytes, as they do for a shim."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress


class Entrance:
    def __init__(
        self,
        listener: socket.socket,
        connection: Callable[[], asyncio.Protocol],
        tls: ssl.SSLContext | None = None,
        on_distrust: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_distrust` is called when a client rejects the certificate."""
        self._listener, self._connection, self._tls, self._on_distrust = listener, connection, tls, on_distrust
        self._opening: set[asyncio.Task[None]] = set()
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(listener, self._accept)

    def close(self) -> None:
        self._loop.remove_reader(self._listener)
        self._listener.close()
        for task in self._opening:
            task.cancel()

    def _accept(self) -> None:
        with suppress(OSError):
            task = asyncio.create_task(self._open(self._listener.accept()[0]))
            self._opening.add(task)
            task.add_done_callback(self._opening.discard)

    async def _open(self, client: socket.socket) -> None:
        try:
            await self._loop.connect_accepted_socket(self._connection, client, ssl=self._tls)
        except OSError as error:
            if isinstance(error, ssl.SSLError) and any(it in str(error.reason) for it in ("_CA", "CERTIFICATE")):
                self._on_distrust()
