"""Waits until an app has nothing in hand, on a busy machine too."""

import asyncio
import time
from contextlib import suppress

import psutil

from faultlab import waits
from faultlab.engine.trial.state import TrialState

_LOOKS = 4
_WITH_NO_CALL = 10
"""Some workers write or spin for ever, so neither holds the wait for longer."""


async def until_idle(state: TrialState) -> None:
    began = called = time.monotonic()
    while time.monotonic() < min(began + waits.RECONCILE, called + _WITH_NO_CALL):
        processes = psutil.Process(state.copy.app.sandbox.supervisor.pid).children(recursive=True)
        before, calls, running = state.activity, state.copy.calls, list(filter(_is_running, processes))
        for _ in range(_LOOKS):
            await asyncio.sleep(waits.WORKER_PICKUP / _LOOKS)
            running = list(filter(_is_running, running))
        # One that wanted the CPU at every look is starting or working, though it has yet to show it.
        if state.activity == before and not running:
            return
        called = called if state.copy.calls == calls else time.monotonic()


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.status() == psutil.STATUS_RUNNING)
    return False
