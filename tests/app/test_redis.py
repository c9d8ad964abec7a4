"""The Redis service, through real clients."""

import asyncio
import json
import ssl
import time
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
import redis.asyncio
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError, ResponseError

from faultlab.app import Action, DatabaseError
from faultlab.app.services import programs
from faultlab.app.services.redis.names import family
from faultlab.errors import UsageError
from faultlab.manifest import Fact, Unfilled
from tests.support.installs import node_modules
from tests.support.needs import need

GRANT = "if redis.call('exists', KEYS[2]) == 1 then return 0 end return redis.call('incrby', KEYS[1], 5)"
TASK = json.dumps({"headers": {"task": "fulfil", "retries": 0}, "properties": {"delivery_tag": "tag-1"}})


@pytest.fixture
async def app(open_app):
    need("redis-server")
    return await open_app(services=["redis"], isolate=False)


@pytest.fixture
async def connect(app):
    async with AsyncExitStack() as cleanup:

        def connect(to=app, **options):
            options = {"retry": Retry(NoBackoff(), 0), "decode_responses": True, "protocol": 2, **options}
            client = redis.asyncio.Redis(host="127.0.0.1", port=int(to.values["redis_port"]), **options)
            cleanup.push_async_callback(client.aclose)
            return client

        yield connect


def watch(app, at=None, action=Action.PROCEED):
    """Sets a gate that acts at the first moment of one kind, and gives the list of all that it is asked."""
    seen = []

    async def gate(moment):
        seen.append((moment.kind, moment.table))
        return action if moment.kind == at and [kind for kind, _ in seen].count(at) == 1 else Action.PROCEED

    app.database.gate = gate
    return seen


def tables(seen):
    return [table for kind, table in seen if kind == "write"]


async def raw(app, data, *, leaves=False):
    reader, writer = await asyncio.open_connection("127.0.0.1", int(app.values["redis_port"]))
    writer.write(data + b"QUIT\r\n")
    if leaves:
        writer.write_eof()
    try:
        return (await asyncio.wait_for(reader.read(), 30)).removesuffix(b"+OK\r\n")
    finally:
        writer.close()


WAYS = {
    "single": lambda client, key: client.incrby(key, 5),
    "pipeline": lambda client, key: client.pipeline(transaction=False).get(key).incrby(key, 5).get(key).execute(),
    "multi": lambda client, key: client.pipeline().get(key).incrby(key, 5).set(key + ":seen", 1).execute(),
    "script": lambda client, key: client.register_script(GRANT)([key, "absent"]),
}


@pytest.mark.parametrize("protocol", [2, 3])
async def test_each_way_of_writing_meets_each_fault_with_its_real_effect(app, connect, protocol):
    client = connect(protocol=protocol, db=3)
    faults = [
        (None, Action.PROCEED, None, "5"),
        ("write", Action.FAIL, ResponseError, None),
        ("commit", Action.FAIL, ResponseError, None),
        ("write", Action.CUT, ConnectionError, None),
        ("committed", Action.CUT, ConnectionError, "5"),
    ]
    for way, write in WAYS.items():
        for number, (at, action, error, left) in enumerate(faults):
            key, seen = f"{way}:{number}", watch(app, at, action)
            if error:
                with pytest.raises(error):
                    await write(client, key)
            else:
                await write(client, key)
                assert seen == [(kind, f"redis {way}:*") for kind in ("write", "commit", "committed")]
            assert await client.get(key) == left, (way, at, action)
            assert await client.exists(key + ":seen") == (way == "multi" and left is not None)


async def test_a_failed_write_gets_the_words_of_a_server_that_is_really_full(app):
    requests = b"SET a 1\r\nGET a\r\nPING\r\n"
    watch(app, "write", Action.FAIL)
    pretended = await raw(app, requests)
    app.database.gate = None
    assert await raw(app, b"CONFIG SET maxmemory 1\r\n" + requests) == b"+OK\r\n" + pretended
    assert pretended.startswith(b"-OOM") and pretended.endswith(b"$-1\r\n+PONG\r\n")


async def test_a_failed_transaction_is_discarded_whole(app, connect):
    watch(app, "write", Action.FAIL)
    client = connect(single_connection_client=True)
    assert await client.execute_command("MULTI") == "OK"
    await client.execute_command("APPEND", "a", "x")
    with pytest.raises(redis.exceptions.ExecAbortError, match="discarded because of: OOM"):
        await client.execute_command("EXEC")
    assert await client.get("a") is None


async def test_ioredis_meets_the_same_faults(app):
    modules = node_modules({"bullmq": "6.9.0", "ioredis": "6.2.0", "stripe": "23.4.0"})
    driver = Path(__file__).parent / "drivers/redis_client.cjs"
    seen = []

    async def fail_each_once(moment):
        seen.append(moment)
        return Action.FAIL if moment.kind == "write" and sum(it.kind == "write" for it in seen) % 2 else Action.PROCEED

    app.database.gate = fail_each_once
    url = app.values["redis_url"].replace("//", "//someone:secret@")
    output = await app.run(f"NODE_PATH={modules} node {driver} {url} single,single,multi,multi,script,script")
    assert json.loads(output.stdout) == ["OOM", 5, "EXECABORT", [[None, 5], [None, 1]], "MISCONF", 5], output.stderr
    assert {it.table for it in seen} == {"redis credits:*"}


async def test_held_writes_wait_while_reads_go_on(app, connect):
    client = connect()
    async with app.database.hold_writes() as held:
        writing = asyncio.gather(*(write(connect(), way) for way, write in WAYS.items()))
        await asyncio.sleep(0.2)
        assert held and await client.mget(*WAYS) == [None] * 4
    await writing
    assert await client.mget(*WAYS) == ["5"] * 4


async def test_a_write_whose_client_went_while_it_was_held_never_runs(app, connect):
    async with app.database.hold_writes():
        assert await raw(app, b"SET a 1\r\n", leaves=True) == b""
    assert await connect().get("a") is None


async def test_what_changes_nothing_is_no_moment(app, connect):
    client = connect()
    lock = client.lock("lock:order:7", timeout=30)
    await lock.acquire()
    seen = watch(app)
    await lock.extend(5)
    assert not await client.lock("lock:order:7").acquire(blocking=False)
    assert await client.register_script(GRANT)(["credits", "lock:order:7"]) == 0
    await client.blpop("jobs", 0.01)
    await client.lmove("jobs", "taken")
    await client.zremrangebyscore("due", 0, 1)
    await client.delete("absent")
    await client.expire("lock:order:7", 60)
    await client.publish("news", "a")
    await client.set("worker:1:heartbeat", 1)
    await client.pipeline().get("a").ttl("a").execute()
    assert seen == []
    await lock.release()
    assert tables(seen) == ["redis lock:order:*"]


async def test_a_key_that_a_timer_writes_stops_being_a_moment(app, connect, monkeypatch):
    class Time:
        now = 0

        def monotonic(self):
            return self.now

    monkeypatch.setattr("faultlab.app.services.redis.moments.time", clock := Time())
    client = connect()
    for beat, uneven in enumerate([0, 1, 1.2, 4, 4.1]):
        clock.now = beat
        await client.set("worker:a", beat)
        clock.now = uneven
        await client.set("total", beat)
    seen = watch(app)
    await client.set("worker:a", 9)
    await client.set("total", 9)
    assert tables(seen) == ["redis total"]


async def test_of_a_queue_librarys_writes_only_enqueueing_is_a_moment(app, connect):
    client, seen = connect(), watch(app)
    await client.sadd("_kombu.binding.celery", "celery")
    await client.pipeline().zadd("unacked_index", {"t": 1}).hset("unacked", "t", "m").execute()
    await client.pipeline().hdel("unacked", "t").rpush("celery", TASK).execute()
    await client.lpush("celery", TASK.replace('"retries": 0', '"retries": 1'))
    await client.set("celery-task-meta-1", "{}")
    await client.pipeline().sadd("processes", "host:1:ab").hset("host:1:ab", "beat", 1).execute()
    await client.pipeline().set("arq:in-progress:1", 1).execute()
    await client.pipeline().rpush("rq:queue:default", "1").zrem("rq:scheduled:default", "1").execute()
    assert seen == []
    await client.lpush("celery", TASK)
    await client.pipeline().sadd("queues", "default").lpush("queue:default", '{"jid":"1"}').execute()
    await client.pipeline().set("arq:job:1", "j").zadd("arq:queue", {"1": 1}).execute()
    await client.pipeline().hset("rq:job:1", "status", "queued").rpush("rq:queue:default", "1").execute()
    assert tables(seen) == ["redis celery", "redis queue:default", "redis arq:queue", "redis rq:queue:default"]


@pytest.mark.parametrize(
    ("queue", "item", "record", "is_put_back"),
    [
        ("celery", TASK, None, True),
        ("celery", TASK, ("unacked", "tag-1", "m"), False),
        ("rq:queue:high", "7", ("rq:job:7", "worker_name", "w"), True),
        ("rq:queue:high", "7", ("rq:job:7", "status", "started"), False),
        ("the-apps-own", "job", None, False),
    ],
)
async def test_a_job_that_a_library_had_no_time_to_record_is_put_back(app, connect, queue, item, record, is_put_back):
    client, worker = connect(), connect()
    await client.rpush(queue, "next", item)
    assert list(await worker.brpop(queue, 1)) == [queue, item]
    if record:
        await client.hset(*record)
    await worker.aclose()
    async with asyncio.timeout(30):
        while any(it["cmd"] == "brpop" for it in await client.client_list()):
            await asyncio.sleep(0.01)
    assert await client.lrange(queue, 0, -1) == ["next", item][: 1 + is_put_back]


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("user:fl0a1b2c3d4e5f@example.com", "user:*"),
        ("user:flabcdefabcdef:cart", "user:*:cart"),
        ("stripe:event:evt_AbCdEfGhIjKlMnOpQrStUvWx", "stripe:event:*"),
        ("seen_evt_1NqAbCdEfGhIjKlMnOpQrStU", "seen_evt_*"),
        ("order-41", "order-*"),
        ("job:abcdefab-1234-4abc-8abc-123456789abc", "job:*"),
        ("sess:ab_XkPqRsTuVwXyZaBcDeF-gH", "sess:*"),
        ("sess:aGVsbG8/d29y/bGQ=", "sess:*"),
        ("limit:127.0.0.1:2026-12-29T10:15:00", "limit:*"),
        ("{shop}:v2:paidOrders", "{shop}:v2:paidOrders"),
        ("celery\x06\x163", "celery *"),
        ("", "*"),
    ],
)
def test_a_key_is_named_without_what_differs_between_trials(key, name):
    assert family(key.encode()) == name


async def test_any_login_and_database_are_let_in_with_or_without_tls(app, connect):
    tls = {"ssl": True, "ssl_ca_data": app.sandbox.authority.certificate, "ssl_cert_reqs": ssl.CERT_REQUIRED}
    for options in ({"password": "a"}, {"username": "u", "password": "b", "protocol": 3}, tls):
        client = connect(db=40, **options)
        await client.append("big", "x" * 300_000)
    assert len(await client.get("big")) == 900_000
    assert await raw(app, b'set \'a b\' "c\\x41\\n"\nget "a b"\r\n') == b"+OK\r\n$3\r\ncA\n\r\n"
    assert (await raw(app, b"PING\r\n*1\r\n:1\r\n")).startswith(b"+PONG\r\n-ERR Protocol error")


async def test_messages_reach_a_subscriber_while_a_gate_is_set(app, connect):
    watch(app)
    async with connect().pubsub(ignore_subscribe_messages=False) as subscriber:
        await subscriber.subscribe("news")
        await subscriber.get_message(timeout=30)
        await connect().pipeline().set("a", 1).publish("news", "hello").execute()
        assert (await subscriber.get_message(timeout=30))["data"] == "hello"


async def test_the_app_cannot_point_the_server_at_files_or_the_network(app, connect, tmp_path):
    client, port = connect(), app.values["redis_port"]
    refused = [
        ("CONFIG", "SET", "dir", str(tmp_path)),
        ("CONFIG", "SET", "hz", "10", "unixsocket", str(tmp_path / "socket")),
        ("CONFIG", "SET", "requirepass", "a"),
        ("ACL", "SETUSER", "default", "off"),
        ("REPLICAOF", "127.0.0.1", port),
        ("MODULE", "LOAD", str(tmp_path / "none.so")),
        ("EVAL", f"return redis.call('migrate', '127.0.0.1', {port}, 'a', 0, 1)", 0),
        ("SHUTDOWN",),
    ]
    for command in refused:
        with pytest.raises(ResponseError, match=r"Unsupported|permissions|[Uu]nknown"):
            await client.execute_command(*command)
    assert await client.config_set("notify-keyspace-events", "Ex")
    assert await client.config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}
    assert (await client.info())["tcp_port"] == 0


async def test_facts(app, connect):
    async def read(command, **more):
        return await app.database.read(Fact(redis=command, **more), {"email": "a b@example.com", "id": 7})

    await connect().set("other", 1)
    client = connect(db=2)
    await client.hset("user:a b@example.com", mapping={"credits": 100, "plan": "pro", "zip": "007"})
    await client.set("7", json.dumps({"seats": [3]}))
    assert await read("HGET user:{email} credits") == 100
    assert await read("hgetall user:{email}") == {"credits": 100, "plan": "pro", "zip": "007"}
    assert await read("GET {id}", pick="seats.0") == 3
    assert [await read(it) for it in ("GET none", "HGETALL none", "SCARD none")] == [None, None, 0]
    for command, told in {"DEL other": "only reads", "HGET other a": "WRONGTYPE", "GET": "wrong number"}.items():
        with pytest.raises(DatabaseError, match=told):
            await read(command)
    with pytest.raises(Unfilled):
        await read("GET {order}")
    assert (await app.database.newest_rows(5))["other"] == [{"key": "other", "value": 1}]


async def test_a_snapshot_resets_this_copy_and_starts_another(app, connect, open_app):
    await connect(db=1).set("seeded", 1)
    digest = await connect().script_load("return 4")
    snapshot = await app.snapshot()
    await connect(db=1).set("later", 1)
    await app.kill()
    assert await connect(db=1).dbsize() == 2
    other = await open_app(services=["redis"], isolate=False)
    await other.database.load(snapshot)
    for copy in (app, other):
        await copy.restore(snapshot)
        assert await connect(copy, db=1).keys() == ["seeded"]
        assert await connect(copy).evalsha(digest, 0) == 4
    await connect(other).set("private", 1)
    assert await connect().get("private") is None


async def test_keys_expire_by_the_copys_clock(app, connect):
    if why := app.sandbox.clock.why_servers_stay:
        pytest.skip(why)
    client = connect()
    await client.set("lease", 1, ex=3600)
    snapshot = await app.snapshot()
    await app.sandbox.clock.wait_out(7200)
    assert await client.get("lease") is None
    assert (await client.time())[0] > time.time() + 7000
    app.sandbox.clock.reset()
    await app.restore(snapshot)
    assert await connect().get("lease") == "1"


async def test_a_missing_server_is_explained(open_app, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(programs, "SYSTEM_FOLDERS", (str(tmp_path),))
    with pytest.raises(UsageError, match="apt install redis-server"):
        await open_app(database="redis", isolate=False)
