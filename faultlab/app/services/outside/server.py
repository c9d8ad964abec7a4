"""Serves the stand-ins over HTTP, on aiohttp's low-level server."""

import asyncio
import logging
import re
import socket
from collections.abc import Awaitable, Callable
from urllib.parse import unquote

from aiohttp import web

from faultlab.app.services.outside.wire import Reply, Request
from faultlab.manifest.outside import Route, segments_of

MAX_BODY = 64 * 1024 * 1024
# Closing an idle connection under an SDK's feet would be a fault that nobody planned.
_KEEP_ALIVE_SECONDS = 24 * 3600
_LONGEST_LINE = 1 << 16
# A request that is not HTTP gets its 400, and must not put a traceback on the terminal.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)


class Server:
    """`handle` gives the reply, or None to drop the connection. It runs to its end even if the client goes away."""

    _listener: asyncio.Server

    def __init__(self, handle: Callable[[Request], Awaitable[Reply | None]]) -> None:
        self._handle = handle
        self._answering: set[asyncio.Task[Reply | None]] = set()
        self.failure: Exception | None = None

    async def open(self, listener: socket.socket) -> None:
        self._http = web.Server(
            self._answer,
            keepalive_timeout=_KEEP_ALIVE_SECONDS,
            max_line_size=_LONGEST_LINE,
            max_field_size=_LONGEST_LINE,
            access_log=None,
            logger=_SILENT,
        )
        self._listener = await asyncio.get_running_loop().create_server(self._http, sock=listener, backlog=1024)

    async def close(self) -> None:
        self._listener.close()
        for connection in self._http.connections:
            connection.force_close()
        for task in self._answering:
            task.cancel()
        await asyncio.gather(*self._answering, return_exceptions=True)

    async def _answer(self, http: web.BaseRequest) -> web.Response:
        if http.headers.get("expect", "").lower() == "100-continue" and http.transport:
            http.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = bytearray()
        while http.method != "CONNECT" and (chunk := await http.content.readany()):
            body += chunk
            if len(body) > MAX_BODY:
                return web.Response(status=413)
        task = asyncio.create_task(self._reply_to(_request(http, bytes(body))))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)
        if (reply := await asyncio.shield(task)) is not None:
            return web.Response(status=reply.status, body=reply.body, headers=reply.headers)
        if http.transport:
            http.transport.abort()
        return web.Response(status=500)

    async def _reply_to(self, request: Request) -> Reply | None:
        try:
            return await self._handle(request)
        except Exception as error:
            self.failure = error
            return None


def _request(http: web.BaseRequest, body: bytes) -> Request:
    headers = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in http.raw_headers}
    host = re.sub(r"\.?(:\d*)?$", "", headers.get("host", "").lower(), count=1)
    target = http.raw_path.encode(errors="surrogateescape").decode(errors="replace")
    # A client that takes this for a proxy sends the whole URL.
    path, _, query = re.sub(r"^https?://[^/?]*", "", target).partition("?")
    return Request(Route(http.method, host, tuple(map(unquote, segments_of(path)))), query, headers, body)
