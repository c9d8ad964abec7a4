"""One command that a supervisor runs, and its output."""

import asyncio
import codecs
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faultlab.app.errors import AppError
from faultlab.app.processes.log import Log
from faultlab.app.processes.supervisor import Supervisor

MAX_OUTPUT = 8_000_000


@dataclass(frozen=True)
class Output:
    status: int | None
    """None: the command timed out. Negative: a signal ended it."""
    stdout: str
    stderr: str


class Process:
    """Ordered as soon as it is made, so that a kill can never overtake it."""

    def __init__(
        self,
        supervisor: Supervisor,
        argv: Sequence[str],
        env: Mapping[str, str],
        folder: Path,
        *,
        stdout: Sequence[Log] = (),
        stderr: Sequence[Log] = (),
        stop_signal: signal.Signals | None = None,
        **options: Any,
    ) -> None:
        """`stop_signal` is sent before the supervisor's last SIGKILL. `options` go to Popen."""
        self.status: int | None = None
        self.killed = False
        self.output = Log(20_000)
        self._supervisor = supervisor
        self._number = supervisor.new_number()
        self._logs = ([self.output, *stdout], [self.output, *stderr])
        self._pipes: list[_Pipe] = []
        self._ended = asyncio.Event()
        supervisor.on_exit[self._number] = self._exited
        self._spawned = supervisor.order(
            "spawn", process=self._number, argv=argv, env=env, cwd=str(folder), stop_signal=stop_signal, **options
        )
        self._spawned.add_done_callback(self._attach)

    async def wait(self) -> int:
        await self._ended.wait()
        assert self.status is not None
        return self.status

    def how_it_ended(self) -> str:
        if self.status is not None and -self.status in set(signal.Signals):
            return f"was ended by {signal.Signals(-self.status).name}"
        return f"exited with status {self.status}"

    def _attach(self, spawned: asyncio.Future[list[int]]) -> None:
        if error := spawned.exception():
            self._supervisor.on_exit.pop(self._number, None)
            for log in self._logs[1]:
                log.write(f"{error}\n")
            self._finish(126)
        else:
            # A traceback should name the user's files, and not their copies.
            stdout, stderr = spawned.result()
            self._pipes = [
                _Pipe(stdout, self._logs[0]),
                _Pipe(stderr, self._logs[1], f"{self._supervisor.folder}/root"),
            ]

    def _exited(self, status: int) -> None:
        # Queued, so that it comes after _attach even when both answers arrive together.
        asyncio.get_running_loop().call_soon(self._finish, status)

    def _finish(self, status: int) -> None:
        for pipe in self._pipes:
            pipe.drain()
        self.status = status
        self._ended.set()


async def kill(*processes: Process) -> None:
    """SIGKILL to these commands of one supervisor, all at once, and to all that they started."""
    if not processes:
        return
    for process in processes:
        process.killed = True
    with suppress(AppError):
        await processes[0]._supervisor.order("kill", processes=[process._number for process in processes])
    for process in processes:
        await process.wait()


async def finish(process: Process, timeout: float) -> int | None:
    """The exit status, or None if time ran out. The process is killed then, and on cancellation."""
    try:
        async with asyncio.timeout(timeout):
            return await process.wait()
    except TimeoutError:
        return None
    finally:
        if process.status is None:
            await kill(process)


class _Pipe:
    """Copies a pipe to logs until its last writer is gone, which may be long after the command exits."""

    def __init__(self, descriptor: int, logs: Sequence[Log], left_out: str = "") -> None:
        self._left_out = left_out
        self._descriptor: int | None = descriptor
        self._logs = logs
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        os.set_blocking(descriptor, False)
        asyncio.get_running_loop().add_reader(descriptor, self._read)

    def drain(self) -> None:
        # Bounded, because a process left in the background may write without end.
        for _ in range(32):
            if not self._read():
                return

    def _read(self) -> bool:
        if self._descriptor is None:
            return False
        try:
            data = os.read(self._descriptor, 1 << 16)
        except BlockingIOError:
            return False
        if text := self._decoder.decode(data, final=not data).replace(self._left_out, ""):
            for log in self._logs:
                log.write(text)
        if not data:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None
        return bool(data)
