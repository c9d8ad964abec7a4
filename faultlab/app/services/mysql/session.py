"""Follows one MySQL connection, one statement at a time, and stops at the gate at each moment.

A failure is never only pretended. The server rolls back what the real error would, and raises that error itself.
"""

import asyncio
from typing import NamedTuple

from faultlab.app.services.database import Action, Database, Kind, Moment
from faultlab.app.services.mysql import backend as wire
from faultlab.app.services.mysql import rewriting
from faultlab.app.services.mysql.backend import Answer, Backend, has_failed
from faultlab.app.services.mysql.catalogue import Catalogue
from faultlab.app.services.mysql.channel import Channel
from faultlab.app.services.mysql.login import DEPRECATE_EOF, MULTI_STATEMENTS, Login, Request
from faultlab.app.services.mysql.server import Server
from faultlab.app.services.mysql.statements import OTHER, Statement, classify, quoted, split


class Failure(NamedTuple):
    number: int
    state: str
    message: str
    ends_transaction: bool


_DEADLOCK = Failure(wire.DEADLOCK, "40001", "Deadlock found when trying to get lock; try restarting transaction", True)
_LOCK_WAIT = Failure(1205, "HY000", "Lock wait timeout exceeded; try restarting transaction", False)
_DISK_FULL = Failure(1180, "HY000", 'Got error 28 "No space left on device" during COMMIT', True)
_NO_LOG_FILES = Failure(1227, "42000", "Access denied; faultlab does not let the app choose a log file", False)
_FAILURES = {("write", Action.FAIL): _DEADLOCK, ("write", Action.BUSY): _LOCK_WAIT, ("commit", Action.FAIL): _DISK_FULL}
_SYNTAX_ERROR = wire.ERROR + (1064).to_bytes(2, "little")
# MariaDB's way to execute a statement without waiting to hear its id.
_LAST_PREPARED = b"\xff" * 4


class Session:
    def __init__(
        self, database: Database, server: Server, catalogue: Catalogue, writes_allowed: asyncio.Event, client: Channel
    ) -> None:
        self._database, self._server, self._catalogue = database, server, catalogue
        self._writes_allowed = writes_allowed
        self._client = client
        self._backend: Backend | None = None
        self._prepared: dict[bytes, tuple[Statement, bool]] = {}
        """By id, each with whether it reads information_schema."""
        self._aliases: dict[str, str] = {}
        self._written: str | None = None
        """The first table that the open transaction wrote."""

    @property
    def busy_thread(self) -> int | None:
        """The server's id of this connection, while it is at work on a command."""
        return self._login.thread if self._backend and self._backend.is_busy else None

    async def carry(self, upstream: Channel) -> None:
        """Until either end leaves. Raises ConnectionError to cut the connection."""
        self._login = login = Login(self._client, upstream)
        request = await login.greet(self._database.sandbox.authority.server_context())
        self._backend = self._wire = Backend(upstream, self._client, not login.capabilities & DEPRECATE_EOF)
        self._takes_several = bool(login.capabilities & MULTI_STATEMENTS)
        await self._log_in(request)
        while command := await self._client.read():
            if command[:1] == wire.CHANGE_USER:
                await self._log_in(login.read_change(command))
            else:
                self._client.write(*(answer := await self._answer(command)))
                if answer and answer[-1].startswith(_SYNTAX_ERROR):
                    place = answer[-1].decode(errors="replace").partition(" to use ")[2]
                    self._server.syntax_error = self._server.syntax_error or " ".join(place.split())

    async def _log_in(self, request: Request) -> None:
        self._wire.note(await self._login.accept(request, await self._resolve(request.database)))

    async def _answer(self, command: bytes) -> Answer:
        kind, body = command[:1], command[1:]
        if kind == wire.QUERY:
            return await self._query(_text(body))
        if kind == wire.PREPARE:
            return await self._prepare(_text(body))
        if kind == wire.EXECUTE:
            return await self._execute(command)
        if kind == wire.INIT_DB:
            command = kind + _bytes(await self._resolve(body.decode(errors="replace")))
        elif kind == wire.CLOSE:
            self._prepared.pop(body[:4], None)
        elif kind == wire.SET_OPTION:
            self._takes_several = body[:1] == b"\0"
        return await self._wire.run(command)

    async def _query(self, sql: str) -> Answer:
        answer = Answer()
        for text in split(sql, self._escapes) if self._takes_several else [sql]:
            if answer:
                self._wire.announce_more(answer)
                self._client.write(*answer)
            statement = classify(text, self._escapes)
            if statement.kind == "use":
                text = f"use {quoted(await self._resolve(statement.name))}"
            answer = await self._run(statement, wire.QUERY + self._rewritten(text))
            if has_failed(answer):
                break
            if statement.kind == "global":
                self._server.settings.append(_text(self._rewritten(text)))
        return answer

    async def _prepare(self, sql: str) -> Answer:
        self._prepared.pop(_LAST_PREPARED, None)
        answer = await self._wire.run(wire.PREPARE + self._rewritten(sql))
        if not has_failed(answer):
            known = classify(sql, self._escapes), rewriting.reads_catalogue(sql)
            self._prepared[answer[0][1:5]] = self._prepared[_LAST_PREPARED] = known
        return answer

    async def _execute(self, command: bytes) -> Answer:
        statement, reads_catalogue = self._prepared.get(command[1:5], (OTHER, False))
        for alias, database in self._aliases.items() if reads_catalogue else ():
            command = command[:10] + command[10:].replace(_parameter(alias), _parameter(database))
        return await self._run(statement, command)

    async def _run(self, statement: Statement, command: bytes) -> Answer:
        kind, status = statement.kind, self._wire.status
        if kind == "log file":
            return await self._fail(_NO_LOG_FILES, command)
        if not status & wire.IN_TRANSACTION:
            self._written = None
        writes = kind == "write" or (kind == "call" and await self._catalogue.writes(statement.name))
        commits = None
        if writes:
            failure = await self._ask("write", statement.name)
            await self._writes_allowed.wait()
            if failure:
                return await self._fail(failure, command)
            if status & wire.AUTOCOMMIT and not status & wire.IN_TRANSACTION:
                commits = statement.name
        elif kind in ("commit", "begin") or (kind == "autocommit on" and not status & wire.AUTOCOMMIT):
            commits = self._written
        if commits and (failure := await self._ask("commit", commits)):
            return await self._fail(failure, command)

        answer = await self._wire.run(command)
        if kind in ("define", "compound"):
            self._catalogue.forget()
        if has_failed(answer):
            return answer
        if commits:
            self._written = None
            await self._ask("committed", commits)
        elif writes:
            self._written = self._written or statement.name
        return answer

    async def _fail(self, failure: Failure, instead_of: bytes) -> Answer:
        if instead_of[:1] == wire.EXECUTE:
            # Long values that were sent ahead would be added to those of the next try.
            await self._wire.run(wire.RESET + instead_of[1:5])
        if failure.ends_transaction:
            await self._wire.run(wire.QUERY + b"rollback and no chain no release")
        signal = f"signal sqlstate '{failure.state}' set mysql_errno = {failure.number}"
        return await self._wire.run(wire.QUERY + f"{signal}, message_text = '{failure.message}'".encode())

    async def _ask(self, kind: Kind, table: str) -> Failure | None:
        if self._database.gate is None:
            return None
        # Shielded, because a gate that kills the app ends this session, and must still run to its end.
        action = await asyncio.shield(self._database.ask(Moment(kind, table)))
        if action is Action.CUT:
            raise ConnectionResetError
        return _FAILURES.get((kind, action))

    async def _resolve(self, name: str) -> str:
        database = await self._catalogue.resolve(name)
        self._aliases.pop(name, None)
        if database != name:
            self._aliases[name] = database
        return database

    def _rewritten(self, sql: str) -> bytes:
        for alias, database in self._aliases.items():
            sql = rewriting.renamed(sql, alias, database, self._escapes)
        return _bytes(rewriting.for_mariadb(sql, self._escapes) if self._server.is_mariadb else sql)

    @property
    def _escapes(self) -> bool:
        return not self._wire.status & wire.NO_BACKSLASH_ESCAPES


def _text(sql: bytes) -> str:
    return sql.decode(errors="surrogateescape")


def _bytes(sql: str) -> bytes:
    return sql.encode(errors="surrogateescape")


def _parameter(name: str) -> bytes:
    return bytes([min(len(_bytes(name)), 250)]) + _bytes(name)
