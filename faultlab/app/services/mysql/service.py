"""One copy's MySQL, which the app reaches through the proxy."""

import json
import socket
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from faultlab.app.sandbox.links.entrance import Entrance
from faultlab.app.sandbox.network import LOOPBACK
from faultlab.app.services.database import Action, Kind, SqlDatabase
from faultlab.app.services.mysql.catalogue import Catalogue
from faultlab.app.services.mysql.proxy import Proxy
from faultlab.app.services.mysql.reader import Reader
from faultlab.app.services.mysql.server import DATABASE, Server
from faultlab.app.services.mysql.statements import quoted
from faultlab.app.snapshot import Snapshot
from faultlab.manifest import USUAL_PORTS, split_binds

_ACTIONS: dict[Kind, tuple[Action, ...]] = {
    "write": (Action.FAIL, Action.BUSY, Action.CUT),
    "commit": (Action.FAIL, Action.CUT),
    "committed": (Action.CUT,),
}
# Rows carry no age, so each table's counter stands in for it, or else its first time.
_AGE_COLUMNS = """
    select t.table_name as name, (
        select c.column_name from information_schema.columns c
        where c.table_schema = database() and c.table_name = t.table_name
        and (c.extra like '%%auto_increment%%' or c.data_type in ('datetime', 'timestamp'))
        order by c.extra like '%%auto_increment%%' desc, c.ordinal_position limit 1
    ) as age
    from information_schema.tables t where t.table_schema = database() and t.table_type = 'BASE TABLE'"""


class Mysql(SqlDatabase):
    kind = "mysql"

    async def start(self) -> dict[str, str]:
        sandbox, port = self.sandbox, self.sandbox.network.choose_port()
        # With a password, since `mysql -p` with none would ask for one.
        self.url = f"mysql://root:faultlab@{LOOPBACK}:{port}/{DATABASE}"
        # In a namespace, every copy has the same port.
        self.own_names = [] if sandbox.isolated else [f"{LOOPBACK}:{port}"]
        self._server = await Server.open(sandbox)
        self._catalogue, self._reader = Catalogue(self._server), Reader(self._server)
        self._proxy = Proxy(self, self._server, self._catalogue)
        sandbox.cleanup.push_async_callback(self._disconnect)
        await sandbox.serve(self.link, port, USUAL_PORTS[self.kind], self._proxy.dial)
        self._listen_as_localhost()
        return self.placeholders()

    def _listen_as_localhost(self) -> None:
        """For MySQL's C library and for PHP, `localhost` means a Unix socket, whatever the port."""
        self._local.mkdir()
        (self._local / "mysql.ini").write_text(
            "".join(f'{it}.default_socket = "{self._local}/socket"\n' for it in ("pdo_mysql", "mysqli"))
        )
        listener = socket.create_server(str(self._local / "socket"), family=socket.AF_UNIX)
        listener.setblocking(False)
        self.sandbox.cleanup.callback(Entrance(listener, self.sandbox.links[self.link].connection).close)

    @property
    def _local(self) -> Path:
        # Under a folder that even a confined app sees.
        return self.sandbox.folder / "shims" / ".mysql"

    def actions(self, kind: Kind) -> tuple[Action, ...]:
        return _ACTIONS[kind]

    def variables(self, inherited: Mapping[str, str]) -> Mapping[str, str]:
        # An empty entry stands for PHP's own folder.
        folders = f"{inherited.get('PHP_INI_SCAN_DIR', '')}:{self._local}"
        return {**inherited, "MYSQL_UNIX_PORT": str(self._local / "socket"), "PHP_INI_SCAN_DIR": folders}

    def remarks(self) -> Sequence[str]:
        if self._server.is_mariadb and (error := self._server.syntax_error):
            advice = "If the app needs MySQL itself, put its mysqld first on PATH."
            return [f"The database is MariaDB, which did not understand some of the app's SQL: {error}. {advice}"]
        return ()

    async def query(self, sql: str, binds: Mapping[str, Any]) -> Any:
        parts = split_binds(sql)
        statement = "".join(text.replace("%", "%%") + ("%s" if name else "") for text, name in parts)
        values = [_literal(binds.get(name)) for _, name in parts if name]
        rows = await self._reader.rows(await self._catalogue.for_facts(), statement, values)
        return next(iter(rows[0].values())) if rows else None

    async def newest_rows(self, most: int) -> dict[str, list[dict[str, Any]]]:
        main, newest = (await self._catalogue.for_facts())[:1], {}
        for table in await self._reader.rows(main, _AGE_COLUMNS):
            order = f"order by {quoted(table['age'])} desc" if table["age"] else ""
            sql = f"select * from {quoted(table['name'])} {order} limit {most}"
            newest[table["name"]] = await self._reader.rows(main, sql.replace("%", "%%"))
        return newest

    def hold_writes(self) -> AbstractAsyncContextManager[bool]:
        return self._proxy.holding_writes()

    async def snapshot(self, snapshot: Snapshot) -> None:
        await self._disconnect()
        await self._server.save(snapshot / "mysql")
        (snapshot / "mysql/names.json").write_text(names := self._catalogue.save())
        self._catalogue.restore(names)

    async def reset(self, snapshot: Snapshot) -> None:
        await self._disconnect()
        await self._server.restore(snapshot / "mysql")
        self._catalogue.restore((snapshot / "mysql/names.json").read_text())

    async def load(self, snapshot: Snapshot) -> None:
        self._server.check_fits(snapshot / "mysql")

    async def _disconnect(self) -> None:
        self._reader.disconnect()
        await self._proxy.disconnect()


def _literal(value: Any) -> Any:
    """A saved id may be a number where the column is text, or the reverse. Quoted text suits both."""
    return value if value is None or isinstance(value, str | bool) else json.dumps(value)
