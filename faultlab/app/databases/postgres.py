"""One copy's database on the throw-away server, which the app reaches through the wire proxy."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from faultlab.app.databases.database import QUERY_SECONDS, Action, Database, Kind, plain
from faultlab.app.databases.postgres_server import USER, Server
from faultlab.app.databases.wire import WireProxy
from faultlab.app.errors import DatabaseError
from faultlab.app.network import LOOPBACK
from faultlab.app.snapshot import Snapshot
from faultlab.manifest import split_binds

if TYPE_CHECKING:
    from psycopg import AsyncConnection

_READ_ONLY = f"-c default_transaction_read_only=on -c statement_timeout={QUERY_SECONDS}s"
# ALTER DATABASE ... SET, as for a search path, is not part of a template or of a plain dump.
_SETTINGS_OF = "select setrole, setconfig from pg_db_role_setting, pg_database d where setdatabase = d.oid"
# These describe the user's own server, and {database_url} does not override them.
_FOR_ANOTHER_SERVER = ("PGSERVICE", "PGSSL", "PGREQUIRE", "PGGSS", "PGMINPROTOCOLVERSION")
# Set, and not only left out, so that a .env file does not bring them back. A URL's own options still win.
_CLIENT_DEFAULTS = {
    # libpq would otherwise pay for a handshake on each connection.
    "PGSSLMODE": "disable",
    "PGSSLNEGOTIATION": "postgres",
    "PGHOSTADDR": "",
    "PGREQUIREAUTH": "",
    "PGGSSENCMODE": "disable",
    "PGCHANNELBINDING": "disable",
    "PGTARGETSESSIONATTRS": "any",
}


class Postgres(Database):
    can_fault = True
    is_private = True

    def __init__(self, server: Server, port: int, folder: Path) -> None:
        self.name = server.new_name("app")
        self.url = f"postgresql://{USER}@{LOOPBACK}:{port}/{self.name}"
        self._server = server
        self.wire = WireProxy(self, server.socket_path, server.certificate.context)
        # The port is for shims/node/postgres.cjs.
        self._trust = server.certificate.publish(folder) | {"FAULTLAB_POSTGRES_PORT": str(port)}
        self._readers: list[AsyncConnection[Any]] = []

    @classmethod
    async def open(cls, server: Server, port: int, folder: Path) -> Self:
        """The app must be able to read `folder`."""
        database = cls(server, port, folder)
        await server.administer(f"create database {database.name}")
        return database

    def actions(self, kind: Kind) -> tuple[Action, ...]:
        return (Action.CUT,) if kind == "committed" else (Action.FAIL, Action.CUT)

    def variables(self, inherited: Mapping[str, str]) -> Mapping[str, str]:
        kept = {name: value for name, value in inherited.items() if not name.startswith(_FOR_ANOTHER_SERVER)}
        return kept | _CLIENT_DEFAULTS | self._trust

    async def query(self, sql: str, binds: Mapping[str, Any]) -> Any:
        import psycopg

        parts = split_binds(sql)
        statement = "".join(text.replace("%", "%%") + ("%s" if name else "") for text, name in parts)
        values = [_literal(binds.get(name)) for _, name in parts if name]
        try:
            reader = self._readers.pop() if self._readers else await self._server.connect(self.name, _READ_ONLY)
            try:
                row = await (await reader.execute(statement.encode(), values)).fetchone()
            finally:
                if reader.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                    self._readers.append(reader)
                else:
                    await reader.close()
        except (psycopg.Error, UnicodeError) as error:
            raise DatabaseError(str(error).partition("\n")[0]) from None
        return plain(row[0]) if row else None

    @asynccontextmanager
    async def hold_writes(self) -> AsyncIterator[bool]:
        with self.wire.holding_writes():
            yield True

    async def snapshot(self, folder: Path) -> Snapshot:
        template = self._server.new_name("snapshot")
        await self._disconnect_all()
        await self._clone(self.name, template)
        return Snapshot(folder, template)

    async def restore(self, snapshot: Snapshot) -> None:
        assert snapshot.template is not None
        await self._disconnect_all()
        await self._server.administer(f"drop database if exists {self.name}")
        await self._clone(snapshot.template, self.name)

    async def dump(self, snapshot: Snapshot, folder: Path) -> None:
        """Write the snapshot's database, and the roles that `setup` made, as SQL."""
        assert snapshot.template is not None
        await self._server.run_client("pg_dumpall", "--roles-only", "-f", str(folder / "roles.sql"))
        await self._server.run_client("pg_dump", "-f", str(folder / "database.sql"), snapshot.template)
        async with await self._server.connect("postgres") as connection:
            found = await connection.execute(f"{_SETTINGS_OF} and datname = %s", [snapshot.template])
            if await found.fetchone():
                raise DatabaseError("a dump would lose the database's own settings")

    async def load(self, folder: Path) -> str:
        """The name of a new template, made from what `dump` wrote."""
        template = self._server.new_name("snapshot")
        await self._server.administer(f"create database {template} template template0")
        # Errors are expected from the roles: `postgres` exists already.
        await self._server.run_client("psql", "-Xq", "-f", str(folder / "roles.sql"), "postgres")
        strictly = ("-Xq", "-v", "ON_ERROR_STOP=1")
        await self._server.run_client("psql", *strictly, "-f", str(folder / "database.sql"), template)
        return template

    async def close(self) -> None:
        import psycopg

        self.wire.close()
        with suppress(psycopg.Error):
            await self._disconnect_all()
            if self._server.users > 1:
                await self._server.administer(f"drop database if exists {self.name}")

    async def _disconnect_all(self) -> None:
        """A killed app's sessions may linger, waiting on a lock, and a database in use cannot be cloned."""
        while self._readers:
            await self._readers.pop().close()
        async with await self._server.connect("postgres") as connection:
            end_them = "select pg_terminate_backend(pid) from pg_stat_activity where datname = %s"
            for _ in range(1000):
                if not await (await connection.execute(end_them, [self.name])).fetchone():
                    return
                await asyncio.sleep(0.005)

    async def _clone(self, source: str, target: str) -> None:
        await self._server.administer(
            f"create database {target} template {source}",
            "insert into pg_db_role_setting "
            f"select (select oid from pg_database where datname = '{target}'), * "
            f"from ({_SETTINGS_OF} and datname = '{source}') settings",
        )


def _literal(value: Any) -> Any:
    """A saved id may be a number where the column is text, or the reverse. Quoted text suits both."""
    return value if value is None or isinstance(value, str) else json.dumps(value)
