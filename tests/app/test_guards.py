"""The user's servers are out of the app's reach, its own are not, and it is told which setting led it astray."""

import asyncio
import os
import re
import select
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack

import psutil
import pytest

from faultlab.app import AppError
from faultlab.app.sandbox import descendants
from tests.app.packages import python_with_drivers, python_with_native_sockets
from tests.support.needs import missing, need

# Each connects to its arguments: a port, a path, or @ and an abstract name. With "own" it first listens there.
CLIENT = """
    import asyncio, sys
    if sys.argv[1] == "gevent":
        from gevent import monkey; monkey.patch_all()
    import socket
    def address(text):
        return ("127.0.0.1", int(text)) if text.isdigit() else text.replace("@", "\\0")
    def new(to):
        return socket.socket(socket.AF_INET if isinstance(to, tuple) else socket.AF_UNIX)
    async def by_loop(to):
        await (asyncio.open_connection(*to) if isinstance(to, tuple) else asyncio.open_unix_connection(to))
    for to in map(address, sys.argv[3:]):
        if sys.argv[2] == "own":
            server = new(to); server.bind(to); server.listen()
            to = server.getsockname() if isinstance(to, tuple) else to
        try:
            __import__("uvloop").run(by_loop(to)) if sys.argv[1] == "uvloop" else new(to).connect(to)
            print("reached")
        except OSError:
            print("refused")
"""
NODE_CLIENT = r"""
    const net = require('net');
    (async () => {
      for (const text of process.argv.slice(4)) {
        let to = /^\d+$/.test(text) ? { host: '127.0.0.1', port: +text } : { path: text.replace('@', '\0') };
        if (process.argv[3] === 'own') {
          const server = await new Promise((done) => net.createServer().listen(to, function () { done(this); }));
          if (to.host) to.port = server.address().port;
        }
        console.log(await new Promise((done) =>
          net.connect(to, () => done('reached')).on('error', () => done('refused'))));
      }
      process.exit();
    })();
"""


class Servers:
    """The user's: on a port, a path and an abstract name."""

    def __init__(self, stack):
        self.folder = stack.enter_context(tempfile.TemporaryDirectory())
        self.path, self.name = f"{self.folder}/.s.PGSQL.5432", f"@faultlab-test-{os.getpid()}"
        self.sockets = [
            socket.create_server(("127.0.0.1", 0)),
            *(socket.create_server(it, family=socket.AF_UNIX) for it in (self.path, self.name.replace("@", "\0"))),
        ]
        self.port = self.sockets[0].getsockname()[1]
        self.sockets.append(socket.socket(type=socket.SOCK_DGRAM))
        self.sockets[-1].bind(("127.0.0.1", self.port))
        for it in self.sockets:
            stack.enter_context(it)

    @property
    def were_reached(self):
        return bool(select.select(self.sockets, [], [], 0)[0])


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield Servers(stack)


@pytest.mark.parametrize("client", ["socket", "uvloop", "gevent", "node"])
async def test_the_apps_own_sockets_work_and_the_users_do_not(open_app, servers, client, isolate):
    program = sys.executable if client == "socket" else "node" if client == "node" else python_with_native_sockets()
    need(str(program))
    app = await open_app(files={"client": NODE_CLIENT if client == "node" else CLIENT}, isolate=isolate)
    output = await app.run(f"{program} client {client} users {servers.port} {servers.path} {servers.name}")
    assert (output.stdout.split(), servers.were_reached) == (["refused"] * 3, False), output.stderr
    # uvloop takes no abstract name.
    more = {"uvloop": "", "gevent": f"{servers.name}-own"}.get(client, f"{servers.name}-own {servers.folder}/own")
    output = await app.run(f"{program} client {client} own 0 own.sock {more}")
    assert set(output.stdout.split()) == {"reached"}, output.stderr
    assert os.listdir(servers.folder) == [".s.PGSQL.5432"]


async def test_fetch_tls_and_datagrams_are_kept_in(open_app, servers, isolate):
    need("node")
    script = f"""
        fetch('http://127.0.0.1:{servers.port}').catch(() => console.log('refused'));
        require('tls').connect({servers.port}, '127.0.0.1').on('error', () => console.log('refused'));
        const udp = require('dgram').createSocket('udp4');
        udp.send('x', {servers.port}, '127.0.0.1', () => udp.close());
    """
    send = f"import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {servers.port}))"
    app = await open_app(files={"client.js": script, "client.py": send}, isolate=isolate)
    output = await app.run(f"node client.js; {sys.executable} client.py")
    assert (output.stdout.split(), servers.were_reached) == (["refused"] * 2, False), output.stderr


async def test_only_this_machine_counts_as_local(open_app):
    app = await open_app(isolate=False)
    # It only asks the guard, and connects to nothing.
    ask = "from faultlab_shim import guard; import sys; print(*(guard.allows(it, {port}) for it in sys.argv[1:]))"
    output = await app.run(f"{sys.executable} -c '{ask}' localhost db.invalid 127.invalid 192.0.2.1")
    assert output.stdout == "True False False False\n"


DRIVERS = {
    "psycopg": "import psycopg; psycopg.connect(URL)",
    "psycopg async": "import asyncio, psycopg; asyncio.run(psycopg.AsyncConnection.connect(conninfo=URL))",
    "psycopg2": "import psycopg2; psycopg2.connect(URL)",
    "asyncpg": "import asyncio, asyncpg; asyncio.run(asyncpg.connect(URL))",
}
DOTENV = "URL = open('../.env').read().partition('DATABASE_URL=')[2].strip()\n"


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("way", ["port", "socket"])
async def test_another_postgres_is_named_with_the_setting_that_won(open_app, tmp_path, servers, driver, way, isolate):
    where = f"127.0.0.1:{servers.port}/dev" if way == "port" else f"/dev?host={servers.folder}"
    (tmp_path / ".env").write_text(f"# mine\nA=1\nDATABASE_URL=postgresql://me:hunter2-secret@{where}\n")
    settings = {"setup": f"{python_with_drivers()} seed.py", "env": {"DATABASE_URL": "the manifests"}}
    app = await open_app(files={"seed.py": DOTENV + DRIVERS[driver]}, isolate=isolate, **settings)
    with pytest.raises(AppError) as raised:
        await app.setup()
    for said in (raised.value.message, app.remarks()[-1]):
        assert f"PostgreSQL at {f'localhost:{servers.port}' if way == 'port' else servers.path}" in said
        assert "`../.env` line 3 sets DATABASE_URL, and the app lets it override the manifest's" in said
        assert "hunter2" not in said and "host_ports" not in said
    assert not servers.were_reached


@pytest.mark.parametrize(
    ("attempt", "said"),
    [
        ("server\t127.0.0.1:6379", "Redis at localhost:6379.*line 3 sets QUEUE,"),
        ("client\t:5432", "PostgreSQL at localhost:5432.*line 2 sets DB,"),
        ("server\tdb.invalid:7000", "MongoDB at db.invalid:7000.*line 4 sets DOCUMENTS,"),
        ("postgres\t/sockets/.s.PGSQL.5432", "PostgreSQL at /sockets/.s.PGSQL.5432.*line 6 sets PGHOST,"),
        ("server\t::1:3306", "MySQL at localhost:3306.*the app's own settings"),
        ("server\tlocalhost:3000", "^$"),
    ],
)
async def test_only_the_setting_that_names_a_server_is_blamed(open_app, attempt, said):
    lines = ["SITE=http://localhost:3000", "DB=postgres://localhost/dev", "QUEUE='redis://:hunter2@localhost'"]
    lines += ["DOCUMENTS=mongodb://me:hunter2@db.invalid:7000/x", "UPLOADS=/sockets", "export PGHOST=/sockets"]
    app = await open_app(files={".env": "\n".join(lines)})
    # As a shim would note it. Nothing connects to these.
    (app.data_dir.parent / "shims/.attempts").write_text(attempt)
    remarks = " ".join(app.remarks())
    assert re.search(said, remarks) and "hunter2" not in remarks


async def test_native_code_in_build_is_kept_from_database_ports_and_from_nothing_else(open_app, monkeypatch):
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 7):
        pytest.skip("needs Landlock's rules for ports")
    with socket.create_server(("127.0.0.1", 0)) as database, socket.create_server(("127.0.0.1", 0)) as registry:
        ports = [it.getsockname()[1] for it in (database, registry)]
        monkeypatch.setattr("faultlab.app.app.SERVERS", {ports[0]: "PostgreSQL"})
        tries = (f"bash -c ': </dev/tcp/127.0.0.1/{it}' 2>/dev/null && echo reached || echo refused" for it in ports)
        app = await open_app(build="; ".join([*tries, "mkdir a b; touch a/x; ln a/x b/x"]))
        await app.build()
    assert app.log.since(0).split() == ["refused", "reached"] and (open_app.folder / "b/x").exists()


async def test_build_may_not_reach_the_users_postgres_either(open_app, servers):
    script = f"import psycopg; psycopg.connect(host='127.0.0.1', port={servers.port})"
    app = await open_app(files={"migrate.py": script}, build=f"{sys.executable} migrate.py")
    with pytest.raises(AppError, match="tried to reach PostgreSQL"):
        await app.build()
    assert not servers.were_reached


async def test_another_sqlite_file_is_named_with_the_setting_that_won(open_app, isolate):
    files = {".env": "DATABASE_URL=sqlite:///dev.db", "open.py": "import sqlite3, sys; sqlite3.connect(sys.argv[1])"}
    settings = {"database": "sqlite:///{data_dir}/x.db", "env": {"DATABASE_URL": "{database_url}"}}
    app = await open_app(files=files, isolate=isolate, **settings)
    before = app.remarks()
    await app.run(f"for it in {{data_dir}}/x.db cache.db; do {sys.executable} open.py $it; done")
    assert app.remarks() == before
    await app.run(f"{sys.executable} open.py dev.db")
    assert app.remarks() == [*before, app.why_no_writes()]
    assert "file dev.db, which is not the manifest's database: `.env` line 1 sets DATABASE_URL" in app.why_no_writes()
    assert not list(open_app.folder.glob("*.db"))


async def test_a_client_program_reaches_only_the_manifests_database(open_app, servers, postgres, isolate):
    need("psql")
    app = await open_app(database="postgres", isolate=isolate)
    assert (await app.run("psql -XAtc 'select 7' {database_url}")).stdout == "7\n"
    for where in (f"-h 127.0.0.1 -p {servers.port}", f"-h {servers.folder}", f"postgres://127.0.0.1:{servers.port}/x"):
        assert (await app.run(f"psql -X {where} -c 'select 7'")).status
    assert not servers.were_reached
    assert isolate or "`psql` was not run" in app.remarks()[-1]


async def test_the_kernel_stops_what_no_shim_sees(open_app, servers, tmp_path):
    app = await open_app(files={"client": CLIENT}, isolate=False)
    if not app.sandbox.is_restricted:
        pytest.skip("this kernel has no Landlock")
    write = f"{sys.executable} -I -c 'import sys; open(sys.argv[1], \"w\")' {tmp_path}/new"
    assert "PermissionError" in (await app.run(write)).stderr
    assert (await app.run(f"{sys.executable} -I client socket users {servers.port}")).stdout == "refused\n"


FILES = {
    "package.json": '{"scripts": {"start": "node a.js", "presetup": "ruby seed.rb", "setup": "node a.js"}}',
    "fine.sh": f"#!/bin/sh\n# it's fine\nset -e\nmkdir -p logs\nexec {sys.executable} -u a.py -I > logs/out 2>&1",
    "other.sh": "#!/bin/sh\nif true; then\n  exec ./server\nfi",
    "server": "\x7fELF",
}


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("./server", "runs `server`, which is neither Python nor Node"),
        ("cd . && A=1 exec go run .", "runs `go`"),
        ("sh other.sh", "runs `server`"),
        ("npm run setup", "runs `ruby`"),
        (f"{sys.executable} -u -I a.py", "runs Python with -I"),
        ("NODE_OPTIONS=--inspect node a.js", "sets NODE_OPTIONS"),
        ("npm start", None),
        ("uv sync && poetry install && /usr/bin/env node a.js", None),
        ("./fine.sh", None),
        (f"PYTHONPATH=$PYTHONPATH:src uv run {sys.executable} -m uvicorn a:app --port {{port}} | tee log", None),
    ],
)
async def test_with_no_namespace_an_app_that_no_shim_guards_is_refused_at_once(open_app, start, cause):
    settings = {"files": FILES, "start": start, "build": "touch built"}
    app = await open_app(isolate=False, **settings)
    if cause is None:
        return await app.build()
    with pytest.raises(AppError, match=f"app.start {cause}.*inside a container"):
        await app.build()
    assert not (open_app.folder / "built").exists()
    return await (await open_app(**settings)).build()


def test_orphans_are_found_without_a_subreaper(tmp_path):
    need("setsid")
    supervisor = subprocess.Popen(["sleep", "99"])
    hide = "setsid env {} sh -c 'echo $$; exec sleep 99 >&-' &"
    ways = [("-i", tmp_path), (f"-i FAULTLAB_SUPERVISOR={tmp_path}", "/"), ("-i", "/")]
    pids = [int(subprocess.check_output(hide.format(env), shell=True, cwd=cwd)) for env, cwd in ways]
    try:
        assert set(descendants.family(supervisor.pid, str(tmp_path))) == set(pids[:2])
    finally:
        for pid in (supervisor.pid, *pids):
            psutil.Process(pid).kill()
        supervisor.wait()


@pytest.mark.parametrize(
    ("denial", "said"),
    [
        ("export FAULTLAB_NAMESPACES=off", "namespaces were turned off"),
        ("echo 0 > /proc/sys/user/max_mnt_namespaces", "does not allow an overlay"),
        ("for it in user net; do echo 0 > /proc/sys/user/max_${it}_namespaces; done", "does not allow a network"),
    ],
    ids=["off", "mounts", "all"],
)
async def test_a_system_that_denies_namespaces_gets_the_copy(open_app, denial, said):
    need("unshare")
    if subprocess.run(["unshare", "-Ur", "true"]).returncode:
        missing("user namespaces")
    await open_app(files={"state": "mine"})
    script = """
import asyncio, pathlib, sys
from faultlab.app import App
from faultlab.manifest import load
async def main():
    app = await App.open(load(pathlib.Path(sys.argv[1])))
    await app.start()
    print(*app.remarks(), (await app.run("echo changed > state; cat state")).stdout)
    await app.close()
asyncio.run(main())
"""
    # The limits are those of a user namespace that is the test's own.
    command = ["unshare", "-Ur", "sh", "-c", f'{denial} && exec "$@"', "sh", sys.executable, "-c", script]
    printed = await asyncio.to_thread(subprocess.check_output, [*command, open_app.folder], text=True)
    assert "in a copy of its folder" in printed and said in printed
    assert (printed.split()[-1], (open_app.folder / "state").read_text()) == ("changed", "mine")
