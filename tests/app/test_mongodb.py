"""The MongoDB service, with PyMongo and mongoose. Most tests share one server."""

import asyncio
import datetime
import json
import shutil
import sys
import uuid
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import psutil
import pytest
import pytest_asyncio
from bson import Decimal128, Int64, ObjectId
from pymongo import AsyncMongoClient, InsertOne, UpdateOne, WriteConcern
from pymongo.errors import AutoReconnect, DuplicateKeyError, OperationFailure, WriteError

from faultlab.app import Action, App, DatabaseError
from faultlab.app.services import programs
from faultlab.errors import UsageError
from faultlab.manifest import Fact, Unfilled, load
from tests.support.installs import node_modules
from tests.support.needs import missing, need

pytestmark = pytest.mark.asyncio(loop_scope="module")
fixture = pytest_asyncio.fixture(loop_scope="module")

MONTH = 30 * 86_400
FILES = {
    ".env": "MONGO_URL=mongodb://shop:p%40ss%2Cword@localhost:27017/shop?replicaSet=shop-set\nDB_PASSWORD='from env'\n",
    ".env.production": "MONGO_URL=mongodb://shop:other@db.example.com/shop?replicaSet=atlas-1\n",
    "settings.py": 'MONGO = {"username": "root", "password": "in-the-source"}\n',
}


@asynccontextmanager
async def opened(folder, settings='database = "mongodb"', *, isolate=False):
    need("mongod")
    for name, text in {**FILES, "faultlab.toml": f'[app]\nstart = "sleep 600"\n{settings}\n'}.items():
        (folder / name).write_text(text)
    shutil.copy(Path(__file__).with_name("drivers") / "mongoose.cjs", folder)
    app = await App.open(load(folder, {}), isolate=isolate)
    try:
        yield app
    finally:
        await app.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running(tmp_path_factory):
    """With no namespace, so that the tests' own drivers can reach it."""
    async with opened(tmp_path_factory.mktemp("app")) as app:
        yield app, await app.snapshot()


@fixture
async def app(running):
    app, empty = running
    yield app
    app.database.gate = None
    app.sandbox.clock.reset()
    await app.database.reset(empty)


@fixture
async def connect(app):
    async with AsyncExitStack() as cleanup:

        def connect(url=app.database.url, **options):
            client = AsyncMongoClient(url, tz_aware=True, **options)
            cleanup.push_async_callback(client.close)
            return client

        yield connect


@fixture
async def db(connect):
    return connect().shop


def watch(database, action=Action.PROCEED, at=None):
    """Lists the moments, and acts at the first of that kind."""
    seen = []

    async def gate(moment):
        seen.append((moment.kind, moment.table))
        return action if moment.kind == at and [kind for kind, _ in seen].count(at) == 1 else Action.PROCEED

    database.gate = gate
    return seen


def alone(table):
    return [("write", table), ("commit", table), ("committed", table)]


async def read(app, collection, find=None, pick="@", **values):
    return await app.database.read(Fact(mongodb=collection, find=find, pick=pick), values)


async def test_every_sort_of_write_has_its_moments(app, db):
    seen = watch(app.database)
    await db.a.insert_one({"_id": 1})
    await db.b.update_one({}, {"$inc": {"n": 1}}, upsert=True)
    await db.c.delete_many({})
    await db.d.find_one_and_update({}, {"$set": {"n": 1}})
    await db.e.bulk_write([InsertOne({})])
    await db.client.bulk_write([UpdateOne({}, {"$set": {"n": 1}}, namespace="shop.f.g")])
    await db.a.aggregate([{"$merge": {"into": {"db": "shop", "coll": "h"}}}])
    await db.a.find().to_list()
    with pytest.raises(DuplicateKeyError):
        await db.a.insert_one({"_id": 1})
    assert seen == [it for table in ("a", "b", "c", "d", "e", "f.g", "h") for it in alone(table)] + alone("a")[:2]


async def test_a_transaction_commits_once_and_one_that_only_reads_never(app, db):
    seen = watch(app.database)
    async with db.client.start_session() as session:
        async with await session.start_transaction():
            await db.a.find_one(session=session)
        async with await session.start_transaction():
            await db.a.insert_one({}, session=session)
            await db.b.insert_one({}, session=session)
    assert seen == [("write", "a"), ("write", "b"), ("commit", "a"), ("committed", "a")]


@pytest.mark.parametrize("at", ["write", "commit"])
async def test_a_failed_write_reaches_the_app_and_writes_nothing(app, db, at):
    watch(app.database, Action.FAIL, at)
    with pytest.raises(OperationFailure, match="interrupted"):
        await db.a.insert_one({})
    assert await db.a.count_documents({}) == 0


async def test_the_failure_is_one_that_the_server_gives(app, db):
    async with db.client.start_session() as session, await session.start_transaction():
        await db.a.insert_one({"_id": 1}, session=session)
        await session.commit_transaction()
        await session.start_transaction()
        await db.a.delete_one({}, session=session)
        waiting = asyncio.create_task(db.a.update_one({}, {"$set": {"n": 1}}))
        while not (found := (await db.client.admin.command("currentOp", op="update", ns="shop.a"))["inprog"]):
            await asyncio.sleep(0.01)
        await db.client.admin.command("killOp", op=found[0]["opid"])
        with pytest.raises(OperationFailure) as real:
            await waiting
    watch(app.database, Action.FAIL, "write")
    with pytest.raises(OperationFailure) as ours:
        await db.a.update_one({}, {"$set": {"n": 1}})
    assert real.value.details["errmsg"].endswith(ours.value.details.pop("errmsg"))
    assert ours.value.details == {name: real.value.details[name] for name in ("ok", "code", "codeName")}
    assert "errorLabels" not in real.value.details


@pytest.mark.parametrize("at", ["write", "commit"])
async def test_a_failure_ends_the_whole_transaction(app, db, at):
    async with db.client.start_session() as session:
        await session.start_transaction()
        await db.a.insert_one({}, session=session)
        watch(app.database, Action.FAIL, at)
        if at == "write":
            with pytest.raises(OperationFailure, match="interrupted"):
                await db.b.insert_one({}, session=session)
        with pytest.raises(OperationFailure) as failure:
            await session.commit_transaction()
    assert failure.value.details["codeName"] == "NoSuchTransaction"
    assert failure.value.has_error_label("TransientTransactionError")
    assert await db.a.count_documents({}) == 0


@pytest.mark.parametrize("retries", [True, False])
@pytest.mark.parametrize(("at", "written"), [("write", 0), ("commit", 0), ("committed", 1)])
async def test_a_cut_outlasts_the_drivers_own_retry(app, connect, at, written, retries):
    grants = connect(retryWrites=retries).shop.grants
    watch(app.database, Action.CUT, at)
    with pytest.raises(AutoReconnect):
        await grants.insert_one({})
    await grants.insert_one({})
    assert await grants.count_documents({}) == written + 1


@pytest.mark.parametrize(("at", "runs"), [("write", 2), ("commit", 2), ("committed", 1)])
async def test_a_cut_transaction_takes_effect_once_when_the_driver_repeats_it(app, db, at, runs):
    ran = []

    async def work(session):
        ran.append(True)
        await db.a.update_one({"_id": 1}, {"$inc": {"n": 1}}, upsert=True, session=session)

    watch(app.database, Action.CUT, at)
    async with db.client.start_session() as session:
        await session.with_transaction(work)
    assert (len(ran), await db.a.find_one()) == (runs, {"_id": 1, "n": 1})


async def test_a_write_that_wants_no_reply_is_lost_in_silence(app, connect):
    grants = connect(maxPoolSize=1).shop.grants
    watch(app.database, Action.FAIL, "write")
    for number in (1, 2):
        await grants.with_options(write_concern=WriteConcern(w=0)).insert_one({"_id": number})
    assert await grants.find().to_list() == [{"_id": 2}]


async def test_held_writes_wait_while_reads_go_on(app, db):
    seen = watch(app.database)
    async with app.database.hold_writes() as held:
        writing = asyncio.create_task(db.a.insert_one({}))
        while not seen:
            await asyncio.sleep(0.01)
        assert (held, await db.a.count_documents({}), writing.done()) == (True, 0, False)
    await writing
    assert await db.a.count_documents({}) == 1


async def test_a_killed_process_leaves_no_lock_and_others_keep_their_transactions(app, db):
    await db.a.insert_many([{"_id": 1}, {"_id": 2}])
    script = (
        "import os, sys, pymongo; client = pymongo.MongoClient(sys.argv[1]); session = client.start_session();"
        "session.start_transaction(); client.shop.a.delete_one({'_id': 1}, session=session); os.kill(os.getpid(), 9)"
    )
    async with db.client.start_session() as session, await session.start_transaction():
        await db.a.delete_one({"_id": 2}, session=session)
        assert await (await asyncio.create_subprocess_exec(sys.executable, "-c", script, app.database.url)).wait() == -9
        await db.command("update", "a", updates=[{"q": {"_id": 1}, "u": {"n": 1}}], maxTimeMS=30_000)
    assert await db.a.find().to_list() == [{"_id": 1, "n": 1}]


@pytest.mark.parametrize(
    "url",
    [
        "mongodb://localhost:{port}/other?replicaSet=shop-set&compressors=zlib",
        "mongodb://localhost:{port}/admin?directConnection=true",
        "mongodb://shop:p%40ss%2Cword@localhost:{port}/shop?authSource=admin",
        "mongodb://anyone:from%20env@127.0.0.1:{port}/shop?authMechanism=SCRAM-SHA-1",
        "mongodb://root:in-the-source@127.0.0.1:{port}/shop?w=majority",
        "mongodb://root:anything@127.0.0.1:{port}/shop?authMechanism=PLAIN",
        "mongodb://{user}:{password}@{host}:{port}/{name}?tls=true&tlsCAFile={authority}",
    ],
)
async def test_every_url_leads_through_the_proxy(app, connect, tmp_path, url):
    (authority := tmp_path / "ca.pem").write_text(app.sandbox.authority.certificate)
    parts = {name.removeprefix("database_"): value for name, value in app.values.items() if "database_" in name}
    seen = watch(app.database)
    await connect(url.format(**parts, authority=authority)).get_default_database().users.insert_one({"n": 1})
    assert (seen, await read(app, "users", pick="[].n")) == (alone("users"), [1])


async def test_a_password_that_is_written_nowhere_is_refused_with_the_mend(app, connect):
    with pytest.raises(OperationFailure, match=r"Authentication failed.*put the password in \[app.env\]"):
        await connect(username="lost", password=uuid.uuid4().hex).shop.a.find_one()
    assert any("signs in to MongoDB as 'lost'" in it for it in app.database.remarks())


async def test_what_is_no_message_ends_only_its_own_connection(app, db):
    for nonsense in (
        b"GET / HTTP/1.1\r\n\r\n",
        b"\x1e\0\0\0" + bytes(8) + b"\xdd\7\0\0" + bytes(5) + b"\x09\0\0\0bad!\0",
    ):
        replies, writer = await asyncio.open_connection("127.0.0.1", app.values["database_port"])
        writer.write(nonsense)
        assert await replies.read() == b""
        writer.close()
    assert await db.a.count_documents({}) == 0


async def described(client):
    found = {}
    for name in set(await client.list_database_names()) - {"admin", "local", "config"}:
        async for it in await client[name].list_collections(filter={"name": {"$regex": "^(?!system)"}}):
            collection = client[name][it["name"]]
            indexes = {} if it["type"] == "view" else await collection.index_information()
            found[collection.full_name] = (it["options"], indexes, await collection.find().to_list())
    return found


async def test_a_snapshot_restores_everything_here_and_in_another_copy(app, db, connect, tmp_path):
    await db.users.insert_many([{"email": "old", "big": Int64(1)}, {"email": "a", "credits": Decimal128("1.5")}])
    await db.command("collMod", "users", validator={"credits": {"$exists": True}})
    await db.users.create_index("email", unique=True, collation={"locale": "en", "strength": 2})
    await db.notes.create_index([("text", "text")])
    await db.create_collection("log", capped=True, size=4096)
    await db.create_collection("emails", viewOn="users", pipeline=[{"$project": {"email": 1}}])
    await db.create_collection("usage", timeseries={"timeField": "at", "metaField": "who"})
    await db.usage.insert_one({"at": datetime.datetime(2030, 1, 1), "who": "a"})
    await db.client.other.kept.insert_one({"_id": 1})
    before, snapshot = await described(db.client), await app.snapshot()

    await db.users.delete_one({"email": "old"})
    await db.notes.drop_indexes()
    await db.log.insert_one({})
    await db.usage.insert_one({"at": datetime.datetime(2031, 1, 1), "who": "b"})
    await db.client.drop_database("other")
    await db.client.new.things.insert_one({})
    session = db.client.start_session()
    await session.start_transaction()
    await db.users.delete_many({}, session=session)
    await app.restore(snapshot)
    assert await described(connect()) == before
    with pytest.raises(WriteError, match="validation"):
        await connect().shop.users.insert_one({})

    async with opened(tmp_path, 'services = ["mongo"]') as other:
        (mongodb,) = other.databases
        await mongodb.load(snapshot)
        await mongodb.reset(snapshot)
        async with AsyncMongoClient(other.values["mongodb_url"], tz_aware=True) as client:
            assert await described(client) == before
            seen = watch(mongodb)
            await client.shop.a.insert_one({})
            assert seen == alone("mongodb a")
    assert await read(app, "a") == []


async def test_dates_follow_the_clock_forward_and_back(app, connect):
    async def days_ahead():
        db, real = connect().shop, datetime.datetime.now(datetime.UTC)
        await db.a.update_one({}, {"$currentDate": {"a": True}, "$set": {"text": "$$NOW"}}, upsert=True)
        await db.a.update_one({"text": "$$NOW"}, [{"$set": {"b": "$$NOW", "quoted": {"$literal": "$$NOW"}}}])
        async with db.client.start_session() as session, await session.start_transaction():
            await db.a.find_one_and_update({}, {"$currentDate": {"c": {"$type": "date"}}}, session=session)
        stages = [{"$match": {"text": "$$NOW", "$expr": {"$lte": ["$b", "$$NOW"]}}}, {"$set": {"d": "$$NOW"}}]
        (found,) = await (await db.dated.aggregate(stages)).to_list()
        assert found["text"] == found["quoted"] == "$$NOW"
        assert await read(app, "a", {"$expr": {"$lte": ["$b", "$$NOW"]}}, "length(@)") == 1
        return {round((found[it] - real).total_seconds() / 86_400) for it in "abcde"}

    await connect().shop.create_collection("dated", viewOn="a", pipeline=[{"$set": {"e": "$$NOW"}}])
    snapshot, clock = await app.snapshot(), app.sandbox.clock
    for days in (30, 60):
        await clock.move_to(clock.now() + MONTH)
        await app.database.clock_moved()
        assert await days_ahead() == {days}
    clock.reset()
    await app.database.reset(snapshot)
    assert await days_ahead() == {0}


async def test_a_jump_deletes_what_has_expired(app, db):
    now = datetime.datetime.now(datetime.UTC)
    await db.claims.create_index("at", expireAfterSeconds=3600, partialFilterExpression={"done": False})
    claims = {"stale": (now, False), "done": (now, True), "later": (now + datetime.timedelta(30), False)}
    await db.claims.insert_many({"_id": id, "at": at, "done": done} for id, (at, done) in claims.items())
    await db.claims.insert_one({"_id": "undated", "at": 0, "done": False})
    await app.sandbox.clock.move_to(now.timestamp() + MONTH)
    await app.database.clock_moved()
    assert await read(app, "claims", pick="[]._id") == ["done", "later", "undated"]


async def test_facts_pick_from_the_matching_documents(app, db):
    id, until = ObjectId(), datetime.datetime(2030, 1, 1, tzinfo=datetime.UTC)
    await db.users.insert_one({"_id": id, "email": "a+b@c.d", "n": Int64(2), "paid": Decimal128("7"), "until": until})
    await db.users.insert_one({"_id": 0, "email": "aab@c.d", "n": 3})
    assert await read(app, "users", {"_id": {"$oid": "{id}"}}, "[0]", id=str(id)) == {
        "_id": str(id),
        "email": "a+b@c.d",
        "n": 2,
        "paid": 7,
        "until": until.timestamp(),
    }
    assert await read(app, "users", pick="sum([].n)") == 5
    assert await read(app, "users", {"n": "{n}"}, "[].email", n=3) == ["aab@c.d"]
    assert await read(app, "users", {"until": {"$gt": {"$date": "2029-01-01T00:00:00Z"}}}, "length(@)") == 1
    assert await read(app, "users", {"email": {"$regex": "^{email}$"}}, "[].n", email="a+b@c.d") == [2]
    assert await read(app, "users", {"$expr": {"$eq": ["$email", "{email}"]}}, email="$email") == []
    assert await read(app, "user", pick="[0].n") is None
    assert any("collection user, which the app has not made. Did you mean users?" in it for it in app.remarks())
    assert [(it["n"], it["paid"]) for it in (await app.database.newest_rows(2))["users"]] == [(3, None), (2, 7)]
    with pytest.raises(Unfilled):
        await read(app, "users", {"email": "{email}"})


@pytest.mark.parametrize(
    ("find", "value", "why"),
    [
        ({"email": "{it}"}, {"$ne": None}, "would be read as an operator"),
        ({"{it}": "true"}, "$where", "would be read as an operator"),
        ({"$where": "this.email == '{it}'"}, "a", "as code"),
        ({"_id": {"$oid": "{it}"}}, "7", r"wrong \$oid"),
        ({"n": {"$nonsense": "{it}"}}, 1, r"unknown operator: \$nonsense"),
        ({"n": "{it}"}, 10**30, "8-byte"),
        ({}, None, "more than 10000 documents"),
    ],
)
async def test_a_fact_that_cannot_be_read_says_why(app, db, find, value, why):
    await db.users.insert_many({} for _ in range(1 if find else 10_001))
    with pytest.raises(DatabaseError, match=why):
        await read(app, "users", find, it=value)


async def test_the_server_has_no_port_and_a_private_socket(app):
    path = app.database._proxy._shared.socket_path
    servers = [it for it in psutil.Process().children(recursive=True) if f"--bind_ip={path}" in it.cmdline()]
    assert [it.net_connections("inet") for it in servers] == [[]]
    assert path.parent.stat().st_mode & 0o077 == 0


async def test_mongoose_meets_each_fault_on_the_usual_port_and_a_hosted_url_works(tmp_path):
    (tmp_path / "node_modules").symlink_to(node_modules({"mongoose": "9.13.7"}))
    actions = iter(
        [
            *[Action.FAIL],
            *[Action.PROCEED, Action.CUT],
            *[Action.PROCEED, Action.PROCEED, Action.CUT],
            *[Action.PROCEED, Action.FAIL, Action.PROCEED, Action.PROCEED, Action.CUT],
        ]
    )

    async def gate(_):
        return next(actions, Action.PROCEED)

    async with opened(tmp_path, isolate=True) as app:
        if not app.sandbox.isolated:
            missing(f"a network namespace ({app.sandbox.why_not_isolated})")
        app.database.gate = gate
        url = "mongodb://shop:p%40ss%2Cword@localhost:27017/shop?replicaSet=shop-set&tls=true"
        output = await app.run("node mongoose.cjs {url} create create increment transaction create", {"url": url})
        assert output.status == 0, output.stderr
        assert json.loads(output.stdout) == ["Interrupted", "MongoNetworkError", "MongoNetworkError", "ok", "ok"]
        assert await read(app, "grants", pick="[].name") == ["increment 2", "transaction 3", "create 4"]

        hosted = "mongodb+srv://shop:other@cluster0.example.com/hosted?retryWrites=true&w=majority"
        script = "import sys, pymongo; pymongo.MongoClient(sys.argv[1]).hosted.grants.insert_one({'name': 'python'})"
        for command in ("node mongoose.cjs {url} create", "{python} -c {script} {url}"):
            output = await app.run(command, {"url": hosted, "python": sys.executable, "script": script})
            assert output.status == 0, output.stderr
        assert await read(app, "grants", pick="[:2].name") == ["create 0", "python"]


async def test_what_is_missing_is_named_with_its_mend(tmp_path, monkeypatch):
    (tmp_path / "faultlab.toml").write_text('[app]\nstart = "true"\ndatabase = "mongodb"\n')
    monkeypatch.setattr(programs.shutil, "which", lambda *_, **__: None)
    with pytest.raises(UsageError, match=r"mongod was not found.*conda install"):
        await App.open(load(tmp_path, {}), isolate=False)
    monkeypatch.setitem(sys.modules, "pymongo.asynchronous.mongo_client", None)
    with pytest.raises(UsageError, match=r"install faultlab\[mongodb\]"):
        await App.open(load(tmp_path, {}), isolate=False)
