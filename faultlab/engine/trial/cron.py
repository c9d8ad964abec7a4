"""The manifest's scheduled jobs. They run as story time passes, and take faults like any other code."""

import asyncio

from faultlab import waits
from faultlab.app import Output
from faultlab.engine.trial.state import TrialState
from faultlab.engine.trial.wording import brief
from graders.history import CronRan

_MOST_RUNS = 3


def next_time(state: TrialState, name: str) -> int:
    return state.cron_times.setdefault(name, state.began) + state.manifest.cron[name].every


async def run_due(state: TrialState) -> bool:
    """Once each, however many of their times have passed. Says whether any ran."""
    due = [name for name in state.manifest.cron if next_time(state, name) <= state.twin.now]
    for name in due:
        await run(state, name)
    return bool(due)


async def run(state: TrialState, name: str) -> None:
    """One that a fault spoiled is run again, as it would be at its next time."""
    state.cron_times[name] = state.twin.now
    for _ in range(_MOST_RUNS):
        output = await run_killable(state, f"cron {name}", state.manifest.cron[name].run, waits.RECONCILE)
        state.record(CronRan(state.step, name, output.status, brief(output.stderr[-300:]) if output.status else ""))
        if output.status in (0, None) or state.calm:
            return
        await asyncio.sleep(waits.JOB_PAUSE)


async def run_killable(state: TrialState, cause: str, command: str, timeout: float) -> Output:
    """A crash meanwhile kills this command, and not the app."""
    async with state.exchange(cause, None, typical=False):
        state.job = running = asyncio.create_task(state.copy.app.run(command, timeout=timeout))
        try:
            await asyncio.wait([running])
        finally:
            running.cancel()
            state.job = None
    return Output(-9, "", "killed") if running.cancelled() else running.result()
