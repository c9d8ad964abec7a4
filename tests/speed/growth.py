"""Time and memory, as the work grows tenfold."""

import asyncio
import json
import resource
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from aiohttp import web

from faultlab import manifest
from faultlab.benchmark.grading import exported
from faultlab.engine.options import Options
from faultlab.engine.results import PhaseBegan, TrialEnded
from tests.support.searching import WEBHOOK_FAULTS, RunWithoutLives

FEW_TRIALS = 200


def as_trials_grow(name):
    """In one search, whose like plans go on for as long as is wanted."""
    marks = []

    async def search(app):
        def notice(event):
            if event == PhaseBegan("Search") or (marks and isinstance(event, TrialEnded)):
                marks.append((time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
            if len(marks) > 10 * FEW_TRIALS:
                task.cancel()

        run = RunWithoutLives(app, Options(WEBHOOK_FAULTS, search=3600), notice)
        task = asyncio.ensure_future(run.execute())
        with suppress(asyncio.CancelledError):
            await task

    with exported(name) as folder:
        asyncio.run(search(manifest.load(folder)))
    (began, _), *ends = (marks[it * FEW_TRIALS] for it in (0, 1, 10))
    few, many = (f"{end - began:.1f} s and {peak:.0f} MB" for end, peak in ends)
    return f"{FEW_TRIALS} take {few}, and ten times as many {many}"


async def peak_megabytes_to_send(count, file):
    with file.open("w") as lines:
        for number in range(count):
            data = {"object": {"id": f"ch_{number}", "description": "x" * 1000}}
            print(json.dumps({"id": f"evt_{number}", "type": "charge.succeeded", "data": data}), file=lines)
    received, peak = 0, 0

    async def receive(request):
        nonlocal received, peak
        assert (await request.json())["id"] == f"evt_{received}"
        received += 1
        if received % 1000 == 0:
            peak = max(peak, psutil.Process(sender.pid).memory_info().rss)
        return web.Response()

    runner = web.ServerRunner(web.Server(receive), access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        flags = ("--to", f"http://127.0.0.1:{runner.addresses[0][1]}/", "--secret", "whsec_x", "--retries", "0")
        command = (sys.executable, "-m", "webhook_replayer", "send", file, *flags)
        sender = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.DEVNULL)
        assert (await sender.wait(), received) == (0, count)
    finally:
        await runner.cleanup()
    return peak / 2**20


def as_events_grow():
    with tempfile.TemporaryDirectory() as folder:
        few, many = (asyncio.run(peak_megabytes_to_send(it, Path(folder, "events.jsonl"))) for it in (10_000, 100_000))
    return f"10,000 are sent in order in {few:.0f} MB, and 100,000 in {many:.0f} MB"
