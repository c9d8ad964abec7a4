"""Reads facts, and rows from which to propose some."""

import json
import math
import re
from typing import Any

from faultlab.app.errors import DatabaseError
from faultlab.app.services.redis.names import family
from faultlab.app.services.redis.resp import Command, text
from faultlab.app.services.redis.server import Server

_WHOLE_VALUE = {
    b"string": (b"GET",),
    b"hash": (b"HGETALL",),
    b"set": (b"SMEMBERS",),
    b"list": (b"LRANGE", b"0", b"99"),
    b"zset": (b"ZRANGE", b"0", b"99"),
}


async def read(server: Server, command: Command) -> Any:
    """From the first numbered database that has the key, since the app may use any."""
    traits = server.traits.get(command[0].upper())
    if traits is None or b"readonly" not in traits.flags:
        raise DatabaseError(f"{text(command[0])} is not a Redis command that only reads. Use one such as GET or HGET")
    used, keys = await _databases(server), command[traits.first_key :][:1] if traits.first_key else []
    for db in used if keys and len(used) > 1 else ():
        if await server.call(b"EXISTS", *keys, db=db):
            used = [db]
            break
    return _plain(await server.call(*command, db=used[0] if used else b"0"))


async def rows(server: Server, most: int) -> dict[str, list[dict[str, Any]]]:
    """A family of keys is a table. Redis does not know which are newest."""
    tables: dict[str, list[dict[str, Any]]] = {}
    for db in await _databases(server):
        _, keys = await server.call(b"SCAN", b"0", b"COUNT", b"%d" % (5 * most), db=db)
        _, *kinds = await server.ask([b"SELECT", db], *([b"TYPE", key] for key in keys))
        known = [(key, _WHOLE_VALUE[kind]) for key, kind in zip(keys, kinds, strict=True) if kind in _WHOLE_VALUE]
        reads = ([name, key, *rest] for key, (name, *rest) in known)
        _, _, *values = await server.ask([b"HELLO", b"3"], [b"SELECT", db], *reads)
        for (key, _), value in zip(known, values, strict=True):
            columns = _plain(value) if isinstance(value, dict) else {"value": _plain(value)}
            if len(table := tables.setdefault(family(key), [])) < most:
                table.append({**(columns or {}), "key": text(key)})
    return tables


async def _databases(server: Server) -> list[bytes]:
    return re.findall(rb"(?m)^db(\d+):", await server.call(b"INFO", b"keyspace"))


def _plain(reply: Any) -> Any:
    """As JSON would have it. Redis holds only text, so text that is JSON, such as a number, is read as that."""
    if isinstance(reply, dict):
        return {text(field): _plain(value) for field, value in reply.items()} or None
    if isinstance(reply, list):
        return [_plain(item) for item in reply]
    if not isinstance(reply, bytes):
        return reply
    try:
        value = json.loads(reply.decode())
    except (ValueError, RecursionError):
        return text(reply)
    return text(reply) if isinstance(value, float) and not math.isfinite(value) else value
