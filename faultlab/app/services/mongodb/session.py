"""Follows one MongoDB connection, and stops at the gate at each moment.

A write outside a transaction commits by itself, so it has all three moments.
"""

import asyncio
from collections.abc import Awaitable, Mapping
from contextlib import closing
from typing import Any, TypeVar

import bson

from faultlab.app.services.database import Action, Kind, Moment
from faultlab.app.services.mongodb import greeting, sign_in
from faultlab.app.services.mongodb.client import Client
from faultlab.app.services.mongodb.dates import date_on, on_the_clock
from faultlab.app.services.mongodb.messages import Document, Message, command
from faultlab.app.services.mongodb.shared import Shared, Transaction

T = TypeVar("T")

# What any operation gets when it is killed. Drivers do not retry it, as they do the errors of a failover.
_INTERRUPTED = {"ok": 0.0, "errmsg": "operation was interrupted", "code": 11601, "codeName": "Interrupted"}
_WRITES = ("insert", "update", "delete", "findAndModify", "findandmodify")


class Session:
    def __init__(
        self, shared: Shared, client: Client, replies: asyncio.StreamReader, server: asyncio.StreamWriter
    ) -> None:
        self._shared, self._client, self._replies, self._server = shared, client, replies, server
        self._sign_in = sign_in.SignIn(shared.accounts)
        self._clock = shared.database.sandbox.clock
        self._is_node = False

    async def carry(self) -> None:
        """Raises ConnectionError to cut the connection."""
        while True:
            request = await Message.read(self._client)
            if request.name in greeting.COMMANDS:
                await self._greet(request)
            elif request.name in sign_in.COMMANDS:
                await self._client.send(request.reply(await self._sign_in.answer(request.body)))
            elif request.is_legacy:
                raise EOFError
            elif _attempt(request) in self._shared.cut_again:
                self._shared.cut_again.remove(_attempt(request))
                raise ConnectionResetError
            elif "autocommit" in request.body:
                await self._in_transaction(request)
            elif table := _table_written(request):
                await self._write_alone(request, table)
            else:
                await self._pass_on(await self._forward_alone(request))

    async def abort_transactions(self) -> None:
        """As a failover does. Else those of a killed app would hold their locks for a minute."""
        for session, transaction in list(self._shared.transactions.items()):
            if transaction.connection is self:
                await self._abort(session)

    async def _greet(self, request: Message) -> None:
        monitors, patience = self._shared.monitors, request.body.get("maxAwaitTimeMS")
        self._is_node |= greeting.is_from_node(request.body)
        if patience is None or not request.allows_many_replies:
            if patience is not None:
                await self._unless_gone(monitors.wait_for_news(patience / 1000))
            await self._client.send(request.reply(await self._hello(request)))
            return
        with monitors.streaming(to_node=self._is_node):
            while True:
                reply = await self._hello(request)
                if self._is_node:
                    # After a cut, that driver drops the stream and sleeps for a heartbeat, if it has a version.
                    reply.pop("topologyVersion", None)
                await self._client.send(request.reply(reply, more_to_come=True))
                await self._unless_gone(monitors.wait_for_news(patience / 1000))

    async def _hello(self, request: Message) -> dict[str, Any]:
        self._server.write(command(greeting.for_server(request.body)))
        reply = {**(await Message.read(self._replies)).body, "localTime": date_on(self._clock)}
        return greeting.for_driver(request.body, reply, self._shared.address, self._shared.set_name)

    async def _write_alone(self, request: Message, table: str) -> None:
        if await self._write_fails(request, table) or await self._fails(request, "commit", table):
            await self._refuse(request)
            return
        reply = await self._forward_alone(request)
        # A batch keeps what it wrote before its first error.
        if reply and (_succeeded(reply.body) or any(reply.body.get(it) for it in ("n", "nInserted", "nMatched"))):
            await self._fails(request, "committed", table)
        await self._pass_on(reply)

    async def _in_transaction(self, request: Message) -> None:
        body, session, transactions = request.body, _session(request), self._shared.transactions
        if body.get("startTransaction"):
            names = {name: body.get(name) for name in ("lsid", "txnNumber", "autocommit")}
            transactions[session] = Transaction(names, self)
        transaction = transactions.get(session)
        if transaction is None or transaction.names["txnNumber"] != body.get("txnNumber"):
            # It has ended, and the server knows how.
            await self._pass_on(await self._forward(request))
            return
        transaction.connection = self
        if table := _table_written(request):
            if await self._write_fails(request, table):
                await self._abort(session)
                await self._refuse(request)
                return
            transaction.table = transaction.table or table
        committed = transaction.table if request.name == "commitTransaction" else None
        if committed and await self._fails(request, "commit", committed):
            # The server then refuses the commit in its own words, with its own labels.
            await self._abort(session)
        # Waited for even if the app has gone, so that no abort overtakes it.
        reply = await self._forward(request)
        if reply and request.name in ("commitTransaction", "abortTransaction"):
            transactions.pop(session, None)
        if reply and committed and _succeeded(reply.body):
            await self._fails(request, "committed", committed)
        await self._pass_on(reply)

    async def _abort(self, session: bytes) -> None:
        """On a connection of its own, as this one may be waiting for the transaction's locks."""
        if transaction := self._shared.transactions.pop(session, None):
            replies, server = await asyncio.open_unix_connection(self._shared.socket_path)
            with closing(server):
                server.write(command({"abortTransaction": 1, **transaction.names}))
                await Message.read(replies)

    async def _forward(self, request: Message) -> Message | None:
        self._server.write(on_the_clock(request, self._clock))
        await self._server.drain()
        return None if request.more_to_come else await Message.read(self._replies)

    async def _forward_alone(self, request: Message) -> Message | None:
        """Outside a transaction, a command may wait long for a lock or for a change."""
        forwarding = self._forward(request)
        return await (forwarding if request.more_to_come else self._unless_gone(forwarding))

    async def _pass_on(self, reply: Message | None) -> None:
        while reply:
            await self._client.send(reply.whole)
            reply = await self._unless_gone(Message.read(self._replies)) if reply.more_to_come else None

    async def _refuse(self, request: Message) -> None:
        if not request.more_to_come:
            await self._client.send(request.reply(_INTERRUPTED))

    async def _write_fails(self, request: Message, table: str) -> bool:
        fails = await self._fails(request, "write", table)
        if not self._shared.writes_allowed.is_set():
            await self._unless_gone(self._shared.writes_allowed.wait())
        return fails

    async def _fails(self, request: Message, kind: Kind, table: str) -> bool:
        database = self._shared.database
        if database.gate is None:
            return False
        # Shielded, because a gate that kills the app ends this session, and must still run to its end.
        asking = asyncio.shield(database.ask(Moment(kind, table if database.is_main else f"mongodb {table}")))
        # An app that wants no reply may well leave at once, and its write still counts.
        action = await (asking if request.more_to_come else self._unless_gone(asking))
        if action is Action.CUT:
            if self._is_node:
                await self._shared.monitors.wait_for_node()
            if "txnNumber" in request.body and (
                request.name == "commitTransaction" or "autocommit" not in request.body
            ):
                self._shared.cut_again.add(_attempt(request))
            raise ConnectionResetError
        return action is Action.FAIL

    async def _unless_gone(self, waiting: Awaitable[T]) -> T:
        """What a client sent before it was killed must not be let through after it."""
        task = asyncio.ensure_future(waiting)
        either: list[asyncio.Future[Any]] = [task, self._client.gone]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        if self._client.gone.done():
            raise ConnectionResetError
        return task.result()


def _session(request: Message) -> bytes:
    session = request.body.get("lsid")
    return bson.encode(session) if isinstance(session, Mapping) else b""


def _attempt(request: Message) -> tuple[bytes, Any]:
    """The same for a command and for the driver's retry of it."""
    return _session(request), request.body.get("txnNumber")


def _table_written(request: Message) -> str | None:
    if request.name in _WRITES:
        return str(request.body[request.name])
    if request.name == "bulkWrite":
        return next((str(it["ns"]).partition(".")[2] for it in request.documents("nsInfo")), None)
    for stage in request.documents("pipeline")[-1:] if request.name == "aggregate" else ():
        target = stage.get("$out") or stage.get("$merge") if isinstance(stage, Mapping) else None
        while isinstance(target, Mapping):
            target = target.get("into") or target.get("coll")
        return target and str(target)
    return None


def _succeeded(reply: Document) -> bool:
    return bool(reply.get("ok")) and not reply.get("writeErrors") and not reply.get("nErrors")
