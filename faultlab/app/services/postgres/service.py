"""One copy's database on the throw-away server, which the app reaches through the wire proxy."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, suppress
from typing import TYPE_CHECKING, Any

from faultlab import waits
from faultlab.app.errors import DatabaseError
from faultlab.app.sandbox.network import LOOPBACK
from faultlab.app.services.database import Action, Kind, SqlDatabase, plain, quoted
from faultlab.app.services.postgres.server import USER, shared_server
from faultlab.app.services.postgres.wire import WireProxy
from faultlab.app.snapshot import Snapshot
from faultlab.manifest import USUAL_PORTS, split_binds

if TYPE_CHECKING:
    from psycopg import AsyncConnection

_TEMPLATE = "postgres-template"
"""In a snapshot: the name of the database to clone."""
_READ_ONLY = f"-c default_transaction_read_only=on -c statement_timeout={waits.QUERY}s"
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


class Postgres(SqlDatabase):
    kind = "postgres"

    async def start(self) -> dict[str, str]:
        sandbox, port = self.sandbox, self.sandbox.network.choose_port()
        self._server = server = await sandbox.cleanup.enter_async_context(shared_server())
        self.name = server.new_name("app")
        self.url = f"postgresql://{USER}@{LOOPBACK}:{port}/{self.name}"
        self.own_names = [self.url]
        self._wire = WireProxy(self, server.socket_path, server.certificate.context)
        # The port is for shims/node/postgres.cjs.
        self._trust = server.certificate.publish(sandbox.folder) | {"FAULTLAB_POSTGRES_PORT": str(port)}
        self._readers: list[AsyncConnection[Any]] = []
        await server.administer(f"create database {self.name}")
        sandbox.cleanup.push_async_callback(self._close)
        await sandbox.serve(self.link, port, USUAL_PORTS[self.kind], self._wire.dial)
        return self.placeholders()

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

    async def newest_rows(self, most: int) -> dict[str, list[dict[str, Any]]]:
        tables = await self.query("select json_agg(tablename) from pg_tables where schemaname = 'public'", {})
        newest = "select json_agg(t) from (select * from {} order by xmin::text::bigint desc limit {}) t"
        return {it: await self.query(newest.format(quoted(it), most), {}) or [] for it in tables or ()}

    def hold_writes(self) -> AbstractAsyncContextManager[bool]:
        return self._wire.holding_writes()

    async def snapshot(self, snapshot: Snapshot) -> None:
        await self._disconnect_all()
        await self._clone(self.name, self._new_template(snapshot))

    async def reset(self, snapshot: Snapshot) -> None:
        await self._disconnect_all()
        await self._server.administer(f"drop database if exists {self.name}")
        await self._clone((snapshot / _TEMPLATE).read_text(), self.name)

    async def dump(self, snapshot: Snapshot) -> None:
        """The snapshot's database, and the roles that `setup` made, as SQL."""
        template = (snapshot / _TEMPLATE).read_text()
        await self._server.run_client("pg_dumpall", "--roles-only", "-f", str(snapshot / "roles.sql"))
        await self._server.run_client("pg_dump", "-f", str(snapshot / "database.sql"), template)
        async with await self._server.connect("postgres") as connection:
            found = await connection.execute(f"{_SETTINGS_OF} and datname = %s", [template])
            if await found.fetchone():
                raise DatabaseError("a dump would lose the database's own settings")

    async def load(self, snapshot: Snapshot) -> None:
        template = self._new_template(snapshot)
        await self._server.administer(f"create database {template} template template0")
        # Errors are expected from the roles: `postgres` exists already.
        await self._server.run_client("psql", "-Xq", "-f", str(snapshot / "roles.sql"), "postgres")
        strictly = ("-Xq", "-v", "ON_ERROR_STOP=1")
        await self._server.run_client("psql", *strictly, "-f", str(snapshot / "database.sql"), template)

    def _new_template(self, snapshot: Snapshot) -> str:
        (snapshot / _TEMPLATE).write_text(template := self._server.new_name("snapshot"))
        return template

    async def _close(self) -> None:
        import psycopg

        self._wire.close()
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
            for _ in range(round(waits.SERVER_DISCONNECT / waits.SOCKET_POLL)):
                if not await (await connection.execute(end_them, [self.name])).fetchone():
                    return
                await asyncio.sleep(waits.SOCKET_POLL)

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
