"""The waits that a user feels."""

import asyncio
import os
import resource
import subprocess
import tempfile
import time
from statistics import median
from unittest import mock

import psutil

from faultlab import manifest
from faultlab.app import App
from faultlab.benchmark.grading import exported
from faultlab.engine import Run
from faultlab.engine.options import Options
from faultlab.engine.results import Suspected
from tests.support.apps import prepare_app
from tests.support.running import COMMAND

RUNS = 3
# Three that the likeliest faults find, two that the sweep's first rounds do, and one that only a crash does.
FAULTY = ("no-dedupe", "check-then-act", "return-page-only", "sibling-race", "error-swallowed", "queued-in-memory")


def timed(*arguments):
    began = time.perf_counter()
    subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


def help_text():
    return f"{median(timed('--help') for _ in range(9)):.2f} s"


def sweep(folder):
    """The whole command's time, then the CPU time of faultlab's own process and of all that it started."""
    began = time.perf_counter()
    with subprocess.Popen([*COMMAND, "run", folder], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        # Left unreaped, so that its two CPU times can still be told apart.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds, cpu = time.perf_counter() - began, psutil.Process(process.pid).cpu_times()
    assert process.returncode == 0
    return seconds, cpu.user + cpu.system, cpu.children_user + cpu.children_system


def whole_sweeps():
    results = []
    for name in ("credit-packs", "saas-subscriptions"):
        with exported(name) as folder:
            seconds, ours, theirs = zip(*(sweep(folder) for _ in range(RUNS)), strict=True)
        results.append(
            f"{name} {each(seconds)}, CPU {median(ours):.0f} s in faultlab and {median(theirs):.0f} s outside"
        )
    return "; ".join(results)


def celery_sweep():
    with tempfile.TemporaryDirectory() as folder:
        app, variables = prepare_app("apps/celery_shop", folder)
        run = Run(manifest.load(app, {"PATH": variables["PATH"]}), Options())
        asyncio.run(run.execute())
    report, peak = run.report(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    assert report.verdict == "pass", report.unknown
    return f"{report.trials} trials in {report.seconds:.0f} s, with {peak} MB in faultlab"


def watch(variant):
    """The report, and the time from the app's first being ready to the first provisional finding."""
    ready, suspected, start = [], [], App.start

    async def noting_start(app):
        await start(app)
        ready.append(time.perf_counter())

    def notice(event):
        if isinstance(event, Suspected):
            suspected.append(time.perf_counter())

    with exported("credit-packs", variant) as folder, mock.patch.object(App, "start", noting_start):
        run = Run(manifest.load(folder), Options(), notice)
        asyncio.run(run.execute())
    return run.report(), suspected[0] - ready[0] if suspected else None


def findings():
    clean = median(watch("solution")[0].seconds for _ in range(RUNS))
    watched = [watch(variant) for variant in FAULTY]
    firsts = [first for _, first in watched]
    added = [(report.seconds - clean) / len(report.findings) for report, _ in watched]
    return f"the first shows after {each(firsts)}; each adds {each(added)}"


def each(seconds):
    return f"{median(seconds):.1f} s ({', '.join(f'{it:.1f}' for it in seconds)})"
