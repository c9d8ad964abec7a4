"""The database that the web process and the worker share. Run it to create the tables."""

import os
import sqlite3
from contextlib import closing, contextmanager

SCHEMA = """
pragma journal_mode = wal;
create table events (id text primary key, session_id text not null, done integer not null default 0);
create table tickets (session_id text primary key, user text not null);
"""


def connect():
    return closing(sqlite3.connect(os.environ["DATABASE_PATH"], isolation_level=None))


def read(query, *values):
    with connect() as db:
        return db.execute(query, values).fetchone()


@contextmanager
def transaction():
    with connect() as db:
        db.execute("begin immediate")
        yield db
        db.commit()


if __name__ == "__main__":
    with connect() as db:
        db.executescript(SCHEMA)
