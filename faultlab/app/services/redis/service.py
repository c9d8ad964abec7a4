"""One copy's Redis, which the app reaches through the proxy."""

import json
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from faultlab.app.errors import DatabaseError
from faultlab.app.sandbox.network import LOOPBACK
from faultlab.app.services.database import Action, Database, Kind
from faultlab.app.services.redis import facts
from faultlab.app.services.redis.proxy import Proxy
from faultlab.app.services.redis.resp import encode, take_commands
from faultlab.app.services.redis.server import Server
from faultlab.app.snapshot import Snapshot
from faultlab.manifest import USUAL_PORTS, Fact, fill, pick

_DATA, _SCRIPTS, _VERSION = "redis.rdb", "redis-scripts", "redis-version"
# A write is its own commit, so to fail or cut it there would only repeat a trial.
_ACTIONS = {"write": (Action.FAIL, Action.CUT), "commit": (), "committed": (Action.CUT,)}


class Redis(Database):
    kind = "redis"
    pipelines = True

    async def start(self) -> dict[str, str]:
        sandbox, port = self.sandbox, self.sandbox.network.choose_port()
        self._server = await Server.open(sandbox)
        self.url = f"redis://{LOOPBACK}:{port}/0"
        self.own_names = [self.url]
        self._proxy = Proxy(self, self._server, sandbox.authority.server_context())
        sandbox.cleanup.push_async_callback(self._proxy.disconnect)
        await sandbox.serve(self.link, port, USUAL_PORTS[self.kind], self._proxy.dial)
        return self.placeholders()

    def actions(self, kind: Kind) -> tuple[Action, ...]:
        return _ACTIONS[kind]

    async def read(self, fact: Fact, values: Mapping[str, Any]) -> Any:
        words = (it if isinstance(it, str) else json.dumps(it) for it in fill(fact.redis or (), values))
        value = await facts.read(self._server, [word.encode(errors="backslashreplace") for word in words])
        return value if fact.pick is None else pick(fact.pick, value)

    async def newest_rows(self, most: int) -> dict[str, list[dict[str, Any]]]:
        return await facts.rows(self._server, most)

    def hold_writes(self) -> AbstractAsyncContextManager[bool]:
        return self._proxy.holding_writes()

    async def snapshot(self, snapshot: Snapshot) -> None:
        await self._server.save(snapshot / _DATA)
        # The server does not save scripts, and `setup` may be what loads them.
        loads = (encode([b"SCRIPT", b"LOAD", it]) for it in self._proxy.moments.scripts.values())
        (snapshot / _SCRIPTS).write_bytes(b"".join(loads))
        (snapshot / _VERSION).write_bytes(self._server.version)

    async def reset(self, snapshot: Snapshot) -> None:
        await self._proxy.disconnect()
        await self._server.restart(snapshot / _DATA)
        loads = list(take_commands(bytearray((snapshot / _SCRIPTS).read_bytes())))
        for load in loads:
            self._proxy.moments.follow(load[0], load)
        await self._server.ask(*loads)

    async def load(self, snapshot: Snapshot) -> None:
        if (snapshot / _VERSION).read_bytes() != self._server.version:
            raise DatabaseError("another version of Redis made this snapshot")
