"""Runs one throw-away server for one copy of the app, on that copy's clock."""

import asyncio
import os
import pwd
import signal
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, Self

from faultlab import waits
from faultlab.app.errors import AppError
from faultlab.app.processes.process import Process, finish, kill
from faultlab.app.processes.supervisor import Supervisor
from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.app.snapshot import copy_folder
from faultlab.errors import UsageError

# The user's other variables may describe a server of their own.
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


class LocalServer:
    """It has a supervisor of its own, so killing the app leaves it running. It should listen on a Unix socket only."""

    _process: Process | None = None

    def __init__(self, sandbox: Sandbox, name: str, supervisor: Supervisor) -> None:
        self.folder = supervisor.folder
        """For its data and its socket. It is also its programs' working folder and home."""
        self._sandbox, self._name, self._supervisor = sandbox, name, supervisor
        # Under bubblewrap nobody is root.
        is_confined = bool(sandbox.confinement and sandbox.confinement.bubblewrap)
        self._account = {} if is_confined else _unprivileged_account(name)

    @classmethod
    async def open(cls, sandbox: Sandbox, name: str) -> Self:
        """Its processes and its folder go when the sandbox closes. `name` is for messages."""
        supervisor = await Supervisor.open(isolate=False)
        sandbox.cleanup.push_async_callback(supervisor.close)
        server = cls(sandbox, name, supervisor)
        server.give(server.folder)
        if server._account:
            # It must reach the clock's file.
            os.chown(sandbox.folder, -1, server._account["group"])
            sandbox.folder.chmod(0o710)
        return server

    async def start(
        self,
        *argv: str | Path,
        is_ready: Callable[[], Awaitable[bool]],
        env: Mapping[str, str] | None = None,
        stop_signal: signal.Signals | None = None,
    ) -> None:
        """Also after `stop`. `stop_signal` is sent when the sandbox closes, ahead of SIGKILL."""
        self._process = process = self._spawn(argv, env, stop_signal)
        deadline = asyncio.get_running_loop().time() + waits.SERVER_START
        while process.status is None and asyncio.get_running_loop().time() < deadline:
            if await is_ready():
                return
            await asyncio.sleep(waits.PROCESS_POLL)
        await self.stop()
        raise UsageError(f"{self._name} ({argv[0]}) did not start:\n{process.output.tail()}")

    async def stop(self, patience: float = 0) -> None:
        """With SIGKILL. A server that was asked to shut down is given `patience` seconds first."""
        process, self._process = self._process, None
        if process is not None:
            await finish(process, patience)
            await kill(process)

    async def run(
        self, *argv: str | Path, env: Mapping[str, str] | None = None, timeout: float = waits.SERVER_DUMP
    ) -> None:
        """One of its other programs, to the end. It can be sure of reaching only `folder`."""
        process = self._spawn(argv, env, None)
        if await finish(process, timeout) != 0:
            raise AppError(f"{self._name}'s {Path(argv[0]).name} failed.", process.output.tail())

    async def copy_in(self, source: Path, target: Path) -> None:
        """Make a folder of the server's hold just what `source` does."""
        await asyncio.to_thread(copy_folder, source, target)
        await asyncio.to_thread(self.give, target)

    def give(self, path: Path) -> None:
        """Hand a file or folder that faultlab wrote to the server's account."""
        for it in (path, *path.rglob("*")) if self._account else ():
            os.lchown(it, self._account["user"], self._account["group"])

    def _spawn(
        self, argv: tuple[str | Path, ...], env: Mapping[str, str] | None, stop_signal: signal.Signals | None
    ) -> Process:
        sandbox, confined = self._sandbox, self._sandbox.confinement
        inherited = confined.env if confined else os.environ
        variables = {name: inherited[name] for name in _INHERITED if name in inherited}
        variables |= {"LC_ALL": "C", "TZ": "UTC", "HOME": str(self.folder), "TMPDIR": str(self.folder)}
        variables |= {**sandbox.clock.server_variables(), **(env or {})}
        # The app is the server's superuser, who can read files and run programs, so it sees what the app sees.
        own, readable = sandbox.own_folders, sandbox.read_only_folders
        prefix = confined.prefix(self.folder, own, readable=readable, loopback=False) if confined else []
        command = [*prefix, *map(str, argv)]
        return Process(self._supervisor, command, variables, self.folder, stop_signal=stop_signal, **self._account)


def _unprivileged_account(name: str) -> dict[str, Any]:
    """Popen's options for running a server. Some refuse to run as root, and none should."""
    if os.geteuid() != 0:
        return {}
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise UsageError(f"{name} is not run as root, and there is no user `nobody` to run it as.") from None
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
