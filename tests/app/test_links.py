"""Each toxic on the wire: through the built-in proxy, the stand-in for Toxiproxy, and Toxiproxy itself."""

import asyncio
import socket
import sys
from contextlib import AsyncExitStack, suppress

import aiohttp
import psycopg
import pytest

from faultlab import waits
from faultlab.app import Toxic
from faultlab.app.sandbox.links import toxiproxy as toxiproxy_link
from faultlab.app.sandbox.network import dial_host, listen_on_host, port_of
from faultlab.errors import UsageError
from tests.app.toxiproxy_stand_in import stand_in
from tests.support.needs import need

REPLY = bytes(range(250)) * 4


@pytest.fixture(params=["built-in", "stand-in", "toxiproxy-server"])
async def proxy_url(request):
    if request.param == "built-in":
        yield None
    elif request.param == "stand-in":
        async with stand_in() as api:
            yield api.url
    else:
        need("toxiproxy-server")
        with listen_on_host() as free:
            port = port_of(free)
        server = await asyncio.create_subprocess_exec("toxiproxy-server", "-host=127.0.0.1", f"-port={port}")
        try:
            for _ in range(500):
                with suppress(OSError):
                    (await dial_host(port)).close()
                    break
                await asyncio.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            await server.wait()


class Wire:
    """The `stripe` link, with a server that answers each line with REPLY, and a connection already open."""

    def __init__(self, app, cleanup):
        self.app, self.cleanup, self.link, self.requests = app, cleanup, app.sandbox.links["stripe"], []

    async def serve(self, reader, writer):
        with suppress(ConnectionError):
            while line := await reader.readline():
                self.requests.append(line)
                writer.write(REPLY)
                if line == b"last\n":
                    break
        writer.close()

    async def connect(self):
        self.reader, self.writer = await asyncio.open_connection(*self.app.values["stripe_url"][7:].split(":"))
        self.cleanup.callback(self.writer.close)

    async def ask(self, line=b"hello\n"):
        self.writer.write(line)
        return await self.reader.readexactly(len(REPLY))


@pytest.fixture
async def wire(proxy_url, open_app):
    async with AsyncExitStack() as cleanup:
        wire = Wire(await open_app(isolate=False, toxiproxy=proxy_url), cleanup)
        cleanup.callback((await asyncio.start_server(wire.serve, sock=wire.app.sandbox.stripe_socket.dup())).close)
        await wire.connect()
        assert await wire.ask() == REPLY
        yield wire
        await wire.link.lift()
        await wire.connect()
        assert await wire.ask() == REPLY


async def stays_pending(task):
    return not (await asyncio.wait([task], timeout=0.1))[0]


@pytest.mark.parametrize("toxic", [Toxic("latency", 600), Toxic("bandwidth", 1)], ids=repr)
async def test_a_slow_reply_arrives_late_and_whole(wire, toxic):
    await wire.link.add(toxic)
    # One loop runs this timer and the toxic's, so their order does not depend on the machine's speed.
    sooner = asyncio.create_task(asyncio.sleep(0.1))
    assert await wire.ask() == REPLY
    assert sooner.done()


async def test_slice(wire):
    await wire.link.add(Toxic("slice", 100))
    wire.writer.write(b"hello\n")
    pieces = []
    while sum(map(len, pieces)) < len(REPLY):
        pieces.append(await wire.reader.read(len(REPLY)))
    assert b"".join(pieces) == REPLY
    # Toxiproxy's slices have no pause between them, so they may arrive together.
    assert len(pieces) > 1 or isinstance(wire.link, toxiproxy_link.ToxiproxyLink)


@pytest.mark.parametrize("amount", [0, 30])
async def test_cut(wire, amount):
    await wire.link.add(Toxic("cut", amount))
    with pytest.raises(asyncio.IncompleteReadError) as raised:
        await wire.ask()
    assert raised.value.partial == REPLY[:amount]
    assert len(wire.requests) == 2


@pytest.mark.parametrize("connection", ["old", "new"])
async def test_reset(wire, connection):
    await wire.link.add(Toxic("reset"))
    if connection == "new":
        await wire.connect()
    with pytest.raises(ConnectionResetError):
        await wire.ask()
    assert len(wire.requests) == 2


async def test_hang_delivers_the_request_and_closes_only_when_lifted(wire, until):
    await wire.link.add(Toxic("hang"))
    asking = asyncio.create_task(wire.ask())
    await until(lambda: len(wire.requests) == 2)
    assert await stays_pending(asking)
    await wire.link.lift()
    with pytest.raises(asyncio.IncompleteReadError) as raised:
        await asking
    assert raised.value.partial == b""


@pytest.mark.parametrize("kind", ["hang", "reset", "cut"])
async def test_a_connection_that_was_idle_outlives_the_toxic(wire, kind):
    for _ in range(2):
        await wire.link.add(Toxic(kind))
        await wire.link.lift()
        assert await wire.ask() == REPLY


async def test_hang_holds_back_the_servers_close_too(wire, until):
    await wire.link.add(Toxic("hang"))
    wire.writer.write(b"last\n")
    await until(lambda: len(wire.requests) == 2)
    reading = asyncio.create_task(wire.reader.read())
    assert await stays_pending(reading)
    await wire.link.lift()
    assert await reading == b""


@pytest.mark.parametrize("proxy_url", ["stand-in", "toxiproxy-server"], indirect=True)
async def test_toxiproxy_by_itself_ends_connections_unlike_the_built_in_proxy(wire):
    """Holds the stand-in to the real server, with the relays left out of it."""
    link = wire.link
    await link._create("own", Toxic("reset"), toxicity=1)
    with pytest.raises(asyncio.IncompleteReadError):
        await wire.ask()
    await wire.connect()
    with pytest.raises(ConnectionResetError):
        await wire.ask()
    await link._api.call("delete", f"{link._path}/toxics/own")

    await wire.connect()
    assert await wire.ask() == REPLY
    await link._create("own", Toxic("hang"), toxicity=1)
    await link._api.call("delete", f"{link._path}/toxics/own")
    assert await wire.reader.read() == b""


async def test_down(wire):
    await wire.link.add(Toxic("down"))
    with suppress(ConnectionError):
        assert await wire.reader.read() == b""
    with pytest.raises((ConnectionError, asyncio.IncompleteReadError)):
        await wire.connect()
        await wire.ask()
    assert len(wire.requests) == 1


async def test_the_webhook_link_is_apart_from_the_customers_way_in(proxy_url, open_app):
    app = await open_app(toxiproxy=proxy_url)
    await app.start()
    await app.sandbox.links["webhook"].add(Toxic("reset"))
    async with (
        aiohttp.ClientSession(connector=app.sandbox.connector()) as customer,
        aiohttp.ClientSession(connector=app.sandbox.webhook_connector()) as stripe,
    ):
        assert (await customer.get(app.values["app_url"])).status == 200
        with pytest.raises(aiohttp.ClientConnectionError):
            await stripe.post(app.values["app_url"])


@pytest.mark.usefixtures("postgres")
@pytest.mark.parametrize("sslmode", ["disable", "require"])
async def test_the_database_link(open_app, sslmode):
    app = await open_app(database="postgres", isolate=False)
    async with await psycopg.AsyncConnection.connect(app.database.url, autocommit=True, sslmode=sslmode) as db:
        await app.sandbox.links["database"].add(Toxic("slice", 7))
        await db.execute("create table t (n int)")
        await app.sandbox.links["database"].add(Toxic("cut", 8))
        with pytest.raises(psycopg.OperationalError):
            await db.execute("insert into t values (7)")
    assert await app.database.query("select n from t", {}) == 7


@pytest.mark.usefixtures("postgres")
@pytest.mark.parametrize("toxic", [None, Toxic("latency", 1)], ids=["plain", "slow"])
async def test_the_database_link_carries_more_than_any_buffer_holds(open_app, toxic):
    app, text = await open_app(database="postgres", isolate=False), "0123456789" * 1_000_000
    async with await psycopg.AsyncConnection.connect(app.database.url, autocommit=True) as db:
        if toxic:
            await app.sandbox.links["database"].add(toxic)
        rows = await (await db.execute("select %s::text from generate_series(1, 2)", [text])).fetchall()
    assert rows == [(text,), (text,)]


async def test_our_proxies_are_removed_and_errors_are_plain(open_app):
    async with stand_in() as api:
        apps = [await open_app(toxiproxy=api.url) for _ in range(2)]
        assert len(api.proxies) == sum(len(app.sandbox.links) for app in apps) >= 4
        api.broken = True
        with pytest.raises(UsageError, match=r"refused POST .*internal error"):
            await apps[0].sandbox.links["stripe"].add(Toxic("hang"))
        api.broken = False
        for app in apps:
            await app.close()
        assert api.proxies == {}


async def test_a_toxiproxy_that_cannot_be_used(open_app, monkeypatch):
    monkeypatch.setattr(waits, "TOXIPROXY", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"127.0.0.1:{port_of(silent)}"
        with pytest.raises(UsageError, match="does not answer"):
            await open_app(toxiproxy=url)
        with pytest.raises(UsageError, match="Write its address like"):
            await open_app(toxiproxy="http://127.0.0.1:port")
        monkeypatch.setitem(sys.modules, "toxiproxy.api", None)
        with pytest.raises(UsageError, match="toxiproxy extra"):
            await open_app(toxiproxy=url)


@pytest.mark.parametrize("proxy_url", ["built-in"], indirect=True)
async def test_a_client_that_sends_at_once_half_closes_and_reads_late_gets_every_byte(wire):
    await wire.connect()
    wire.writer.write(b"hello\n" * 20_000)
    wire.writer.write_eof()
    await asyncio.sleep(0.1)
    assert await wire.reader.read() == REPLY * 20_000
