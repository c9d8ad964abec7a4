import asyncio
import json
import socket
import sys

import aiohttp
import psutil
import pytest
from aiohttp import web

from faultlab import waits
from faultlab.app import AppError, Log
from tests.support.needs import need

PYTHON = sys.executable
FETCH = f"{PYTHON} -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())'"
both_ways = pytest.mark.parametrize("isolate", [True, False], ids=["isolated", "shared"])


async def server_pid(app, connector=None):
    async with (
        aiohttp.ClientSession(connector=connector or app.sandbox.connector()) as session,
        session.get(app.values["app_url"]) as reply,
    ):
        return int(await reply.text())


async def logged_pids(app, until, count):
    def pids():
        return [int(line[4:]) for line in app.log.since(0).splitlines() if line.startswith("pid ")]

    await until(lambda: len(pids()) >= count)
    return pids()


@both_ways
async def test_start_kill_and_restart(open_app, until, isolate):
    escapes = f"{PYTHON} -c 'import os, time; os.setsid(); print(\"pid\", os.getpid()); time.sleep(99)'"
    app = await open_app(isolate=isolate, worker=f"({escapes} &); echo pid $$; sleep 99")
    assert (app.sandbox.why_not_isolated is None) == isolate
    await app.start()
    first = await server_pid(app)
    assert await server_pid(app, app.sandbox.webhook_connector()) == first
    pids = [first, *await logged_pids(app, until, 2)]
    (app.data_dir / "kept").touch()

    await asyncio.gather(app.kill(), app.kill())
    await app.kill()
    assert not any(map(psutil.pid_exists, pids))
    assert app.processes.exited is None
    with pytest.raises(aiohttp.ClientConnectorError):
        await server_pid(app)

    await asyncio.gather(app.start(), app.start())
    assert await server_pid(app) != first
    assert (app.data_dir / "kept").exists()


async def test_start_revives_only_what_ended(open_app, until):
    app = await open_app(worker="until rm {data_dir}/die 2>/dev/null; do sleep 0.02; done; exit 3")
    await app.start()
    server = await server_pid(app)
    (app.data_dir / "die").touch()
    await until(lambda: app.processes.exited)
    assert app.processes.exited == "worker exited with status 3"
    await app.start()
    assert (app.processes.exited, await server_pid(app)) == (None, server)


@pytest.mark.parametrize(
    ("start", "said", "printed"),
    [
        (f"{PYTHON} -c 'import no_such_package'", "a package is missing", "no_such_package"),
        ("no-such-program", "not found on PATH", "no-such-program"),
        ("echo bye", "in the foreground", "bye"),
    ],
    ids=["package", "program", "daemon"],
)
async def test_an_app_that_exits_shows_its_own_error(open_app, start, said, printed):
    app = await open_app(start=start)
    with pytest.raises(AppError, match=said) as raised:
        await app.start()
    assert printed in raised.value.output


async def test_an_app_that_is_never_ready(open_app, monkeypatch):
    monkeypatch.setattr(waits, "START", 0.2)
    app = await open_app(start="sleep 99")
    with pytest.raises(AppError, match="nothing listens"):
        await app.start()


async def test_an_app_on_another_port_is_told_so(open_app, monkeypatch):
    monkeypatch.setattr(waits, "WRONG_PORT", 0)
    app = await open_app(env={"PORT": "3000"})
    with pytest.raises(AppError, match="set port = 3000"):
        await app.start()


async def test_ready_waits_for_a_2xx(open_app, until):
    app = await open_app(ready="/missing")
    starting = asyncio.create_task(app.start())
    await until(lambda: app.log.since(0).count("GET /missing") >= 2)
    await app.kill()
    with pytest.raises(AppError, match="killed while it was starting"):
        await starting


async def test_a_fixed_port(open_app):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        settings = {"port": stranger.getsockname()[1], "env": {"DATA": "{data_dir}"}}
        shared = await open_app(isolate=False, **settings)
        with pytest.raises(AppError, match="is taken"):
            await shared.start()
        copies = [await open_app(**settings) for _ in range(2)]
        await asyncio.gather(*(app.start() for app in copies))
    assert len({await server_pid(app) for app in copies}) == 2
    assert (shared.can_copy, copies[0].can_copy) == (False, True)


async def test_only_build_and_host_ports_reach_the_host(open_app, serve_stripe):
    async def hello(request):
        return web.Response(text="hello")

    host = await open_app(isolate=False)
    await serve_stripe(host, hello)
    port = host.sandbox.stripe_socket.getsockname()[1]
    command = f"{FETCH} http://127.0.0.1:{port}"

    app = await open_app(build=f"{command} && {FETCH} {{stripe_url}}", setup=command)
    await serve_stripe(app, hello)
    await app.build()
    assert app.log.since(0) == "hello\nhello\n"
    with pytest.raises(AppError, match="is kept from yours"):
        await app.setup()
    assert (await app.run(f"{FETCH} {{stripe_url}}")).stdout == "hello\n"

    bridged = await open_app(host_ports=[port], env={"DATA": "{data_dir}"})
    assert (await bridged.run(command)).stdout == "hello\n"
    assert not bridged.can_copy


@both_ways
async def test_the_connectors_reach_the_apps_loopback_and_nothing_else(open_app, isolate):
    app = await open_app(isolate=isolate)
    await app.start()
    for connector in (app.sandbox.connector(), app.sandbox.webhook_connector()):
        async with aiohttp.ClientSession(connector=connector) as session:
            url = f"http://localhost:{app.values['port']}/"
            for reply in await asyncio.gather(*(session.get(url) for _ in range(10))):
                assert (reply.status, str(reply.url)) == (200, url)
                await reply.read()
            # Bound here, so that a connector which failed to refuse would reach only this test.
            with (
                socket.create_server(("127.0.0.2", 0)) as other,
                pytest.raises(aiohttp.ClientConnectorError, match="only the app's own loopback"),
            ):
                await session.get(f"http://127.0.0.2:{other.getsockname()[1]}/")


async def test_the_environment(open_app, monkeypatch):
    secrets = {"STRIPE_API_KEY": "x", "BILLING": "sk_live_abc", "CONFIG": '{"s": "whsec_abc"}'}
    for name, value in {**secrets, "STRIPE_SECRET_KEY": "mine", "TASK": "task_test_1"}.items():
        monkeypatch.setenv(name, value)
    own = {"STRIPE_WEBHOOK_SECRET": "whsec_own", "PRICE": "{price.pack}"}
    app = await open_app(env=own, tables="[prices.pack]\namount = 1")
    app.values["price.pack"] = "price_1"
    env = json.loads((await app.run(f"{PYTHON} -c 'import json, os; print(json.dumps(dict(os.environ)))'")).stdout)
    assert not secrets.keys() & env.keys()
    assert (env["TASK"], env["PRICE"], env["PORT"]) == ("task_test_1", "price_1", app.values["port"])
    assert env["STRIPE_SECRET_KEY"] == app.values["secret_key"]
    assert len(env["STRIPE_SECRET_KEY"].removeprefix("sk_test_")) >= 24
    assert env["STRIPE_WEBHOOK_SECRET"] == app.values["webhook_secret"] == "whsec_own"


async def test_run(open_app, until):
    app = await open_app()
    output = await app.run("echo {name}; pwd >&2; sleep 99 & exit 4", {"name": "a; $(b)"})
    assert (output.status, output.stdout, output.stderr) == (4, "a; $(b)\n", f"{open_app.folder}\n")
    assert (await app.run("sleep 99", timeout=0.05)).status is None

    running = asyncio.create_task(app.run("sleep 99 & echo pid $! >&2; wait"))
    (child,) = await logged_pids(app, until, 1)
    running.cancel()
    await asyncio.wait([running])
    assert not psutil.pid_exists(child)


@both_ways
async def test_closing_ends_a_daemon_that_hid_itself(open_app, until, isolate):
    need("setsid")
    app = await open_app(isolate=isolate)
    await app.run("(setsid env -i sh -c 'echo pid $$ >&2; exec sleep 99' &)")
    (daemon,) = await logged_pids(app, until, 1)
    await app.close()
    assert not psutil.pid_exists(daemon)


async def test_a_snapshot_suits_another_copy(open_app):
    settings = {"setup": "mkdir {data_dir}/a && echo seed > {data_dir}/a/b", "env": {"DATA": "{data_dir}"}}
    first, second = await open_app(**settings), await open_app(**settings)
    await first.setup()
    snapshot = await first.snapshot()
    await second.run("touch {data_dir}/stale")
    await second.restore(snapshot)
    assert (await second.run("cd {data_dir}; ls; cat a/b")).stdout == "a\nseed\n"
    assert first.can_copy


async def test_no_copies_if_the_snapshot_names_its_own_copy(open_app):
    app = await open_app(setup="echo {data_dir}/x.db > {data_dir}/config", env={"DATA": "{data_dir}"})
    await app.setup()
    await app.snapshot()
    assert app.state_is_private and not app.can_copy


@both_ways
async def test_close_leaves_nothing(open_app, isolate):
    me = psutil.Process()
    before = me.num_fds(), me.children()
    app = await open_app(isolate=isolate, database="sqlite:///{data_dir}/x.db", env={"SMTP": "{smtp_port}"})
    await app.start()
    server = await server_pid(app, app.sandbox.webhook_connector())
    await asyncio.gather(app.close(), app.close())
    await app.kill()
    assert not psutil.pid_exists(server)
    assert not app.data_dir.parent.exists()
    assert me.num_fds() <= before[0]
    assert me.children() == before[1]


def test_the_log_is_bounded():
    log = Log(limit=10)
    log.write("0123456789")
    mark = log.mark()
    assert log.since(mark) == ""
    log.write("abc")
    log.write("def")
    assert (log.since(mark), log.since(0)) == ("abcdef", "6789abcdef")


async def test_a_refused_namespace_is_explained(open_app):
    need("unshare")
    await open_app()
    script = f"""
import asyncio, pathlib
from faultlab.app import App
from faultlab.manifest import load
async def main():
    app = await App.open(load(pathlib.Path({str(open_app.folder)!r})))
    print(app.sandbox.isolated, app.sandbox.why_not_isolated, (await app.run("echo ran")).stdout)
    await app.close()
asyncio.run(main())
"""
    # A user namespace of our own, in which no network namespace may be made.
    locked_down = 'echo 0 > /proc/sys/user/max_net_namespaces && exec "$0" -c "$1"'
    process = await asyncio.create_subprocess_exec(
        "unshare", "-Ur", "sh", "-c", locked_down, PYTHON, script, stdout=asyncio.subprocess.PIPE
    )
    said = (await process.communicate())[0].decode()
    assert said.startswith("False this system does not allow a network namespace")
    assert said.split()[-1] == "ran"
