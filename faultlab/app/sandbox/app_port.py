"""The port on which an instance of `start` serves, and when the app there is ready."""

import asyncio
import time
from collections.abc import Callable

import aiohttp

from faultlab import waits
from faultlab.app.errors import AppError
from faultlab.app.sandbox.network import LOOPBACK
from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.manifest import fill


class AppPort:
    def __init__(self, sandbox: Sandbox, port: int) -> None:
        self._sandbox, self._manifest, self._network, self._port = sandbox, sandbox.manifest, sandbox.network, port

    async def is_open(self) -> bool:
        try:
            (await self._network.dial(self._port)).close()
        except OSError:
            return False
        return True

    async def refuse_if_taken(self) -> None:
        if await self.is_open():
            mend = "Stop it" + (", or remove `port` and listen on {port}" if self._manifest.app.port else "")
            raise AppError(f"Port {self._port} is taken by another program. {mend}.")

    async def why_not_ready(self, check_running: Callable[[], None], *, is_first: bool) -> str | None:
        """Waits for the app to be ready, and gives None if it became so."""
        path = fill(self._manifest.app.ready, self._sandbox.values | {"app_url": ""})
        url = f"http://{LOOPBACK}:{self._port}{path or '/'}" if not path or path[0] == "/" else path
        began = on_right_track = time.monotonic()
        may_stray = is_first and not (self._manifest.app.port or self._manifest.uses("port"))
        problem = None
        async with aiohttp.ClientSession(connector=self._sandbox.connector()) as session:
            while (waited := (now := time.monotonic()) - began) < waits.START:
                check_running()
                is_open = await self.is_open()
                if is_open and not (problem := await _probe(session, url, bool(path), waits.START - waited)):
                    return None
                if is_open or not (may_stray and waited > waits.FIRST_LISTEN and self._network.listening_ports()):
                    on_right_track = now
                elif now > on_right_track + waits.WRONG_PORT:
                    break
                await asyncio.sleep(waits.READY_POLL if is_open or waited > waits.QUICK_START else waits.PROCESS_POLL)
        if not problem and (others := self._network.listening_ports()):
            return f"it listens on port {min(others)}, so pass it {{port}} or set port = {min(others)} under [app]"
        return problem or f"nothing listens on {LOOPBACK}:{self._port}, so have `start` serve on {LOOPBACK}:{{port}}"


async def _probe(session: aiohttp.ClientSession, url: str, needs_success: bool, seconds: float) -> str | None:
    """What is still wrong, if anything."""
    try:
        async with session.get(url, allow_redirects=False, timeout=aiohttp.ClientTimeout(max(seconds, 1))) as reply:
            if needs_success and not 200 <= reply.status < 300:
                return f"{reply.url.path} answers {reply.status}, and `ready` must name a path that answers 2xx"
    except (aiohttp.ClientError, TimeoutError):
        return "its port is open, but gives no answer in plain HTTP"
    return None
