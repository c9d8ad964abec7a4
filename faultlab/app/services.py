"""The app's long-running commands: `start` and `worker`."""

import asyncio
import time
from collections.abc import Callable

import aiohttp

from faultlab.app.connector import Connector
from faultlab.app.diagnosis import failure
from faultlab.app.errors import AppError
from faultlab.app.network import LOOPBACK, Network
from faultlab.app.process import Process, kill
from faultlab.manifest import Manifest

START_SECONDS = 90.0
WRONG_PORT_SECONDS = 10.0
_EXIT_SECONDS = 2.0


class Services:
    def __init__(self, manifest: Manifest, network: Network, port: int, spawn: Callable[[str], Process]) -> None:
        self._manifest = manifest
        self._network = network
        self._port = port
        self._spawn = spawn
        self._processes: dict[str, Process] = {}
        self._starting = asyncio.Lock()
        self._ready: Process | None = None

    @property
    def exited(self) -> str | None:
        for name, process in self._processes.items():
            if process.status is not None and not process.killed:
                return f"{'worker' if name == 'worker' else 'server'} {process.how_it_ended()}"
        return None

    async def start(self, ready: str | None) -> None:
        async with self._starting:
            commands = {"start": self._manifest.app.start, "worker": self._manifest.app.worker}
            alive = {name for name, it in self._processes.items() if it.status is None and not it.killed}
            # A command that ended by itself may have left children, and they may hold the port.
            await kill(*(process for name, process in self._processes.items() if name not in alive))
            if "start" not in alive and await self._port_is_open():
                mend = "Stop it" + (", or remove `port` and listen on {port}" if self._manifest.app.port else "")
                raise AppError(f"Port {self._port} is taken by another program. {mend}.")
            for name, command in commands.items():
                if command is not None and name not in alive:
                    self._processes[name] = self._spawn(command)
            # A job alone needs no server.
            if self._ready is not self._processes.get("start"):
                try:
                    await self._await_ready(ready)
                except AppError:
                    await self.kill()
                    raise
                self._ready = self._processes["start"]

    async def kill(self) -> None:
        await kill(*self._processes.values())

    async def await_exit(self) -> None:
        """A server that is ending closes its port some time before its command ends, and `exited` can tell."""
        server, deadline = self._ready, time.monotonic() + _EXIT_SECONDS
        while server and server.status is None and not server.killed and time.monotonic() < deadline:
            if await self._port_is_open():
                return
            await asyncio.sleep(0.01)

    async def _await_ready(self, path: str | None) -> None:
        url = f"http://{LOOPBACK}:{self._port}{path or '/'}" if not path or path[0] == "/" else path
        began = on_right_track = time.monotonic()
        # An app that was never told its port, and has settled on another, is not worth the full wait.
        may_stray = self._ready is None and not (self._manifest.app.port or self._manifest.uses("port"))
        problem = ""
        async with aiohttp.ClientSession(connector=Connector(self._network.dial)) as session:
            while (now := time.monotonic()) < began + START_SECONDS:
                self._check_running()
                is_open = await self._port_is_open()
                if is_open:
                    problem = await _probe(session, url, bool(path), began + START_SECONDS - now) or ""
                    if not problem:
                        return self._check_running()
                if is_open or not (may_stray and now > began + 1 and self._network.listening_ports()):
                    on_right_track = now
                elif now > on_right_track + WRONG_PORT_SECONDS:
                    break
                await asyncio.sleep(0.05 if is_open or now > began + 5 else 0.01)
        raise AppError(f"The app never became ready: {problem or self._why_closed()}.", self._output())

    def _check_running(self) -> None:
        for name, process in self._processes.items():
            if process.killed:
                raise AppError("The app was killed while it was starting.", self._output())
            if process.status is not None:
                raise failure(name, process)

    def _why_closed(self) -> str:
        if others := sorted(self._network.listening_ports()):
            return f"it listens on port {others[0]}, so pass it {{port}} or set port = {others[0]} under [app]"
        return f"nothing listens on {LOOPBACK}:{self._port}, so have `start` serve on {LOOPBACK}:{{port}}"

    def _output(self) -> str:
        return self._processes["start"].output.tail()

    async def _port_is_open(self) -> bool:
        try:
            (await self._network.dial(self._port)).close()
        except OSError:
            return False
        return True


async def _probe(session: aiohttp.ClientSession, url: str, needs_success: bool, seconds: float) -> str | None:
    """What is still wrong, if anything."""
    timeout = aiohttp.ClientTimeout(total=max(seconds, 1))
    try:
        async with session.get(url, allow_redirects=False, timeout=timeout) as reply:
            if needs_success and not 200 <= reply.status < 300:
                return f"{reply.url.path} answers {reply.status}, and `ready` must name a path that answers 2xx"
    except (aiohttp.ClientError, TimeoutError):
        return "its port is open, but gives no answer in plain HTTP"
    return None
