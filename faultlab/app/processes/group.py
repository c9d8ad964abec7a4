"""The app's long-running commands, which start, die and restart together."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Protocol

from faultlab import waits
from faultlab.app.errors import AppError
from faultlab.app.processes.diagnosis import failure
from faultlab.app.processes.process import Process, kill


class Port(Protocol):
    """Where `start` serves."""

    async def is_open(self) -> bool: ...
    async def refuse_if_taken(self) -> None: ...
    async def why_not_ready(self, check_running: Callable[[], None], *, is_first: bool) -> str | None: ...


class ProcessGroup:
    def __init__(self, commands: Mapping[str, str | None], spawn: Callable[[str], Process], port: Port) -> None:
        self._commands, self._spawn, self._port = commands, spawn, port
        self._processes: dict[str, Process] = {}
        self._starting = asyncio.Lock()
        self._ready: Process | None = None

    @property
    def exited(self) -> str | None:
        for name, process in self._processes.items():
            if process.status is not None and not process.killed:
                return f"{'server' if name == 'start' else name} {process.how_it_ended()}"
        return None

    async def start(self) -> None:
        """Start whatever is not running."""
        async with self._starting:
            alive = {name for name, it in self._processes.items() if it.status is None and not it.killed}
            # A command that ended by itself may have left children, and they may hold the port.
            await kill(*(process for name, process in self._processes.items() if name not in alive))
            if "start" not in alive:
                await self._port.refuse_if_taken()
            for name, command in self._commands.items():
                if command is not None and name not in alive:
                    self._processes[name] = self._spawn(command)
            # A job alone needs no server.
            if (server := self._processes.get("start")) and server is not self._ready:
                try:
                    if problem := await self._port.why_not_ready(self._check_running, is_first=self._ready is None):
                        raise AppError(f"The app never became ready: {problem}.", server.output.tail())
                    self._check_running()
                except AppError:
                    await self.kill()
                    raise
                self._ready = server

    async def kill(self) -> None:
        await kill(*self._processes.values())

    async def await_exit(self) -> None:
        """A server that is ending closes its port some time before its command ends, and `exited` can tell."""
        server, deadline = self._ready, time.monotonic() + waits.EXIT
        while server and server.status is None and not server.killed and time.monotonic() < deadline:
            if await self._port.is_open():
                return
            await asyncio.sleep(waits.PROCESS_POLL)

    def _check_running(self) -> None:
        for name, process in self._processes.items():
            if process.killed:
                raise AppError("The app was killed while it was starting.", self._processes["start"].output.tail())
            if process.status is not None:
                raise failure(name, process)
