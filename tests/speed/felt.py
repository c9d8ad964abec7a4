"""The waits that a user feels."""

import asyncio
import compileall
import os
import resource
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from statistics import median
from unittest import mock

from faultlab import manifest
from faultlab.app import App
from faultlab.benchmark.grading import exported
from faultlab.engine import Run
from faultlab.engine.options import Options
from faultlab.engine.results import Suspected
from tests.support.apps import prepare_app
from tests.support.installs import ROOT
from tests.support.running import COMMAND

# The speed of a run is stated against this commit's.
EARLIER = "5fea216"
CORRECT = ("credit-packs", "saas-subscriptions", "api-upgrade", "checkout-migration")
# Five that the likeliest faults find, and one that only a crash does.
FAULTY = ("no-dedupe", "check-then-act", "return-page-only", "sibling-race", "error-swallowed", "queued-in-memory")
# One of each sort, since a whole run at EARLIER takes minutes.
SWEPT = ("no-dedupe", "error-swallowed", "queued-in-memory")
# One request's handler, that of refunds and disputes, and the one that every event passes through.
EDITS = {"start_checkout": "shop/checkout.py", "record_reversal": "shop/credits.py", "handle": "shop/webhook.py"}


def timed(*arguments):
    began = time.perf_counter()
    subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


def help_text():
    return f"{median(timed('--help') for _ in range(9)):.2f} s"


@contextmanager
def earlier_code():
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", EARLIER], cwd=ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
        compileall.compile_dir(folder, quiet=2)
        yield folder


def sweep(folder, code=ROOT, *flags, status=0):
    """The whole command's time, and the CPU time of all its processes."""
    began, before = time.perf_counter(), os.times()
    done = subprocess.run([*COMMAND, "run", folder, *flags], cwd=code, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])


def side_by_side(earlier, name, variant="solution"):
    """The seconds at EARLIER and now, on the same app."""
    with exported(name, variant) as folder:
        then, now = (sweep(folder, it, status=int(variant != "solution")) for it in (earlier, ROOT))
    times = f"{then[0]:.1f} s then and {now[0]:.1f} s now: {then[0] / now[0]:.1f}x"
    print(f"  {name} {variant}: {times}; CPU {then[1]:.0f} s and {now[1]:.0f} s", flush=True)
    return then[0], now[0]


def whole_sweeps():
    with earlier_code() as earlier:
        ratios = [then / now for then, now in (side_by_side(earlier, it) for it in CORRECT)]
    return f"{each(ratios, 'x')} as fast as {EARLIER}"


def faulty_sweeps():
    with exported(CORRECT[0]) as folder:
        clean, _ = sweep(folder)
    with earlier_code() as earlier:
        pairs = [side_by_side(earlier, CORRECT[0], it) for it in SWEPT]
    faster, slower = [then / now for then, now in pairs], [now / clean for _, now in pairs]
    return f"{each(faster, 'x')} as fast as {EARLIER}, and {each(slower, 'x')} as long as the correct app"


def after_an_edit():
    with exported(CORRECT[0]) as folder:
        whole, _ = sweep(folder)
        times = {"no edit": sweep(folder, ROOT, "--changed")[0]}
        for function, file in EDITS.items():
            text = (folder / file).read_text()
            assert f"def {function}(" in text
            (folder / file).write_text(text.replace(f"def {function}(", f"@(lambda it: it)\ndef {function}("))
            times[function], _ = sweep(folder, ROOT, "--changed")
            (folder / file).write_text(text)
    shares = ", ".join(f"{name} {it:.1f} s ({it / whole:.2f})" for name, it in times.items())
    return f"a whole run takes {whole:.1f} s, and with --changed: {shares}"


def celery_sweep():
    with tempfile.TemporaryDirectory() as folder:
        app, variables = prepare_app("apps/celery_shop", folder)
        run = Run(manifest.load(app, {"PATH": variables["PATH"]}), Options())
        asyncio.run(run.execute())
    report, peak = run.report(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    assert report.verdict == "pass", report.unknown
    return f"{report.trials} trials in {report.seconds:.0f} s, with {peak} MB in faultlab"


def first_finding(variant):
    """The time from the app's first being ready to the first provisional finding."""
    ready, suspected, start = [], [], App.start

    async def noting_start(app):
        await start(app)
        ready.append(time.perf_counter())

    async def watch(app):
        def notice(event):
            if isinstance(event, Suspected) and not suspected:
                suspected.append(time.perf_counter())
                task.cancel()

        task = asyncio.ensure_future(Run(app, Options(), notice).execute())
        with suppress(asyncio.CancelledError):
            await task

    with exported(CORRECT[0], variant) as folder, mock.patch.object(App, "start", noting_start):
        asyncio.run(watch(manifest.load(folder)))
    return suspected[0] - ready[0]


def findings():
    return f"the first shows after {each(list(map(first_finding, FAULTY)), ' s')}"


def each(figures, unit):
    return f"{median(figures):.1f}{unit} ({', '.join(f'{it:.1f}' for it in figures)})"
