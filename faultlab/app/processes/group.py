"""The app's long-running commands: its instances and its workers."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

from faultlab import waits
from faultlab.app.errors import AppError
from faultlab.app.processes.diagnosis import failure
from faultlab.app.processes.process import Process, kill


class Port(Protocol):
    """Where an instance serves."""

    async def is_open(self) -> bool: ...
    async def refuse_if_taken(self) -> None: ...
    async def why_not_ready(self, check_running: Callable[[], None], *, is_first: bool) -> str | None: ...


@dataclass
class Member:
    name: str
    """`server` or `worker`, with a number from the second on."""
    spawn: Callable[[], Process]
    port: Port | None = None
    process: Process | None = None
    ready: Process | None = None
    """The last of its processes that was seen to serve."""

    @property
    def is_alive(self) -> bool:
        return self.process is not None and self.process.status is None and not self.process.killed


class ProcessGroup:
    def __init__(self, members: Iterable[Member]) -> None:
        self.members = {it.name: it for it in members}
        self.worker_started = 0.0
        """When a worker last did. Nothing shows from outside when it is ready."""
        self._starting = asyncio.Lock()

    @property
    def exited(self) -> str | None:
        for name, member in self.members.items():
            if (process := member.process) and process.status is not None and not process.killed:
                return f"{name} {process.how_it_ended()}"
        return None

    async def start(self) -> None:
        """Start whatever is not running."""
        async with self._starting:
            down = [it for it in self.members.values() if not it.is_alive]
            # A command that ended by itself may have left children, and they may hold the port.
            await self.kill([it.name for it in down])
            servers = [it for it in down if it.port]
            for port in filter(None, (it.port for it in servers)):
                await port.refuse_if_taken()
            for member in (*servers[:1], *(it for it in down if not it.port)):
                member.process = member.spawn()
                self.worker_started = self.worker_started if member.port else time.monotonic()
            # One by one, as in a rolling deploy. Two that make their tables at once would collide.
            for member in self.members.values():
                if member.port and member in servers[1:]:
                    member.process = member.spawn()
                if member.port and member.process is not member.ready:
                    await self._await_ready(member, member.port)

    async def _await_ready(self, member: Member, port: Port) -> None:
        assert member.process is not None
        watched = [it for it in self.members.values() if it.process and not it.process.killed] + [member]

        def check_running() -> None:
            for it in watched:
                if it.process and it.process.killed:
                    raise AppError("The app was killed while it was starting.", it.process.output.tail())
                if it.process and it.process.status is not None:
                    raise failure(it.name.replace("server", "start"), it.process)

        try:
            if problem := await port.why_not_ready(check_running, is_first=member.ready is None):
                raise AppError(f"The app never became ready: {problem}.", member.process.output.tail())
            check_running()
        except AppError as error:
            await self.kill()
            if member.name != "server":
                advice = "With more than one instance, `start` must serve on {port}, which differs for each."
                raise AppError(f"A further instance did not start. {error.message} {advice}", error.output) from None
            raise
        member.ready = member.process

    async def kill(self, names: Collection[str] | None = None) -> None:
        chosen = (it.process for name, it in self.members.items() if names is None or name in names)
        await kill(*filter(None, chosen))

    async def await_exit(self) -> None:
        """A server that is ending closes its port some time before its command ends, and `exited` can tell."""
        deadline = time.monotonic() + waits.EXIT
        for it in list(self.members.values()):
            while it.port and it.is_alive and it.ready is it.process and time.monotonic() < deadline:
                if await it.port.is_open():
                    break
                await asyncio.sleep(waits.PROCESS_POLL)
