"""Puts back a job that a worker popped and had no time to record.

Celery, and RQ on several queues, pop a job and only then note that they have it. No setting closes that gap. So a crash
or a lost reply that falls in it is made to count as having come just before the pop.
"""

import asyncio
from dataclasses import dataclass
from typing import Any

from faultlab.app.services.redis import libraries
from faultlab.app.services.redis.backend import Backend
from faultlab.app.services.redis.server import Server

POPS = {b"BRPOP": b"RPUSH", b"BLPOP": b"LPUSH"}
"""And what undoes each."""
_UNBLOCKING = (0.02,) * 50
"""Waits for the answer to a pop that is called off. It is called off again after each, in case it had not arrived."""


@dataclass(frozen=True)
class Unrecorded:
    by: "Pops"
    db: bytes
    push: bytes
    queue: bytes
    item: bytes


class Pops:
    """Of one connection. `unrecorded` is shared by all, since a job is recorded over another."""

    def __init__(self, server: Server, backend: Backend, client_id: int, unrecorded: dict[bytes, Unrecorded]) -> None:
        self._server, self._backend, self._client_id, self._unrecorded = server, backend, client_id, unrecorded
        self._reply: asyncio.Future[Any] | None = None

    def begin(self, name: bytes, db: bytes) -> None:
        def note(reply: asyncio.Future[Any]) -> None:
            match reply.result():
                case [bytes(queue), bytes(item)] if mark := libraries.mark_of_job(queue, item):
                    self._unrecorded[mark] = Unrecorded(self, db, POPS[name], queue, item)

        for mark, job in list(self._unrecorded.items()):
            if job.by is self and libraries.is_settled_by_next_command(job.queue):
                del self._unrecorded[mark]
        self._reply = self._backend.overhear()
        self._reply.add_done_callback(note)

    def recorded(self, mark: bytes) -> None:
        self._unrecorded.pop(mark, None)

    async def put_back(self) -> None:
        """When the client has gone, and before the server is told so."""
        if self._reply is None:
            return
        for seconds in _UNBLOCKING:
            if not self._reply.done():
                await self._server.call(b"CLIENT", b"UNBLOCK", b"%d" % self._client_id)
                await asyncio.wait([self._reply], timeout=seconds)
        # Lets `note` run.
        await asyncio.sleep(0)
        for mark, job in list(self._unrecorded.items()):
            if job.by is self and mark in self._unrecorded:
                del self._unrecorded[mark]
                await self._server.call(job.push, job.queue, job.item, db=job.db)
