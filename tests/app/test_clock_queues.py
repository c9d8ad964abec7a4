"""Real queues, with their default timeouts, get to their delayed and abandoned jobs when time is waited out."""

import sys

import pytest

from faultlab.app.processes.process import kill
from tests.support.installs import node_modules
from tests.support.needs import missing, need

MONTH = 30 * 86400
# On a busy machine a step may be missed, so the last is repeated.
SERIES = (2, 10, 35, 60, 300, 600, 1200, *[3600] * 30)

# A job says its name. "killed" hangs until the file `restarted` is there, and "retried" fails once, for ten minutes.
CELERY = """
import os, sys, threading
from celery import Celery
app = Celery("jobs", broker=os.environ["REDIS_URL"])

@app.task(name="job", bind=True, acks_late=True)
def job(self, name):
    os.write(1, f"<began {name}>".encode())
    if name == "killed" and not os.path.exists("restarted"):
        threading.Event().wait()
    if name == "retried" and not self.request.retries:
        raise self.retry(countdown=600)
    os.write(1, f"<done {name}>".encode())

if __name__ == "__main__":
    job.delay(sys.argv[1])
"""
RQ = """
import os, sys, threading
import redis, rq

def job(name):
    os.write(1, f"<began {name}>".encode())
    if name == "killed" and not os.path.exists("restarted"):
        threading.Event().wait()
    if name == "retried" and rq.get_current_job().retries_left:
        raise ConnectionError
    os.write(1, f"<done {name}>".encode())

if __name__ == "__main__":
    queue = rq.Queue(connection=redis.from_url(os.environ["REDIS_URL"]))
    queue.enqueue("jobs.job", sys.argv[1], retry=rq.Retry(1, 600 if sys.argv[1] == "retried" else 0))
"""
BULLMQ = """
const { Queue, Worker } = require('bullmq');
const { hostname: host, port, username, password } = new URL(process.env.REDIS_URL);
const connection = { host, port, username, password };
if (process.argv[2]) {
  const options = { attempts: 2, backoff: 600e3 };
  new Queue('jobs', { connection }).add(process.argv[2], {}, options).then(() => process.exit());
} else {
  new Worker('jobs', async ({ name, attemptsMade }) => {
    console.log(`<began ${name}>`);
    if (name === 'killed' && !require('fs').existsSync('restarted')) await new Promise(() => {});
    if (name === 'retried' && !attemptsMade) throw new Error('later');
    console.log(`<done ${name}>`);
  }, { connection });
}
"""


def commands(queue):
    """The file, the worker's command, and the one that enqueues."""
    python = sys.executable
    if queue == "celery":
        worker = f"{python} -m celery -A jobs worker -c 1 --without-mingle"
        return {"jobs.py": CELERY}, worker, f"{python} jobs.py"
    if queue == "rq":
        return {"jobs.py": RQ}, f"{python} -m rq.cli worker --with-scheduler -u {{redis_url}}", f"{python} jobs.py"
    node = f"NODE_PATH={node_modules({'bullmq': '6.9.0', 'ioredis': '6.2.0', 'stripe': '23.4.0'})} node jobs.cjs"
    return {"jobs.cjs": BULLMQ}, node, node


@pytest.mark.parametrize("queue", ["celery", "rq", "bullmq"])
async def test_a_queue_outlives_a_month_and_then_does_its_abandoned_and_delayed_jobs(open_app, until, queue):
    need("redis-server")
    files, worker, enqueue = commands(queue)
    app = await open_app(files=files, services=["redis"], env={"REDIS_URL": "{redis_url}"})
    clock = app.sandbox.clock
    if clock.why_servers_stay:
        missing("a C compiler")

    async def begin(name):
        assert (await app.run(f"{enqueue} {name}")).status == 0
        await until(lambda: f"<began {name}>" in app.log.since(0))

    async def wait_until_done(name):
        """How long that took on the app's clock."""
        began = clock.now()
        for seconds in SERIES:
            if f"<done {name}>" not in app.log.since(0):
                await clock.wait_out(seconds)
        await until(lambda: f"<done {name}>" in app.log.since(0))
        return clock.now() - began

    process = app.shell.spawn(worker)
    await begin("first")
    await clock.wait_out(0)
    await clock.move_to(clock.now() + MONTH)
    await begin("killed")
    assert process.status is None
    await kill(process)
    process = app.shell.spawn(f"touch restarted; {worker}")
    await begin("second")
    await wait_until_done("killed")
    await begin("retried")
    await clock.wait_out(0)
    assert await wait_until_done("retried") > 540
    assert process.status is None
    assert [app.log.since(0).count(f"<done {it}>") for it in ("first", "killed", "second", "retried")] == [1] * 4
