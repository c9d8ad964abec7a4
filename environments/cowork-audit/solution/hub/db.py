"""The SQLite database. Each thread has a connection, which commits each statement unless it is in a transaction."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hub import settings
from hub.errors import NotFound

Row = dict[str, Any]

_thread = threading.local()


def connection() -> sqlite3.Connection:
    if not hasattr(_thread, "db"):
        opened = sqlite3.connect(settings.DATABASE_PATH, isolation_level=None, timeout=20)
        opened.row_factory = sqlite3.Row
        opened.execute("pragma foreign_keys = on")
        _thread.db = opened
    db: sqlite3.Connection = _thread.db
    return db


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


def rows(query: str, *values: object) -> list[Row]:
    return [dict(found) for found in connection().execute(query, values).fetchall()]


def row(query: str, *values: object) -> Row | None:
    return next(iter(rows(query, *values)), None)


def one(what: str, query: str, *values: object) -> Row:
    """The row that the query finds. `what` names it in the error if there is none."""
    found = row(query, *values)
    if found is None:
        raise NotFound(f"There is no such {what}.")
    return found


def value(query: str, *values: object) -> Any:
    found = row(query, *values)
    return None if found is None else next(iter(found.values()))


def execute(query: str, *values: object) -> int:
    """Gives the number of rows that changed."""
    return connection().execute(query, values).rowcount


def insert(table: str, **fields: object) -> None:
    marks = ", ".join("?" for _ in fields)
    execute(f"insert into {table} ({', '.join(fields)}) values ({marks})", *fields.values())


def insert_new(table: str, **fields: object) -> bool:
    """Does nothing, and gives False, if a unique index already has such a row."""
    marks = ", ".join("?" for _ in fields)
    query = f"insert into {table} ({', '.join(fields)}) values ({marks}) on conflict do nothing"
    return bool(execute(query, *fields.values()))


def upsert(table: str, key: str, **fields: object) -> None:
    marks = ", ".join("?" for _ in fields)
    changes = ", ".join(f"{name} = excluded.{name}" for name in fields if name != key)
    query = f"insert into {table} ({', '.join(fields)}) values ({marks}) on conflict ({key}) do update set {changes}"
    execute(query, *fields.values())


def update(table: str, id: object, **fields: object) -> None:
    changes = ", ".join(f"{name} = ?" for name in fields)
    execute(f"update {table} set {changes} where id = ?", *fields.values(), id)


@contextmanager
def transaction() -> Iterator[None]:
    """Takes the write lock first, so that nothing read inside can change before the commit. Nested ones join it."""
    db = connection()
    if db.in_transaction:
        yield
        return
    db.execute("begin immediate")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise
