"""Reads the database for facts, with an account that can change nothing."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from faultlab import waits
from faultlab.app.services.database import plain
from faultlab.app.services.mysql.server import READER, Server, driver_errors

if TYPE_CHECKING:
    from pymysql import Connection

_NO_SUCH_TABLE = 1146
_BINARY_COLLATION = 0x80


class Reader:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._idle: list[Connection[Any]] = []

    async def rows(self, databases: Sequence[str], sql: str, values: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """From the first of these databases that has the query's tables."""
        # A list of its own, so that a connection to a server that has since been reset does not come back.
        return await asyncio.to_thread(self._rows, self._idle, databases, sql, values)

    def disconnect(self) -> None:
        idle, self._idle = self._idle, []
        while idle:
            idle.pop().close()

    def _rows(
        self, idle: "list[Connection[Any]]", databases: Sequence[str], sql: str, values: Sequence[Any]
    ) -> list[dict[str, Any]]:
        with driver_errors():
            try:
                connection = idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                rows = self._from_first(connection, databases, sql, values)
            except BaseException:
                connection.close()
                raise
        # Only a query is sure to leave no transaction open, in which later commits would not show.
        if rows is None:
            connection.close()
        else:
            idle.append(connection)
        return rows or []

    def _connect(self) -> "Connection[Any]":
        limit = "max_statement_time = %d" if self._server.is_mariadb else "max_execution_time = %d000"
        connection = self._server.connect(READER, read_timeout=2 * waits.QUERY)
        connection.query(f"set {limit % waits.QUERY}, lock_wait_timeout = {waits.QUERY}, wait_timeout = 31536000")
        # A routine runs with its maker's rights.
        connection.query("set session transaction read only")
        return connection

    def _from_first(
        self, connection: "Connection[Any]", databases: Sequence[str], sql: str, values: Sequence[Any]
    ) -> list[dict[str, Any]] | None:
        from pymysql import ProgrammingError

        cursor, missing = connection.cursor(), []
        for database in databases:
            connection.select_db(database)
            try:
                cursor.execute(sql, tuple(values))
            except ProgrammingError as error:
                if error.args[0] != _NO_SUCH_TABLE:
                    raise
                missing.append(error)
                continue
            if cursor.description is None:
                return None
            # The description leaves out the flags.
            fields = cursor._result.fields
            return [self._row(fields, row) for row in cursor.fetchall()]
        raise missing[0]

    def _row(self, fields: Sequence[Any], row: Sequence[Any]) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for field, value in zip(fields, row, strict=True):
            named.setdefault(field.name, self._value(field, value))
        return named

    def _value(self, field: Any, value: Any) -> Any:
        from pymysql.constants import FIELD_TYPE

        if field.type_code == FIELD_TYPE.BIT and isinstance(value, bytes):
            return int.from_bytes(value)
        is_json = field.type_code == FIELD_TYPE.JSON
        if self._server.is_mariadb and FIELD_TYPE.MEDIUM_BLOB <= field.type_code <= FIELD_TYPE.BLOB:
            # There JSON is long text with a binary collation.
            is_json = bool(field.flags & _BINARY_COLLATION)
        if is_json and isinstance(value, str):
            with suppress(ValueError):
                return json.loads(value)
        return plain(value)
