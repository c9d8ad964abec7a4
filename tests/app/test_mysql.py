"""The MySQL service, through real drivers. The tests share one server, which is reset before each."""

import asyncio
import json
import re
import shutil
import ssl
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

import pymysql
import pytest
import pytest_asyncio
from pymysql.constants import CLIENT
from yarl import URL

from faultlab import waits
from faultlab.app import Action, App, cache
from faultlab.app.errors import DatabaseError
from faultlab.app.services import programs
from faultlab.app.services.mysql.server import find_server
from faultlab.errors import UsageError
from faultlab.manifest import load
from tests.support.installs import node_modules
from tests.support.needs import missing, need

pytestmark = pytest.mark.asyncio(loop_scope="module")

KINDS = ("write", "commit", "committed")
ERRORS = {"write_fail": "1213.*Deadlock", "write_busy": "1205.*Lock wait", "commit_fail": "1180.*No space"}
SETUP = """
import os, pymysql
connection = pymysql.connect(host="127.0.0.1", port=int(os.environ["DB_PORT"]), database="shop", autocommit=True)
connection.query("create table seeded as select 41 as n")
"""


async def opened(cleanup, folder, lines="", isolate=False):
    try:
        find_server()
    except UsageError:
        missing("MariaDB or MySQL")
    env = '[app.env]\nURL = "{database_url}"\nDB_PORT = "{database_port}"'
    (folder / "faultlab.toml").write_text(f'[app]\nstart = "true"\ndatabase = "mysql"\n{lines}\n{env}')
    app = await App.open(load(folder, {}), isolate=isolate)
    cleanup.push_async_callback(app.close)
    return app


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(tmp_path_factory):
    async with AsyncExitStack() as cleanup:
        app = await opened(cleanup, tmp_path_factory.mktemp("app"))
        yield app, await app.snapshot()


@pytest_asyncio.fixture(loop_scope="module")
async def app(shared):
    app, empty = shared
    app.database.gate = None
    app.sandbox.clock.reset()
    await app.restore(empty)
    return app


class Client:
    """PyMySQL, in a thread, since the proxy needs the loop."""

    def __init__(self, app, **options):
        usual = {"database": "faultlab", "autocommit": True, "client_flag": CLIENT.MULTI_STATEMENTS}
        usual |= {"host": "127.0.0.1", "port": URL(app.database.url).port, "read_timeout": 60}
        self.connection = pymysql.connect(
            **usual | {"ssl_disabled": "ssl" not in options} | options, defer_connect=True
        )

    async def __call__(self, sql, *values):
        """The rows of the last result."""

        def run():
            if not self.connection.open:
                self.connection.connect()
            cursor = self.connection.cursor()
            cursor.execute(sql, values or None)
            while cursor.nextset():
                pass
            return [row[0] if len(row) == 1 else row for row in cursor.fetchall()]

        return await asyncio.to_thread(run)


async def count(app, table):
    return await app.database.query(f"select count(*) from {table}", {})


async def check_every_action(app, ways, write):
    """Each table's name says how it is written, and at which moment the gate does what."""
    plans = [f"{kind}_{action.value}" for kind in KINDS for action in app.database.actions(kind)] + ["write_proceed"]
    tables = [f"{way}_{plan}" for way in ways for plan in plans]
    await Client(app)("".join(f"create table {table} (n int);" for table in tables))
    seen = defaultdict(list)

    async def gate(moment):
        seen[moment.table].append((moment.kind, await count(app, moment.table)))
        _, kind, action = moment.table.split("_")
        return Action(action) if kind == moment.kind else Action.PROCEED

    app.database.gate = gate
    outcomes = await write(tables)
    whole = [("write", 0), ("commit", 0), ("committed", 2)]
    for table in tables:
        _, kind, action = table.split("_")
        untouched = action == "proceed"
        assert seen[table] == (whole if untouched else whole[: KINDS.index(kind) + 1]), table
        assert re.search("^ok$" if untouched else ERRORS.get(f"{kind}_{action}", "(?i)lost"), outcomes[table]), table
        assert await count(app, table) == (2 if untouched or kind == "committed" else 0), table


async def test_every_action_with_pymysql(app):
    ways = {
        "auto": ["{}"],
        "block": ["begin", "{}", "commit"],
        "manual": ["set autocommit = 0", "{}", "commit"],
        "switched": ["set autocommit = 0", "{}", "SET AUTOCOMMIT = 1"],
        "begun": ["begin", "{}", "start transaction"],
        "several": ["select 'it\\'s;'; begin; {}; commit; # done;"],
    }

    async def write(table):
        client = Client(app)
        try:
            for sql in ways[table.partition("_")[0]]:
                await client(sql.format(f"insert ignore `{table}` values (1), (2)"))
        except pymysql.Error as error:
            return str(error)
        return "ok"

    async def write_all(tables):
        return {table: await write(table) for table in tables}

    await check_every_action(app, ways, write_all)


@pytest.mark.parametrize("method", ["query", "execute"], ids=["text", "prepared-over-tls"])
async def test_every_action_with_mysql2(app, method):
    env = {"NODE_PATH": node_modules({"mysql2": "3.27.0"}), "CA": app.sandbox.authority.certificate}
    driver = Path(__file__).with_name("drivers") / "mysql_writer.cjs"

    async def write(tables):
        variables = " ".join(f"{name}='{value}'" for name, value in env.items())
        output = await app.run(f"{variables} node {driver} {method} {' '.join(tables)}")
        assert output.status == 0, output.stderr
        return json.loads(output.stdout)

    await check_every_action(app, ("auto", "block", "several"), write)


@pytest.mark.parametrize(("action", "left"), [(Action.FAIL, [3]), (Action.BUSY, [1])])
async def test_a_deadlock_ends_the_transaction_and_a_lock_wait_only_the_statement(app, action, left):
    client = Client(app)
    await client("create table a (n int); create table b (n int); begin; insert into a values (1)")

    async def gate(moment):
        return action if moment.table == "b" else Action.PROCEED

    app.database.gate = gate
    with pytest.raises(pymysql.OperationalError):
        await client("insert into b values (2); insert into a values (2)")
    await client("insert into a values (3); rollback" if action is Action.FAIL else "commit")
    assert await client("select n from a union select n from b") == left


async def test_only_what_writes_has_moments(app):
    client, seen = Client(app), []
    await client(
        "create table a (n int primary key); insert into a values (1);"
        "create procedure adds() begin insert into a values (5); select 1; end; "
        "create procedure looks() begin select 1; select 2; end"
    )

    async def gate(moment):
        seen.append(f"{moment.kind} {moment.table}")
        return Action.PROCEED

    app.database.gate = gate
    await client("begin; select * from a for update; commit; call looks()")
    await client("begin; delete from a; rollback; commit; begin")
    with pytest.raises(pymysql.IntegrityError):
        await client("insert into a values (1)")
    await client("commit; call adds()")
    assert seen == ["write a", "write a", "write adds", "commit adds", "committed adds"]


async def test_held_writes_wait_while_reads_go_on(app):
    reader, writer, asked = Client(app), Client(app), asyncio.Event()
    await reader("create table a (n int)")

    async def gate(moment):
        asked.set()
        return Action.PROCEED

    app.database.gate = gate
    async with app.database.hold_writes() as held:
        writing = asyncio.create_task(writer("insert into a values (1)"))
        await asked.wait()
        assert held and await reader("select n from a") == [] and not writing.done()
    await writing
    assert await reader("select n from a") == [1]


async def test_a_client_that_dies_while_it_waits_lets_go_of_its_locks(app):
    holder, dying, other = Client(app), Client(app), Client(app)
    await holder("create table a (id int primary key, n int); insert into a values (1, 0), (2, 0)")
    await holder("begin; update a set n = 1 where id = 1")
    await dying("set innodb_lock_wait_timeout = 999; begin; update a set n = 2 where id = 2")
    dying.connection._execute_command(3, "update a set n = 2 where id = 1; commit")
    while not await other("select 1 from information_schema.processlist where info like 'update%'"):
        await asyncio.sleep(0.01)
    dying.connection._force_close()
    assert await other("select n from a where id = 2 for update") == [0]


async def test_any_account_and_name_lead_to_the_one_database(app):
    await Client(app, database="shop")("create table shop (n int); insert into shop values (1); create user x")
    trust = ssl.create_default_context(cadata=app.sandbox.authority.certificate)
    for name in ("shop", "faultlab", "my-store"):
        client = Client(app, user="who", password="knows", database=name, ssl=trust)
        assert await client(f"select shop.n, `{name}`.shop.n, '{name}.' from `{name}`.shop") == [(1, 1, f"{name}.")]
        assert await client("select table_name from information_schema.tables where table_schema = %s", name) == [
            "shop"
        ]
        assert await client(f"show tables from `{name}`") == ["shop"]
    assert await Client(app, database=None)("use other; select n from shop") == [1]
    await asyncio.to_thread(client.connection.select_db, "yet_another")
    assert await client("select n from shop") == [1] and await count(app, "shop") == 1


async def test_localhost_leads_the_c_library_here_by_a_socket(app):
    need("mariadb")
    await Client(app)("create table a as select 41 as n")
    variables = app.database.variables({"MYSQL_UNIX_PORT": "/the/users/own"})
    command = [shutil.which("mariadb"), "--no-defaults", "-Nhlocalhost", "-pword", "shop", "-e", "select n from a"]
    assert await asyncio.to_thread(subprocess.check_output, command, env=variables, timeout=60) == b"41\n"


async def test_sql_that_mariadb_does_not_understand_is_remarked_on(app):
    with pytest.raises(pymysql.ProgrammingError):
        await Client(app)("select 1 ->> 2")
    assert any("near '->> 2'" in it or "near '>> 2'" in it for it in app.remarks()) == app.database._server.is_mariadb


async def test_databases_that_the_app_makes_are_its_own(app):
    collated = "collate utf8mb4_0900_ai_ci"
    await Client(app)(f"create database shop {collated}; use shop; create table a as select 'utf8mb4_0900_bin' as n")
    await Client(app)("create database shop_test; use shop_test; create table a (n int)")
    for name in ("prisma_shadow", "shop_queue"):
        await Client(app, database=name)(f"create table a (n int); create table {name} as select 1")
    await Client(app)("drop database prisma_shadow")
    assert await Client(app)("select database(), n from a") == [("shop", "utf8mb4_0900_bin")]
    assert (await count(app, "a"), await count(app, "shop_queue")) == (1, 1)


async def test_large_packets_and_local_files_get_through(app, tmp_path):
    (tmp_path / "rows").write_text("1\n2\n")
    client, text = Client(app, local_infile=True), "x" * (2**24 + 5)
    assert await client("select %s", text) == [text]
    load_rows = "load data local infile %s into table a"
    await client("set global local_infile = 1")
    assert await client(f"create table a (n int); {load_rows}; select n from a", str(tmp_path / "rows")) == [1, 2]


async def test_reset_brings_back_all_that_setup_made(app):
    await Client(app)(
        "create table a (id int auto_increment primary key, n int); insert into a (n) values (1), (1);"
        "delete from a where id = 2; create database audit; create table audit.log (n int);"
        "create view seen as select n from audit.log; set global div_precision_increment = 7;"
        "create function twice(n int) returns int deterministic begin return n * 2; end;"
        "create trigger noted after insert on a for each row begin insert into audit.log values (twice(new.id)); end"
    )
    snapshot = await app.snapshot()
    for _ in range(2):
        client = Client(app)
        assert await client("insert into a (n) values (1); select n, @@div_precision_increment from seen") == [(6, 7)]
        await client("drop database audit; drop function twice; set global div_precision_increment = 1; begin")
        await app.restore(snapshot)
    assert await count(app, "a") == 1


async def test_a_snapshot_loads_in_another_copy_and_from_the_cache(app, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (folder := tmp_path / "app").mkdir()
    (folder / "seed.py").write_text(SETUP)
    async with AsyncExitStack() as cleanup:
        first, second = [await opened(cleanup, folder, f'setup = "{sys.executable} seed.py"', True) for _ in range(2)]
        await first.setup()
        snapshot = await first.snapshot()
        assert first.can_copy
        await app.database.reset(snapshot)
        await Client(app)("update seeded set n = 0")
        assert await first.database.query("select n from seeded", {}) == 41
        await cache.save_snapshot(first, snapshot, b"")
        await first.close()
        await second.restore((await cache.load_snapshot(second))[0])
        assert await second.database.query("select n from seeded", {}) == 41


async def test_now_follows_the_clock(app):
    if app.sandbox.clock.why_servers_stay:
        missing("a C compiler")
    client = Client(app)
    await client("set time_zone = 'UTC'")
    await app.sandbox.clock.move_to(later := time.time() + 40 * 86_400)
    assert later - 2 <= (await client("select unix_timestamp(now())"))[0] <= app.sandbox.clock.now() + 1


async def test_the_app_cannot_write_files_through_the_server(app, tmp_path):
    # A folder that the server's account may write, as it may the user's.
    (folder := app.database._server.socket_path.parent / "users").mkdir()
    folder.chmod(0o777)
    client = Client(app)
    for sql in (f"select 1 into outfile '{folder}/a'", f"set global general_log_file = '{folder}/b', general_log = 1"):
        with pytest.raises(pymysql.Error, match=r"secure-file-priv|log file"):
            await client(sql)
    await asyncio.gather(client(f"create table a (n int) data directory = '{folder}'"), return_exceptions=True)
    assert list(folder.iterdir()) == []


async def test_facts(app, monkeypatch):
    monkeypatch.setattr(waits, "QUERY", 1)
    query, client = app.database.query, Client(app)
    await client(
        "create table a (id serial, who varchar(9), yes boolean, bit bit, sum decimal(9, 2), doc json, note text);"
        """insert into a values (1, '7', true, 1, 12.5, '{"n": 2, "plan": "pro"}', '3'), (2, '', 0, 0, 0.5, null, '')"""
    )
    row = {"id": 1, "who": "7", "yes": 1, "bit": 1, "sum": 12.5, "doc": {"n": 2, "plan": "pro"}, "note": "3"}
    for column, value in row.items():
        assert repr(await query(f"select {column} from a where who = :who and '%' = '%'", {"who": 7})) == repr(value)
    assert await query("select json_extract(doc, '$.plan') from a", {}) == "pro"
    assert repr(await query("select sum(`sum`) from a", {})) == "13"
    assert await query("select id from a where who = :who", {"who": "' or 1 -- \\"}) is None
    assert [it["id"] for it in (await app.database.newest_rows(5))["a"]] == [2, 1]
    for sql in ("delete from a", "drop table a", "select 1; delete from a", "select * from missing", "selec"):
        with pytest.raises(DatabaseError):
            await query(sql, {})
    await query("begin", {})
    assert await count(app, "a") == 2
    await client("delete from a where id = 2")
    assert await count(app, "a") == 1
    await client("lock tables a write")
    with pytest.raises(DatabaseError, match=r"timeout|time exceeded"):
        await count(app, "a")


async def test_what_is_missing_is_named(tmp_path, monkeypatch):
    async with AsyncExitStack() as cleanup:
        monkeypatch.setitem(sys.modules, "pymysql", None)
        with pytest.raises(UsageError, match=r"faultlab\[mysql\]"):
            await opened(cleanup, tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(programs, "SYSTEM_FOLDERS", ())
    with pytest.raises(UsageError, match="apt install mariadb-server"):
        find_server()
