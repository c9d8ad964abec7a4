"""Writes two rows to each named table, in the way that its name begins with, and prints the outcomes.

After an error it goes on with the same connection unless that is closed, and it never rolls back a
failed commit, so a transaction left in the wrong state spoils the later tables.
"""

import asyncio
import json
import os
import sys

URL = os.environ["URL"]
PATH = URL.removeprefix("sqlite:///")


def insert(table):
    return f"insert into {table} values (1), (2) returning n"


def sqlite():
    import sqlite3

    connection = sqlite3.connect(PATH)
    manual = sqlite3.connect(f"file:{PATH}?mode=rw", uri=True, isolation_level=None)

    def auto(table):
        assert list(manual.execute(insert(table))) == [(1,), (2,)]

    def block(table):
        with connection:
            connection.executemany(f"insert into {table} values (?)", [(1,), (2,)])

    return auto, block


def executescript():
    import sqlite3

    connection = sqlite3.connect(PATH)

    def block(table):
        with connection:
            connection.executescript(f"select ';'; begin; {insert(table)}; commit; -- done")

    return lambda table: connection.executescript(f"select 1; {insert(table)}"), block


def aiosqlite():
    import aiosqlite

    async def write(table, isolation_level):
        async with aiosqlite.connect(PATH, isolation_level=isolation_level) as connection:
            assert await connection.execute_fetchall(insert(table)) == [(1,), (2,)]
            await connection.commit()

    return lambda table: asyncio.run(write(table, None)), lambda table: asyncio.run(write(table, ""))


def sqlalchemy():
    from sqlalchemy import create_engine, text

    engine = create_engine(URL)

    def write(engine, table):
        with engine.begin() as connection:
            assert connection.execute(text(insert(table))).all() == [(1,), (2,)]

    autocommit = engine.execution_options(isolation_level="AUTOCOMMIT")
    return lambda table: write(autocommit, table), lambda table: write(engine, table)


def django():
    from django.conf import settings
    from django.db import connection, transaction

    settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": PATH}})

    def auto(table):
        with connection.cursor() as cursor:
            cursor.execute(f"insert into {table} values (%s), (%s) returning n", [1, 2])
            assert (cursor.fetchone(), cursor.fetchmany(5), cursor.fetchone()) == ((1,), [(2,)], None)

    return auto, transaction.atomic(auto)


def reconnecting(connect, closed=lambda connection: connection.closed):
    connections = [connect()]

    def current():
        if closed(connections[0]):
            connections[0] = connect()
        return connections[0]

    return current


def psycopg2():
    import psycopg2

    current = reconnecting(lambda: psycopg2.connect(URL))

    def auto(table):
        current().autocommit = True
        current().cursor().execute(f"select ';'; /* ; */ {insert(table)};")

    def block(table):
        current().autocommit = False
        with current() as connection:
            connection.cursor().execute(insert(table))

    return auto, block


def psycopg():
    import psycopg

    current = reconnecting(lambda: psycopg.connect(URL, autocommit=True, prepare_threshold=0))

    def auto(table):
        rows = current().execute(f"insert into {table} values (%s), (%s) returning n", [1, 2]).fetchall()
        assert rows == [(1,), (2,)]

    def block(table):
        with current().transaction():
            auto(table)

    return auto, block


def psycopg_pipeline():
    import psycopg

    current = reconnecting(lambda: psycopg.connect(URL, autocommit=True))

    def write(*statements):
        connection = current()
        try:
            with connection.pipeline():
                for statement in statements:
                    connection.execute(statement)
        except psycopg.errors.DiskFull:
            connection.rollback()
            raise
        except psycopg.OperationalError as error:
            # As after any real error at a pipeline's last Sync, such as a deferred constraint's.
            if "cannot exit pipeline mode" in str(error):
                connection.close()
            raise

    return lambda table: write("select 1", insert(table)), lambda table: write("begin", insert(table), "commit")


def asyncpg():
    import asyncpg

    run = asyncio.new_event_loop().run_until_complete
    current = reconnecting(lambda: run(asyncpg.connect(URL)), lambda connection: connection.is_closed())

    async def auto(connection, table):
        assert await connection.fetchval(f"insert into {table} values ($1), (2) returning n", 1) == 1

    async def block(connection, table):
        await connection.execute("begin")
        try:
            await auto(connection, table)
        except asyncpg.DiskFullError:
            await connection.execute("rollback")
            raise
        await connection.execute("commit")

    return lambda table: run(auto(current(), table)), lambda table: run(block(current(), table))


if __name__ == "__main__":
    ways = dict(zip(("auto", "block"), globals()[sys.argv[1]](), strict=True))
    outcomes = {}
    for table in sys.argv[2:]:
        try:
            ways[table.partition("_")[0]](table)
            outcomes[table] = "ok"
        except Exception as error:
            outcomes[table] = str(error) or repr(error)
    print(json.dumps(outcomes))
