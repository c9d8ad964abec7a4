"""Follows one PostgreSQL connection, and stops at the gate at each moment.

With no gate, messages flow as they come. With one, the session lets the server catch up before each
statement that matters, even inside a pipeline, and withholds the answers that this draws out early.

A failure is never only pretended. The server is sent something that really fails, so the transaction
ends up just as after a true error, and the client is told of a transient error in its place.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from faultlab.app.processes.shims.python.faultlab_shim.statements import OTHER, Statement, classify, split
from faultlab.app.services.database import Action, Database, Kind, Moment
from faultlab.app.services.postgres.names import redirect
from faultlab.app.services.postgres.wire_backend import (
    BIND,
    CHUNK,
    CLOSE,
    COMPLETE,
    COPY_IN,
    ERROR,
    EXECUTE,
    PARSE,
    QUERY,
    SYNC,
    Backend,
    message,
    take_messages,
)

T = TypeVar("T")

_MISSING = b"faultlab_injected_failure"
_FAILING_EXECUTE = message(EXECUTE, _MISSING + b"\0" + bytes(4))
_FAILING_SQL = f"select {_MISSING.decode()}()"
# Errors that any statement or commit can meet, at any isolation level, and that pass.
_ERRORS = {
    "write": b"C53100\0Mcould not extend file: No space left on device\0",
    "commit": b"C53200\0Mout of memory\0",
}


class Session:
    def __init__(
        self, backend: Backend, database: Database, writes_allowed: asyncio.Event, gone: asyncio.Future[None]
    ) -> None:
        self._backend = backend
        self._database = database
        self._writes_allowed = writes_allowed
        self._gone = gone
        self._prepared: dict[bytes, Statement] = {}
        self._portals: dict[bytes, Statement] = {}

    async def carry_requests(self, requests: asyncio.StreamReader) -> None:
        """Raises ConnectionError to cut the connection."""
        handlers: dict[bytes, Callable[[bytes], Awaitable[None]]]
        handlers = {QUERY: self._query, EXECUTE: self._execute, SYNC: self._sync}
        buffer = bytearray()
        while data := await requests.read(CHUNK):
            buffer += data
            for whole in map(_redirected, take_messages(buffer)):
                if handler := handlers.get(whole[:1]):
                    await handler(whole)
                else:
                    self._remember(whole)
                    self._backend.send(whole)
            self._backend.release()
            await self._backend.flush()

    def _remember(self, whole: bytes) -> None:
        kind = whole[:1]
        if kind in (PARSE, BIND):
            name, source, _ = whole[5:].split(b"\0", 2)
            if kind == PARSE:
                self._prepared[name] = classify(_text(source))
            else:
                self._portals[name] = self._prepared.get(source, OTHER)
        elif kind == CLOSE:
            (self._prepared if whole[5:6] == b"S" else self._portals).pop(whole[6:-1], None)

    async def _execute(self, whole: bytes) -> None:
        # Popped, because executing a portal again only fetches more of its rows.
        statement = self._portals.pop(whole[5:].partition(b"\0")[0], OTHER)
        backend = self._backend
        gated = statement is not OTHER and await self._catch_up_if_gated() and not backend.skipping
        if statement.kind == "write":
            if await self._write_fails(statement, gated and not backend.failed):
                await self._fail("write", _FAILING_EXECUTE)
                return
        elif statement.kind == "commit" and gated and backend.written and not backend.failed:
            await self._commit(whole, backend.written)
            return
        self._follow(statement)
        backend.send(whole)

    async def _sync(self, whole: bytes) -> None:
        backend = self._backend
        if backend.written and not backend.in_block:
            if await self._catch_up_if_gated() and backend.written and not backend.failed:
                await self._commit(whole, backend.written)
                return
            backend.written = None
        backend.send(whole)

    async def _commit(self, whole: bytes, table: str) -> None:
        """`whole` is the Execute of a COMMIT, or a Sync that ends a transaction of its own."""
        backend = self._backend
        fails = await self._ask("commit", table)
        self._follow(Statement("commit"))
        if not fails:
            await self._send_committing(whole, [table])
            return
        if whole[:1] == SYNC:
            await self._fail("commit", _FAILING_EXECUTE, whole)
            return
        answers = backend.withhold()
        heard = len(answers)
        backend.send(message(QUERY, b"rollback\0"))
        await self._unless_gone(backend.catch_up())
        # Parse and Bind were answered late, along with the rollback, and the client waits for those.
        answers[heard:] = [answer for answer in answers[heard:] if answer[:1] not in b"CZN"]
        await self._fail("commit", _FAILING_EXECUTE)

    async def _query(self, whole: bytes) -> None:
        """A simple query runs as one piece, so all its moments but "committed" come before it is sent."""
        backend = self._backend
        texts = split(_text(whole[5:-1]))
        statements = [classify(text) for text in texts]
        gated = any(it is not OTHER for it in statements) and await self._catch_up_if_gated()
        committed = []
        for index, statement in enumerate(statements):
            live = gated and not backend.failed
            if statement.kind == "write" and await self._write_fails(statement, live):
                await self._fail("write", _simple(*texts[:index], _FAILING_SQL))
                return
            written, explicit = backend.written, statement.kind == "commit"
            self._follow(statement)
            last = index == len(statements) - 1
            table = written if explicit else backend.written if last and not backend.in_block else None
            if table and live:
                if await self._ask("commit", table):
                    undo = ["rollback;"] if explicit else []
                    await self._fail("commit", _simple(*texts[:index], *undo, _FAILING_SQL), undone=explicit)
                    return
                committed.append(table)
        if not backend.in_block:
            backend.written = None
        await self._send_committing(whole, committed)

    async def _send_committing(self, whole: bytes, tables: list[str]) -> None:
        self._backend.send(whole)
        if not tables:
            return
        answers = self._backend.withhold()
        heard = len(answers)
        await self._unless_gone(self._backend.catch_up())
        if not any(answer[:1] in (ERROR, COPY_IN) for answer in answers[heard:]):
            for table in tables:
                await self._ask("committed", table)

    async def _fail(self, kind: str, *failing: bytes, undone: bool = False) -> None:
        answers = self._backend.withhold()
        for whole in failing:
            self._backend.send(whole)
        await self._unless_gone(self._backend.catch_up())
        for index, answer in enumerate(answers):
            if answer[:1] == ERROR and _MISSING in answer:
                answers[index] = message(ERROR, b"SERROR\0VERROR\0" + _ERRORS[kind] + b"\0")
                if undone and answers[index - 1][:1] == COMPLETE:
                    del answers[index - 1]
                return

    def _follow(self, statement: Statement) -> None:
        backend = self._backend
        if statement.kind == "write":
            backend.written = backend.written or statement.name
        elif statement.kind == "begin":
            backend.in_block = True
        elif statement.kind in ("commit", "rollback"):
            backend.in_block, backend.written = False, None
        if statement.kind in ("commit", "rollback", "rollback to") and not backend.skipping:
            backend.failed = False

    async def _catch_up_if_gated(self) -> bool:
        if self._database.gate is None:
            return False
        await self._unless_gone(self._backend.catch_up())
        return True

    async def _write_fails(self, statement: Statement, gated: bool) -> bool:
        fails = gated and await self._ask("write", statement.name)
        if not self._writes_allowed.is_set():
            await self._backend.flush()
            await self._unless_gone(self._writes_allowed.wait())
        return fails

    async def _ask(self, kind: Kind, table: str) -> bool:
        """Whether to fail."""
        # Shielded, because a gate that kills the app ends this session, and must still run to its end.
        action = await self._unless_gone(asyncio.shield(self._database.ask(Moment(kind, table))))
        if action is Action.CUT:
            raise ConnectionResetError
        return action is Action.FAIL and kind != "committed"

    async def _unless_gone(self, waiting: Awaitable[T]) -> T:
        """What a client sent before it was killed must not run after it."""
        task = asyncio.ensure_future(waiting)
        either: list[asyncio.Future[Any]] = [task, self._gone]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        if self._gone.done():
            raise ConnectionResetError
        return task.result()


def _redirected(whole: bytes) -> bytes:
    kind = whole[:1]
    if kind not in (QUERY, PARSE):
        return whole
    index = int(kind == PARSE)
    parts = whole[5:].split(b"\0", index + 1)
    parts[index] = redirect(_text(parts[index])).encode(errors="surrogateescape")
    return message(kind, b"\0".join(parts))


def _text(sql: bytes) -> str:
    return sql.decode(errors="surrogateescape")


def _simple(*statements: str) -> bytes:
    return message(QUERY, "".join(statements).encode(errors="surrogateescape") + b"\0")
