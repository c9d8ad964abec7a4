"""The app's date follows the clock, and its timers end when their time is waited out, and only then."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time

import aiohttp
import psutil
import pytest

from faultlab.agents.sandbox import Sandbox
from faultlab.app.sandbox.confinement import confined
from tests.app import packages
from tests.support.installs import python_env
from tests.support.needs import missing, need

HOUR, MONTH = 3600, 30 * 86400
# Many times the slice in which the shims wait.
A_WHILE = 0.4

PYTHON_WAITS = """
import asyncio, concurrent.futures, os, queue, sched, select, selectors, sys, threading, time

def say(name):
    os.write(1, f"<{name}>".encode())

def from_queue(seconds):
    try:
        queue.Queue().get(timeout=seconds)
    except queue.Empty:
        return

def scheduled(seconds):
    scheduler = sched.scheduler()
    scheduler.enter(seconds, 0, int)
    scheduler.run()

def timer(seconds):
    thread = threading.Timer(seconds, int)
    thread.start()
    thread.join()

async def timed_out(seconds):
    asyncio.get_running_loop().call_later(seconds, say, "cancelled").cancel()
    try:
        await asyncio.wait_for(asyncio.Event().wait(), seconds)
    except asyncio.TimeoutError:
        return

def on_uvloop(wait):
    import uvloop
    return lambda seconds: uvloop.new_event_loop().run_until_complete(wait(seconds))

WAITS = {
    "sleep": time.sleep,
    "event": threading.Event().wait,
    "queue": from_queue,
    "sched": scheduled,
    "timer": timer,
    "future": lambda seconds: concurrent.futures.wait([concurrent.futures.Future()], seconds),
    "select": lambda seconds: select.select([], [], [], seconds),
    "poll": lambda seconds: select.poll().poll(seconds * 1000),
    "selector": lambda seconds: selectors.DefaultSelector().select(seconds),
    "asyncio": lambda seconds: asyncio.run(asyncio.sleep(seconds)),
    "wait_for": lambda seconds: asyncio.run(timed_out(seconds)),
}
if sys.argv[1:]:
    import gevent
    WAITS = {"uvloop": on_uvloop(asyncio.sleep), "uvloop wait_for": on_uvloop(timed_out), "gevent": gevent.sleep}

def run(name, wait):
    wait(0.15)
    say("began")
    wait(3600)
    say(name)
    wait(3000)
    say("again")

for item in WAITS.items():
    threading.Thread(target=run, args=item).start()
"""
NODE_WAITS = """
const promises = require('timers/promises');
const say = (name) => require('fs').writeSync(1, `<${name}>`);
const waits = {
  setTimeout: (ms) => new Promise((done) => setTimeout(done, ms)),
  setInterval: (ms) => new Promise((done) => { const it = setInterval(() => done(clearInterval(it)), ms); }),
  refreshed: (ms) => new Promise((done) => require('timers').setTimeout(done, ms).refresh()),
  promise: (ms) => promises.setTimeout(ms),
  promisified: require('util').promisify(setTimeout),
  scheduler: (ms) => promises.scheduler.wait(ms),
  ticks: async (ms) => { for await (const _ of promises.setInterval(ms)) break; },
  polled: async (ms) => { const end = performance.now() + ms; while (performance.now() < end) await waits.promise(20) },
};
clearTimeout(setTimeout(say, 3600e3, 'cancelled'));
for (const [name, wait] of Object.entries(waits)) {
  (async () => {
    await wait(150);
    const long = wait(3600e3);
    say('began');
    await long;
    const next = wait(3000e3);
    say(name);
    await next;
    say('again');
  })();
}
"""


@pytest.fixture(params=["library", "shims"])
def means(request, monkeypatch):
    monkeypatch.setenv("FAULTLAB_CLOCK_LIBRARY", "off" if request.param == "shims" else "")
    return request.param


@pytest.fixture
def clocked_app(open_app):
    async def clocked_app(**settings):
        app = await open_app(**settings)
        if "not installed" in (app.sandbox.clock.why_servers_stay or ""):
            missing("a C compiler")
        return app, app.sandbox.clock

    return clocked_app


@pytest.mark.parametrize("runtime", ["python", "uvloop and gevent", "node"])
async def test_waits_end_when_their_time_is_waited_out_and_not_before(clocked_app, means, until, runtime):
    app, clock = await clocked_app(files={"waits.py": PYTHON_WAITS, "waits.cjs": NODE_WAITS})
    if runtime == "node":
        need("node")
        command, count = "node waits.cjs", 8
    elif runtime == "python":
        command, count = f"{sys.executable} waits.py", 11
    else:
        command, count = f"{packages.python_with_native_sockets()} waits.py native", 3
    process = app.shell.spawn(command)

    def said():
        return process.output.since(0)

    await until(lambda: said().count("<began>") == count or process.status is not None)
    await asyncio.sleep(A_WHILE)
    await clock.move_to(clock.now() + MONTH)
    await clock.wait_out(HOUR - 600)
    await asyncio.sleep(A_WHILE)
    assert said() == "<began>" * count
    await clock.wait_out(600)
    await until(lambda: said().count("<") == 2 * count)
    await asyncio.sleep(A_WHILE)
    assert "<again>" not in said()
    await clock.wait_out(3000)
    await until(lambda: process.status is not None)
    assert (process.status, said().count("<again>"), said().count("<")) == (0, count, 3 * count), said()


PYTHON_DATES = """
import calendar, datetime as dt, email.utils, json, sqlite3, sys, time, uuid
from datetime import datetime, timezone
default, database = datetime.now, sqlite3.connect(":memory:")
database.execute("create table t (n, at default current_timestamp)")
def utc(moment):
    return moment.replace(tzinfo=timezone.utc).timestamp()
while True:
    database.execute("replace into t (rowid, n) values (1, 1)")
    sql = "select strftime('%s', at) + 0, (julianday('now') - 2440587.5) * 86400 from t"
    dates = [time.time(), time.time_ns() / 1e9, time.clock_gettime(time.CLOCK_REALTIME), calendar.timegm(time.gmtime())]
    dates += [time.mktime(time.localtime()), int(time.strftime("%s")), time.mktime(time.strptime(time.ctime()))]
    dates += [default().timestamp(), datetime.now(tz=timezone.utc).timestamp(), utc(datetime.utcnow())]
    dates += [datetime.today().timestamp(), *database.execute(sql).fetchone()]
    print(json.dumps(dates), flush=True)
    time.sleep(0.02)
"""
NODE_DATES = """
const { Worker, isMainThread, parentPort } = require('worker_threads');
const vm = require('vm');
class Own extends Date {}
if (!isMainThread) return parentPort.on('message', () => parentPort.postMessage(Date.now()));
const database = new (process.argv[2] ? require(process.argv[2]) : require('node:sqlite').DatabaseSync)(':memory:');
database.exec('create table t (n, at default current_timestamp); create index days on t (date(n))');
const sql = "select strftime('%s', at) * 1e3, unixepoch() * 1e3, (julianday('NOW') - 2440587.5) * 864e5 from t";
const [worker, context] = [new Worker(__filename), vm.createContext({})];
const inContext = () => vm.runInContext('new Date()', context);
worker.on('message', (inWorker) => {
  database.exec("replace into t (rowid, n) values (1, '2020-01-01')");
  const dates = [inWorker, Date.now(), new Date(), new Own(), Date.parse(Date()), inContext()];
  console.log(JSON.stringify([...dates, ...Object.values(database.prepare(sql).get())].map((it) => it / 1000)));
  setTimeout(() => worker.postMessage(0), 20);
});
worker.postMessage(0);
"""


@pytest.mark.parametrize("runtime", ["python", "better-sqlite3 12", "better-sqlite3 13", "node:sqlite"])
async def test_every_way_of_asking_the_date_moves_once(clocked_app, means, until, runtime):
    app, clock = await clocked_app(files={"dates.py": PYTHON_DATES, "dates.cjs": NODE_DATES})
    command = f"{sys.executable} -W ignore dates.py"
    if runtime != "python":
        modules = packages.node_with_sqlite() if runtime.endswith("12") else packages.node_with_more_sqlite()
        node = "node" if runtime.endswith("12") else packages.node_with_builtin_sqlite()
        command = f"{node} --no-warnings dates.cjs {modules / 'better-sqlite3' if 'better' in runtime else ''}"
    process = app.shell.spawn(command)
    for days in (0, 30, 400):
        await clock.move_to(clock.now() + days * 86400)
        mark, earliest = process.output.mark(), clock.now()
        await until(lambda mark=mark: process.output.since(mark).count("\n") > 2 or process.status is not None)
        assert process.status is None, process.output.tail()
        dates = json.loads(process.output.since(mark).splitlines()[2])
        assert all(earliest - 1 <= it <= clock.now() for it in dates), dates
    assert clock.why_app_stays() is None


PYTHON_UNCHANGED = """
import asyncio, copy, datetime, inspect, multiprocessing, os, pickle, select, selectors, sqlite3, ssl, threading, time
class Holder:
    clock, now, pause = time.monotonic, time.time, time.sleep
Holder().clock(), Holder().now(), Holder().pause(0)
for function in (time.time, time.monotonic, time.sleep, select.select, datetime.datetime.now):
    assert pickle.loads(pickle.dumps(function)) == function == copy.deepcopy(function)
assert inspect.isbuiltin(time.time) and datetime.datetime.now.__self__ is datetime.datetime
assert type(datetime.datetime.now()) is datetime.datetime is pickle.loads(pickle.dumps(datetime.datetime))
assert sqlite3.connect(":memory:").execute("select typeof(?)", [datetime.datetime.now()]).fetchone() == ("text",)
for wrong in (-1, "1", float("nan"), float("inf")):
    try:
        time.sleep(wrong)
    except (ValueError, TypeError, OverflowError):
        continue
    raise AssertionError(wrong)
lock = threading.Lock()
lock.acquire()
waits = [time.sleep, threading.Event().wait, lambda it: lock.acquire(timeout=it), multiprocessing.Event().wait]
for wait in (*waits, lambda it: asyncio.run(asyncio.sleep(it)), selectors.DefaultSelector().select):
    began = time.perf_counter()
    wait(0.12)
    assert time.perf_counter() - began > 0.11, wait
event = threading.Event()
threading.Timer(0.15, event.set).start()
assert event.wait(600) is True
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert 0 <= pool.apply(time.time) - time.time() + 600 <= 600
ssl.create_default_context()
print(os.stat(__file__).st_mtime, time.time())
"""


async def test_python_is_otherwise_unchanged_on_a_moved_clock(clocked_app, means):
    app, clock = await clocked_app(files={"same.py": PYTHON_UNCHANGED})
    await clock.move_to(clock.now() + MONTH)
    await clock.wait_out(HOUR)
    earliest, output = clock.now(), await app.run(f"{sys.executable} -W ignore same.py")
    assert (output.status, output.stderr) == (0, "")
    changed, now = map(float, output.stdout.split())
    assert changed == (app.manifest.folder / "same.py").stat().st_mtime and earliest <= now <= clock.now()


JAVA = "class Now { public static void main(String[] a) throws Exception { Thread.sleep(9); %s; } }"


@pytest.mark.parametrize(
    "command",
    [
        "timeout 600 sleep 0.01 && date +%s",
        "ruby -e 'Thread.new { sleep }.join(0.01); puts Time.now.to_i'",
        "php -r 'usleep(9); echo time();'",
        "java Now.java",
        "redis-cli --version >/dev/null && date +%s",
        "mongod --version >/dev/null && date +%s",
        f"{sys.executable} -I -c 'import time; time.sleep(0.01); print(time.time())'",
    ],
    ids=lambda command: os.path.basename(command.split()[0]),
)
async def test_programs_with_no_shim_run_and_see_the_date(clocked_app, command):
    need(command.split()[0])
    app, clock = await clocked_app(files={"Now.java": JAVA % "System.out.println(System.currentTimeMillis() / 1000)"})
    await clock.move_to(clock.now() + MONTH)
    earliest, output = clock.now(), await app.run(command)
    assert output.status == 0 and "ld.so" not in output.stderr and earliest - 1 <= float(output.stdout) <= clock.now()


RACES = """
import os, threading, time
def read():
    while True:
        time.sleep(0.0005)
threading.Thread(target=read, daemon=True).start()
for _ in range(100):
    if not (child := os.fork()):
        print(time.time(), flush=True)
        os._exit(0)
    os.waitpid(child, 0)
    print(min(time.time() for _ in range(2000)), flush=True)
"""


async def test_threads_and_forks_never_hang_or_see_the_real_date(clocked_app):
    app, clock = await clocked_app(files={"races.py": RACES})
    await clock.move_to(earliest := clock.now() + MONTH)
    dates = list(map(float, (await app.run(f"{sys.executable} races.py")).stdout.split()))
    assert len(dates) == 200 and min(dates) >= earliest


async def test_the_apps_own_preload_is_kept(clocked_app):
    app, clock = await clocked_app(env={"LD_PRELOAD": "libresolv.so.2"})
    output = await app.run("cat /proc/self/maps")
    assert "libresolv" in output.stdout and "libfaultlab-date" in output.stdout
    await clock.move_to(clock.now() + MONTH)
    clock.reset()
    assert float((await app.run("date +%s")).stdout) <= time.time()


async def test_a_confined_app_and_its_server_follow_the_clock_and_cannot_change_it(clocked_app):
    need("bwrap", "redis-server")
    with confined((await asyncio.to_thread(Sandbox, real=True)).confinement()):
        app, clock = await clocked_app(services=["redis"])
    await clock.move_to(clock.now() + MONTH)
    earliest = clock.now()
    output = await app.run(f"date +%s; redis-cli time | head -1; test -w {clock.folder}")
    in_app, in_server = map(int, output.stdout.split())
    assert earliest - 1 <= in_app <= in_server <= clock.now() and output.status == 1


async def test_gunicorn_keeps_its_worker_across_jumps(clocked_app, means):
    wsgi = "import os\ndef app(_, start):\n    start('200 OK', [])\n    return [b'%d' % os.getpid()]"
    gunicorn = python_env("gunicorn==23.0.0", "apscheduler==3.11.0") / "gunicorn"
    app, clock = await clocked_app(files={"web.py": wsgi}, start=f"{gunicorn} -b 127.0.0.1:{{port}} web:app")
    await app.start()
    async with aiohttp.ClientSession(connector=app.sandbox.connector()) as session:

        async def worker():
            async with session.get(app.values["app_url"]) as answer:
                return await answer.text()

        first = await worker()
        # Stopped, so that it cannot beat its heart before the master has looked.
        psutil.Process(int(first)).suspend()
        await clock.move_to(clock.now() + MONTH)
        await clock.wait_out(HOUR)
        await asyncio.sleep(A_WHILE)
        psutil.Process(int(first)).resume()
        assert await worker() == first and "TIMEOUT" not in app.log.tail()
    assert clock.why_app_stays() is None


async def test_apscheduler_runs_the_jobs_that_a_jump_passed_once(clocked_app, until):
    script = """
        from apscheduler.schedulers.blocking import BlockingScheduler
        scheduler = BlockingScheduler(timezone="UTC", job_defaults={"misfire_grace_time": 60})
        scheduler.add_job(print, "interval", ["<hourly>"], hours=1)
        scheduler.add_job(print, "cron", ["<yearly>"], month=1, day=1)
        scheduler.add_job(print, args=["<began>"])
        scheduler.start()
    """
    app, clock = await clocked_app(files={"jobs.py": script})
    process = app.shell.spawn(f"{python_env('gunicorn==23.0.0', 'apscheduler==3.11.0')}/python jobs.py")
    await until(lambda: "<began>" in process.output.tail())
    await asyncio.sleep(A_WHILE)
    await clock.wait_out(400 * 86400 + 1800)
    await until(lambda: process.output.tail().count("<") == 3)
    assert sorted(re.findall("<(.*?)>", process.output.tail())) == ["began", "hourly", "yearly"]


GO_SERVER = """
package main
import ("net"; "os")
func main() { listener, _ := net.Listen("tcp", "127.0.0.1:" + os.Getenv("PORT")); println("up"); listener.Accept() }
"""
IDLE = "import time; print('up'); time.sleep(600)"


@pytest.mark.parametrize(
    ("command", "with_library", "without"),
    [
        (f'sleep 600 & timeout 600 {sys.executable} -c "{IDLE}" | cat', None, None),
        (f'env -i {sys.executable} -uc "{IDLE}"', "without faultlab's variables", "without faultlab's variables"),
        (f'{sys.executable} -Iuc "{IDLE}"', None, "ignores them"),
        ("""node -e "child_process.spawn('ruby', ['-e', 'warn :up; sleep'], { stdio: 'inherit' })" """, None, None),
        ("ruby -e 'warn :up; sleep'", None, "has no shim, and the clock's library was turned off"),
    ],
    ids=["wrapped", "cleared", "isolated", "helper", "ruby"],
)
async def test_why_the_app_stays_names_only_what_matters(clocked_app, means, until, command, with_library, without):
    need("node", "ruby")
    app, clock = await clocked_app()
    process = app.shell.spawn(command)
    await until(lambda: "up" in process.output.tail())
    why, expected = clock.why_app_stays(), with_library if means == "library" else without
    assert why is None if expected is None else expected in why


async def test_a_go_server_keeps_the_real_time_even_as_a_child_of_node(clocked_app, until):
    need("go", "node")
    app, clock = await clocked_app(files={"main.go": GO_SERVER})
    subprocess.run(["go", "build", "-o", "shop", "main.go"], cwd=app.manifest.folder, check=True, timeout=300)
    await app.sandbox.renew_files()
    process = app.shell.spawn("""node -e "child_process.spawn('./shop', { stdio: 'inherit' })" """)
    await until(lambda: "up" in process.output.tail())
    assert clock.why_app_stays() == "`shop` is a Go program, which asks the kernel for the time"
