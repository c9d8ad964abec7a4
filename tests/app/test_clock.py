"""The app's date follows the clock, and its timers end when their time is waited out, and only then."""

import asyncio
import sys

import pytest

from tests.app.packages import python_with_native_sockets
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


@pytest.fixture(params=["libfaketime", "shims"])
def means(request, monkeypatch):
    monkeypatch.setenv("FAULTLAB_FAKETIME", "off" if request.param == "shims" else "")
    return request.param


@pytest.fixture
def clocked_app(open_app):
    async def clocked_app(**settings):
        app = await open_app(**settings)
        if "not installed" in (app.sandbox.clock.why_servers_stay or ""):
            missing("libfaketime")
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
        command, count = f"{python_with_native_sockets()} waits.py native", 3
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
