"""Which database a name leads to.

A database is made under the first name that the app gives, so that its own SQL finds it by that name.
Other names then lead there too, unless the app made a database of that name itself.
"""

import asyncio
import json
import re
from contextlib import suppress

from faultlab.app.errors import DatabaseError
from faultlab.app.services.mysql.server import DATABASE, Server
from faultlab.app.services.mysql.statements import quoted

_SYSTEM = ("information_schema", "mysql", "performance_schema", "sys")
# Prisma's shadow database, and those that Rails keeps beside the primary one, must not be merged with it.
_KEPT_APART = re.compile(r"shadow|_(cache|queue|cable)$")
_CONTENTS = f"""
    select 'database', schema_name from information_schema.schemata
    union select 'filled', table_schema from information_schema.tables where table_schema not in {_SYSTEM}
    union select 'writer', lower(routine_name) from information_schema.routines
    where routine_schema not in {_SYSTEM} and lower(routine_definition) regexp
    '(^|[^a-z_])(insert|update|delete|replace|call)[[:space:]]'"""


class Catalogue:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._lock = asyncio.Lock()
        self.restore(json.dumps({"named": [], "ours": [DATABASE]}))

    def save(self) -> str:
        return json.dumps({"named": self._named, "ours": self._ours})

    def restore(self, saved: str) -> None:
        self._named: list[str] = json.loads(saved)["named"]
        """The databases that the app has been in, earliest first."""
        self._ours: list[str] = json.loads(saved)["ours"]
        """Those that it did not make itself."""
        self._used_since_setup: set[str] = set()
        self.forget()

    def forget(self) -> None:
        """Databases, tables or procedures may have come or gone."""
        self._contents: dict[str, list[str]] | None = None

    async def resolve(self, name: str) -> str:
        if not name or name.lower() in _SYSTEM:
            return name
        async with self._lock:
            existing, filled = await self._list("database"), await self._list("filled")
            shared = [it for it in self._named if it in existing and not _KEPT_APART.search(it)]
            is_its_own = name in filled or (name in existing and name not in self._ours) or _KEPT_APART.search(name)
            if shared and not is_its_own:
                name = next((it for it in shared if it in filled), shared[0])
            if name not in existing:
                # The server itself then tells the app what is wrong with the name.
                with suppress(DatabaseError):
                    await self._server.administer(f"create database {quoted(name)}")
                self._ours.append(name)
                self.forget()
            if name not in self._named:
                self._named.append(name)
            self._used_since_setup.add(name)
            return name

    async def for_facts(self) -> list[str]:
        """Those with tables, likeliest first. `setup` may also have filled one for the app's own tests."""
        filled = await self._list("filled")
        ordered = [it for it in dict.fromkeys([*self._named, *filled]) if it in filled]
        ordered.sort(key=lambda it: (bool(_KEPT_APART.search(it)), it not in self._used_since_setup))
        return ordered or [DATABASE]

    async def writes(self, procedure: str) -> bool:
        return procedure.lower() in await self._list("writer")

    async def _list(self, sort: str) -> list[str]:
        if not (contents := self._contents):
            # Kept before the query, so that a change meanwhile still makes it stale.
            self._contents = contents = {}
            found: dict[str, list[str]] = {"database": [], "filled": [], "writer": []}
            for its_sort, name in await self._server.administer(_CONTENTS):
                found[its_sort].append(name)
            contents |= found
        return contents[sort]
