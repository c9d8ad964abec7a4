"""Follows one Redis connection, and stops at the gate at each moment.

A command, a script and a transaction each take effect at once or not at all. So each has one write, one commit and one
committed, and a transaction has them at its EXEC. What fails is never sent, and the error is one with which the server
turns a write away before running it.
"""

import asyncio
import hashlib
from collections.abc import Awaitable
from typing import Any, TypeVar

from faultlab.app.services.client import Client
from faultlab.app.services.database import Action, Database, Kind, Moment
from faultlab.app.services.redis import libraries
from faultlab.app.services.redis.backend import Backend
from faultlab.app.services.redis.guard import admitted, answered_with
from faultlab.app.services.redis.libraries import Write
from faultlab.app.services.redis.moments import Moments
from faultlab.app.services.redis.pops import POPS, Pops
from faultlab.app.services.redis.resp import Command, take_commands

T = TypeVar("T")

_FULL = b"OOM command not allowed when used memory > 'maxmemory'."
_CANNOT_SAVE = (
    b"MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. Commands that "
    b"may modify the data set are disabled, because this instance is configured to report errors during writes if RDB "
    b"snapshotting fails (stop-writes-on-bgsave-error option). Please check the Redis logs for details about the RDB "
    b"error."
)
_LISTENS = (b"SUBSCRIBE", b"PSUBSCRIBE", b"SSUBSCRIBE", b"MONITOR")


class Session:
    def __init__(
        self,
        client: Client,
        backend: Backend,
        pops: Pops,
        moments: Moments,
        database: Database,
        writes_allowed: asyncio.Event,
    ) -> None:
        self._client, self._backend, self._pops = client, backend, pops
        self._moments, self._database, self._writes_allowed = moments, database, writes_allowed
        self._db = b"0"
        self._queued: list[Write] | None = None
        """The writes since MULTI."""
        self._speaks_resp3 = False
        self._answers = True
        """Whether the server will answer an ECHO here."""

    async def carry_requests(self) -> None:
        """Raises ConnectionError to cut the connection."""
        buffer = bytearray()
        while data := await self._client.read(1 << 18):
            buffer += data
            try:
                for command in take_commands(buffer):
                    await self._carry(command)
            except ValueError as error:
                await self._unless_gone(self._backend.catch_up())
                self._backend.release()
                self._client.write(b"-ERR Protocol error: %b\r\n" % str(error).encode())
                raise ConnectionResetError from None
            await self._backend.drain()

    async def _carry(self, command: Command) -> None:
        name = command[0].upper()
        write = self._moments.follow(name, command)
        if name == b"EXEC" and self._queued is not None:
            writes, self._queued = self._queued, None
            await self._commit(command, writes)
        elif write is not None and self._queued is None:
            if name in POPS:
                self._pops.begin(name, self._db)
            await self._commit(command, [write])
        else:
            if write is not None and self._queued is not None:
                self._queued.append(write)
            self._follow(name, command)
            self._backend.send(admitted(name, command))

    def _follow(self, name: bytes, command: Command) -> None:
        if name == b"MULTI":
            self._queued = self._queued or []
        elif name == b"DISCARD":
            self._queued = None
        elif name == b"RESET":
            self._db, self._queued, self._speaks_resp3, self._answers = b"0", None, False, True
        elif name == b"SELECT" and len(command) == 2:
            self._db = command[1]
        elif name == b"HELLO" and len(command) > 1:
            self._speaks_resp3 = command[1] == b"3"
        elif name in _LISTENS:
            self._answers &= self._speaks_resp3
        elif name == b"CLIENT" and len(command) == 3 and command[1].upper() == b"REPLY":
            self._answers = command[2].upper() == b"ON"

    async def _commit(self, command: Command, writes: list[Write]) -> None:
        """`command` is a write, or the EXEC of several."""
        backend, table = self._backend, await self._table(command, writes)
        if table is not None:
            fails = await self._ask("write", table)
            if not self._writes_allowed.is_set():
                await self._unless_gone(self._writes_allowed.wait())
            if fails or await self._ask("commit", table):
                await self._fail(command, writes)
                return
        backend.send(command)
        for write in writes:
            if mark := libraries.mark_recorded(write.name, write.command):
                self._pops.recorded(mark)
        if table is not None and self._database.gate is not None:
            await self._unless_gone(backend.catch_up())
            await self._ask("committed", table)
            backend.release()

    async def _table(self, command: Command, writes: list[Write]) -> str | None:
        """None if this is no moment, or if nobody is watching."""
        if not self._answers or (self._database.gate is None and self._writes_allowed.is_set()):
            return None
        if (table := self._moments.name(writes)) is None:
            return None
        self._backend.flush()
        if command is writes[0].command:
            # What came before it in a pipeline has then taken effect, and been answered.
            await self._unless_gone(self._backend.catch_up())
            self._backend.release()
            test = self._moments.test_of(writes[0])
            if test and not await self._unless_gone(self._moments.would_change(writes[0], test, self._db)):
                return None
        return table

    async def _fail(self, command: Command, writes: list[Write]) -> None:
        error, first = _FULL if self._moments.takes_memory(writes) else _CANNOT_SAVE, writes[0]
        if command is not first.command:
            self._backend.send([b"DISCARD"])
            await self._unless_gone(self._backend.catch_up())
            self._backend.release(but_last=b"+OK\r\n")
            error = b"EXECABORT Transaction discarded because of: " + error
        elif first.script:
            digest = hashlib.sha1(first.script, usedforsecurity=False).hexdigest().encode()
            error += b" script: %b, on @user_script:1." % digest
        self._backend.send(answered_with(error))

    async def _ask(self, kind: Kind, table: str) -> bool:
        """Whether to fail."""
        # Shielded, because a gate that kills the app ends this session, and must still run to its end.
        action = await self._unless_gone(asyncio.shield(self._database.ask(Moment(kind, table))))
        if action is Action.CUT:
            raise ConnectionResetError
        return action is Action.FAIL

    async def _unless_gone(self, waiting: Awaitable[T]) -> T:
        """What a client sent before it was killed must not run after it."""
        task = asyncio.ensure_future(waiting)
        either: list[asyncio.Future[Any]] = [task, self._client.gone]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        if self._client.gone.done():
            raise ConnectionResetError
        return task.result()
