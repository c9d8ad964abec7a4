import asyncio
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from faultlab.app import Action, DatabaseError
from faultlab.app.services.postgres import server as postgres_server
from faultlab.errors import UsageError
from tests.app import packages
from tests.support.needs import missing, need

SQLITE = "sqlite:///{data_dir}/shop.db"
SQL = """
import os, sys
url = os.environ["URL"]
if url.startswith("sqlite"):
    import sqlite3
    connection = sqlite3.connect(url[10:], timeout=30, isolation_level=None)
else:
    import psycopg
    connection = psycopg.connect(url, autocommit=True)
for statement in sys.argv[1].split(";"):
    if statement == "crash":
        os._exit(0)
    cursor = connection.execute(statement)
    print(cursor.fetchone()[0] if cursor.description else "done", file=sys.stderr)
"""
USERS = "create table users (email text, credits int);insert into users values ('a@b.c', 100)"
CREDITS = "select credits from users"


async def sql(app, statements):
    output = await app.run(f"{sys.executable} sql.py {{sql}}", {"sql": statements})
    assert output.status == 0, output.stderr
    return output.stderr.split()[-1]


@pytest.fixture
def with_database(open_app):
    async def with_database(database, **settings):
        return await open_app(database=database, env={"URL": "{database_url}"}, files={"sql.py": SQL}, **settings)

    return with_database


@pytest.fixture(params=["sqlite", "sqlite-wal", "postgres"])
async def shop(request, with_database):
    if request.param == "postgres":
        request.getfixturevalue("postgres")
    app = await with_database("postgres" if request.param == "postgres" else SQLITE)
    # The crash leaves the rows in the write-ahead log only.
    await sql(app, f"pragma journal_mode = wal;{USERS};crash" if request.param == "sqlite-wal" else USERS)
    return app


async def test_queries(shop):
    query = shop.database.query
    by_email = f"{CREDITS} where email = :email and email like '%@%' and :customer is null"
    assert await query(by_email, {"email": "a@b.c", "customer": None}) == 100
    assert await query(by_email, {"email": "' or 1=1 --"}) is None
    assert await query("select email from users where credits = :saved", {"saved": 100}) == "a@b.c"
    assert repr(await query("select sum(cast(credits as numeric)) from users", {})) == "100"
    for bad in ("select nothing from users", "delete from users", "vacuum into 'copy.db'"):
        with pytest.raises(DatabaseError):
            await query(bad, {})
    assert await asyncio.gather(*(query(CREDITS, {}) for _ in range(4))) == [100] * 4


async def test_copies_start_from_one_snapshot_and_then_part(shop, with_database):
    snapshot = await shop.snapshot()
    copy = await with_database(shop.manifest.app.database)
    await copy.restore(snapshot)
    await sql(shop, "update users set credits = 1;crash")
    assert (await shop.database.query(CREDITS, {}), await copy.database.query(CREDITS, {})) == (1, 100)
    await shop.restore(snapshot)
    assert await shop.database.query(CREDITS, {}) == 100
    assert shop.can_copy


async def test_held_writes_wait_while_reads_go_on(shop, until):
    async with shop.database.hold_writes() as held:
        assert held
        mark = shop.log.mark()
        writing = asyncio.create_task(sql(shop, f"{CREDITS};update users set credits = 1"))
        await until(lambda: "100" in shop.log.since(mark))
        assert await sql(shop, CREDITS) == "100"
        assert await shop.database.query(CREDITS, {}) == 100
        assert not writing.done()
    await writing
    assert await shop.database.query(CREDITS, {}) == 1


@pytest.mark.parametrize("database", [SQLITE, "sqlite:///dev.db"])
async def test_a_fact_never_locks_out_an_app_with_no_busy_timeout_nor_sees_half_a_commit(open_app, database):
    writer = """
        import os, sqlite3, time
        db = sqlite3.connect(os.environ["URL"][10:], timeout=0, isolation_level=None)
        for n in range(1, 201):
            db.executescript(f"begin; update a set n = {n}; update b set n = {n}; commit")
            time.sleep(0.002)
    """
    app = await open_app(database=database, env={"URL": "{database_url}"}, files={"sql.py": SQL, "writer.py": writer})
    await sql(app, "create table a as select 0 as n;create table b as select 0 as n")
    writing = asyncio.create_task(app.run(f"{sys.executable} writer.py"))
    while not writing.done():
        assert await app.database.query("select a.n - b.n from a, b", {}) == 0
    assert (writing.result().status, writing.result().stderr) == (0, "")
    assert await app.database.query("select n from b", {}) == 200


async def test_a_query_never_creates_the_file(with_database):
    app = await with_database(SQLITE)
    with pytest.raises(DatabaseError, match="no database at"):
        await app.database.query("select 1", {})
    async with app.database.hold_writes() as held:
        assert not held
    assert not any(app.data_dir.iterdir())


async def test_sqlite_is_read_under_an_exclusive_lock_and_after_a_crash(with_database):
    app = await with_database(SQLITE)
    await sql(app, USERS)
    with closing(sqlite3.connect(app.database.file, isolation_level=None)) as other:
        other.execute("begin exclusive")
        assert await app.database.query(CREDITS, {}) == 100
        async with app.database.hold_writes() as held:
            assert not held
    spill = "begin;update users set credits = 1;insert into users select zeroblob(9e6), 2"
    await sql(app, f"{spill};crash")
    assert (app.data_dir / "shop.db-journal").exists()
    assert await app.database.query("select sum(credits) from users", {}) == 100


@pytest.mark.parametrize("opted_in", [False, True])
async def test_a_file_outside_the_data_folder_is_reset_with_or_without_the_old_opt_in(with_database, opted_in):
    app = await with_database("sqlite:///dev.db", reset_database=opted_in)
    await sql(app, USERS)
    snapshot = await app.snapshot()
    await sql(app, "update users set credits = 1")
    await app.restore(snapshot)
    assert await app.database.query(CREDITS, {}) == 100
    async with app.database.hold_writes() as held:
        assert held == app.database.can_fault == bool(app.database.actions("write")) is True


@pytest.mark.usefixtures("postgres")
async def test_postgres_values_and_settings(with_database):
    app = await with_database("postgres", isolate=False)
    await sql(app, "alter database shop set work_mem = '7MB'")
    await app.restore(await app.snapshot())
    assert await app.database.query("show work_mem", {}) == "7MB"
    assert await app.database.query("select '{\"a\": [1]}'::jsonb", {}) == {"a": [1]}
    assert await app.database.query("select array['2020-01-02'::date]", {}) == ["2020-01-02"]


@pytest.mark.usefixtures("postgres")
async def test_every_user_and_database_name_leads_to_the_database_that_facts_read(open_app):
    script = """
        import psycopg
        def run(login, *statements):
            with psycopg.connect(f"postgresql://{login}", autocommit=True) as db:
                cursors = [db.execute(it, prepare=True) for it in statements]
                return cursors[-1].fetchone()[0] if cursors[-1].description else None
        run("admin:x@localhost:5432/template1", "drop database if exists postgres", "create role clerk login",
            'CREATE DATABASE "my-shop" OWNER clerk', 'grant all privileges on database "my-shop" to clerk',
            "alter role clerk in database shop set work_mem = '5MB'")
        clerk = "clerk:y@127.0.0.1:5432/my-shop?sslmode=verify-full"
        run(clerk, "create table t as select generate_series(1, 3) n", "create policy p on t using (n = 1)",
            "alter table t enable row level security, force row level security")
        print(run(clerk, "select count(*) from t"), run(clerk, "show work_mem"))
        print(run("pg_x@localhost/other", "select count(*) from t"), run("", "select count(*) from t"))
        run("admin@localhost/shop", "create database prisma_migrate_shadow_db_1")
        for shadow in ("prisma_migrate_shadow_db_1", "shop_shadow"):
            print(run(f"admin@localhost/{shadow}", "drop schema public cascade", "select current_database()"))
        print(run("admin@localhost/shop", "select 'drop database x; create database y'"))
    """
    app = await open_app(database="postgres", files={"names.py": script})
    output = await app.run(f"{sys.executable} names.py")
    shadows = ["prisma_migrate_shadow_db_1", "shop_shadow"]
    assert output.stdout.splitlines() == ["1 5MB", "3 3", *shadows, "drop database x; create database y"], output.stderr
    assert await app.database.query("select count(*) from t", {}) == 3


@pytest.mark.usefixtures("postgres")
async def test_each_copys_postgres_follows_its_own_clock_and_a_reset_undoes_everything(with_database):
    app, other = await with_database("postgres"), await with_database("postgres")
    if why := app.sandbox.clock.why_servers_stay:
        missing(why)
    await sql(app, f"{USERS};create unlogged table kept as select 5 n")
    await app.run("echo {database_url} > {data_dir}/url")
    snapshot = await app.snapshot()
    assert app.can_copy
    assert app.database.url == other.database.url

    async def days_ahead(copy):
        return round((await copy.database.query("select extract(epoch from now())", {}) - time.time()) / 86400)

    await app.sandbox.clock.move_to(time.time() + 40 * 86400)
    assert [await days_ahead(app), await days_ahead(other)] == [40, 0]
    await sql(app, "update users set credits = 1;drop table kept;create role late;checkpoint")
    app.sandbox.clock.reset()
    state = f"select array[({CREDITS}), (select n from kept), (select count(*) from pg_roles where rolname = 'late')]"
    for copy in (app, other):
        await copy.restore(snapshot)
        assert [await days_ahead(copy), await copy.database.query(state, {})] == [0, [100, 5, 0]]


@pytest.mark.usefixtures("postgres")
async def test_postgres_beside_another_database_names_itself_in_its_moments(open_app):
    app = await open_app(database=SQLITE, services=["postgres"], env={"URL": "{postgres_url}"}, files={"sql.py": SQL})
    tables = set()

    async def gate(moment):
        tables.add(moment.table)
        return Action.PROCEED

    app.databases[1].gate = gate
    await sql(app, USERS)
    assert tables == {"postgres users"}


@pytest.mark.usefixtures("postgres")
async def test_the_users_own_postgres_variables_break_no_connection(with_database, monkeypatch):
    settings = (
        "CHANNELBINDING=require SSLMODE=verify-full SSLNEGOTIATION=direct SSLROOTCERT=system SERVICE=production "
        "GSSENCMODE=require REQUIREAUTH=scram-sha-256 REQUIREPEER=someone PASSWORD=mine HOSTADDR=127.0.0.2 "
        "HOST=/nowhere PORT=1 USER=me DATABASE=mine TARGETSESSIONATTRS=standby TZ=Asia/Tokyo"
    )
    for setting in settings.split():
        monkeypatch.setenv(*f"PG{setting}".split("="))
    app = await with_database("postgres")
    await sql(app, USERS)
    await app.restore(await app.snapshot())
    assert await asyncio.gather(*(app.database.query(CREDITS, {}) for _ in range(3))) == [100] * 3
    assert await app.database.query("show timezone", {}) == "UTC"
    assert subprocess.check_output(["printenv", "PGSERVICE"]) == b"production\n"


@pytest.mark.usefixtures("postgres")
async def test_tls_is_served_to_each_client_that_asks_and_to_no_other(open_app):
    python = """
        import asyncio, os, asyncpg, psycopg
        url, text = os.environ["URL"], "0123456789" * 100_000
        for options in ("", "sslmode=require", "sslrootcert=system&sslmode=verify-full",
                        "sslmode=require&sslnegotiation=direct"):
            with psycopg.connect(f"{url}?{options}") as db:
                print(db.pgconn.ssl_in_use, db.execute("select %s::text", [text]).fetchone() == (text,))
        async def main():
            print(await (await asyncpg.connect(url, ssl=True)).fetchval("select 1"))
        asyncio.run(main())
    """
    node = """
        const { URL: url } = process.env;
        (async () => {
          for (const ssl of [undefined, true, { rejectUnauthorized: false }, { ca: require('tls').rootCertificates }]) {
            const client = new (require('pg').Client)({ connectionString: url, ssl });
            await client.connect();
            console.log(Boolean(client.connection.stream.encrypted), (await client.query('select 1 n')).rows[0].n);
          }
          for (const options of [{}, { ssl: 'require' }, { ssl: 'verify-full' }]) {
            console.log((await require('postgres').default(url, options)`select 2 n`)[0].n);
          }
          process.exit();
        })();
    """
    env = {"URL": "{database_url}", "NODE_PATH": str(packages.node_with_sdks())}
    app = await open_app(database="postgres", env=env, files={"tls.py": python, "tls.cjs": node})
    output = await app.run(f"{packages.python_with_drivers()} tls.py && node tls.cjs")
    from_python = ["False True", *["True True"] * 3, "1"]
    assert output.stdout.splitlines() == [*from_python, "false 1", *["true 1"] * 3, *"222"], output.stderr
    assert not any(b"PRIVATE KEY" in file.read_bytes() for file in app.data_dir.parent.glob("*.pem"))


async def test_without_postgres_the_user_is_told_how_to_get_it(with_database, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(postgres_server, "_USUAL_FOLDERS", ())
    monkeypatch.setattr("faultlab.app.services.programs.SYSTEM_FOLDERS", ())
    with pytest.raises(UsageError, match="apt install postgresql"):
        await with_database("postgres")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(UsageError, match="postgres extra"):
        await with_database("postgres")


@pytest.mark.usefixtures("postgres")
async def test_nothing_outlives_a_faultlab_that_is_killed(open_app, until):
    need("setsid")
    await open_app()
    (open_app.folder / "faultlab.toml").write_text(
        f"[app]\nstart = '{sys.executable} server.py'\nworker = 'setsid sleep 99 & wait'\ndatabase = 'postgres'"
    )
    script = """
import asyncio, pathlib, sys
from faultlab.app import App
from faultlab.manifest import load
async def main():
    app = await App.open(load(pathlib.Path(sys.argv[1])))
    await app.start()
    print(app.data_dir.parent, app.database._server.socket_path.parents[1], flush=True)
    await asyncio.sleep(99)
asyncio.run(main())
"""
    faultlab = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, open_app.folder, stdout=asyncio.subprocess.PIPE
    )
    try:
        folders = (await faultlab.stdout.readline()).decode().split()
        family = psutil.Process(faultlab.pid).children(recursive=True)
        assert {"postgres", "sleep"} <= {process.name() for process in family}
        assert [os.path.exists(folder) for folder in folders] == [True, True]
    finally:
        faultlab.send_signal(signal.SIGKILL)
        await faultlab.wait()

    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    await until(lambda: not any(map(alive, family)))
    assert not any(map(os.path.exists, folders))
