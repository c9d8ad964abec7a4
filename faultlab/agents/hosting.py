"""Serves HTTP from faultlab's own process on a sandbox's loopback."""

import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from aiohttp import web

from faultlab.app.sandbox.network import LOOPBACK, port_of

_MOST_BYTES = 64 * 1024 * 1024
# A client's malformed request is answered, and is no news to the person at the terminal.
_QUIET = logging.Logger("faultlab.agents.hosting", logging.CRITICAL)


async def host(
    cleanup: AsyncExitStack, listener: socket.socket, answer: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
) -> str:
    """Gives the URL."""
    app = web.Application(client_max_size=_MOST_BYTES)
    app.router.add_route("*", "/{path:.*}", answer)
    runner = web.AppRunner(app, access_log=None, logger=_QUIET, shutdown_timeout=0.2)
    await runner.setup()
    cleanup.push_async_callback(runner.cleanup)
    await web.SockSite(runner, listener).start()
    return f"http://{LOOPBACK}:{port_of(listener)}"
