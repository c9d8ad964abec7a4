"""One copy's redis-server, and faultlab's own way of asking it."""

import asyncio
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from faultlab import waits
from faultlab.app.errors import DatabaseError
from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.app.services.local_server import LocalServer
from faultlab.app.services.programs import find_program
from faultlab.app.services.redis.resp import Incomplete, Refusal, encode, parse_reply
from faultlab.errors import UsageError

_SETTINGS = {
    "port": "0",
    # Only the app is ever killed, so nothing needs to reach the disk.
    "save": "",
    # A snapshot is searched for this copy's addresses.
    "rdbcompression": "no",
    "databases": "1024",
}
# Taken out of the server itself, since a script can call some of them. Hosted services do the same.
_REMOVED = ("SHUTDOWN", "REPLICAOF", "SLAVEOF", "MIGRATE", "SYNC", "PSYNC", "MODULE", "DEBUG")


@dataclass(frozen=True)
class Traits:
    """Of one command, as the server describes it."""

    flags: frozenset[bytes] = frozenset()
    first_key: int = 0


class Server:
    traits: dict[bytes, Traits]
    """By the command's name in capitals."""
    version: bytes

    def __init__(self, program: Path, local: LocalServer) -> None:
        self.socket_path, self._file = local.folder / "socket", local.folder / "dump.rdb"
        self._program, self._local = program, local

    @classmethod
    async def open(cls, sandbox: Sandbox) -> Self:
        install = "apt install redis-server, dnf install valkey, brew install redis"
        program = find_program("redis-server", "valkey-server", server="Redis", install=install)
        server = cls(program, await LocalServer.open(sandbox, "Redis"))
        await server.restart(None)
        hello, commands = await server.ask([b"HELLO", b"3"], [b"COMMAND"])
        if isinstance(hello, Refusal):
            raise UsageError(f"{program} is older than Redis 6. Install a newer one ({install}).")
        server.version = hello[b"server"] + b" " + hello[b"version"]
        server.traits = {it[0].upper(): Traits(frozenset(it[2]), it[3]) for it in commands}
        return server

    async def restart(self, saved: Path | None) -> None:
        """A new process, so that no setting, script or client of the last trial is left."""
        await self._local.stop()
        for folder in self._local.folder.glob("appendonlydir"):
            shutil.rmtree(folder)
        if saved is not None:
            await asyncio.to_thread(shutil.copyfile, saved, self._file)
            self._local.give(self._file)
        settings = {**_SETTINGS, "unixsocket": str(self.socket_path)}
        options = [word for name, value in settings.items() for word in (f"--{name}", value)]
        options += [word for name in _REMOVED for word in ("--rename-command", name, "")]
        await self._local.start(self._program, *options, is_ready=self._is_ready)

    async def save(self, target: Path) -> None:
        await self.call(b"SAVE", patience=waits.SERVER_DUMP)
        await asyncio.to_thread(shutil.copyfile, self._file, target)

    async def call(self, *command: bytes, db: bytes = b"0", patience: float = waits.QUERY) -> Any:
        """Raises DatabaseError if it is refused."""
        *_, reply = await self.ask([b"HELLO", b"3"], [b"SELECT", db], command, patience=patience)
        if isinstance(reply, Refusal):
            raise DatabaseError(reply)
        return reply

    async def ask(self, *commands: Sequence[bytes], patience: float = waits.QUERY) -> list[Any]:
        """On a new connection, which costs little and which the app cannot have ended."""
        replies: list[Any] = []
        buffer, at = bytearray(), 0
        try:
            async with asyncio.timeout(patience):
                reader, writer = await asyncio.open_unix_connection(self.socket_path, limit=1 << 20)
                try:
                    writer.write(b"".join(map(encode, commands)))
                    while len(replies) < len(commands):
                        try:
                            reply, at = parse_reply(buffer, at)
                            replies.append(reply)
                        except Incomplete:
                            buffer += await reader.read(1 << 24) or await reader.readexactly(1)
                finally:
                    writer.close()
        except (OSError, EOFError) as error:
            raise DatabaseError(f"Redis did not answer ({str(error) or 'timed out'})") from None
        return replies

    async def _is_ready(self) -> bool:
        with suppress(DatabaseError):
            return await self.ask([b"PING"]) == [b"PONG"]
        return False
