"""Delayed is not lost: gives an app the time that its back-offs, leases and schedules need, by moving its clock."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Literal

from faultlab import waits
from faultlab.engine.trial import cron, story_time
from faultlab.engine.trial.state import TrialState
from graders.history import Observed, SignedOut, Waited

_MOST_CRON_RUNS = 3
_MOST_PAUSES = 20

Ending = Literal["right", "wrong", "signed out"]
Look = Callable[[], Awaitable[tuple[list[Observed], bool]]]
"""Delivers what is due, then gives what is seen and whether all is well."""


async def wait_until_right(
    state: TrialState, look: Look, reconcile: Callable[[], Awaitable[None]] | None
) -> tuple[list[Observed], Ending]:
    """Also gives the last that could be seen, if anything."""
    began = state.twin.now
    seen: list[Observed] = []
    ending: Ending = "wrong"
    shortfall, runs = state.profile.why_clock_stays, dict.fromkeys(state.manifest.cron, 0)

    async def run_jobs(names: Iterable[str]) -> None:
        for name in [it for it in names if runs[it] < _MOST_CRON_RUNS]:
            runs[name] += 1
            await cron.run(state, name)

    async def is_over() -> bool:
        nonlocal seen, ending, shortfall
        await _pause(state)
        start = len(state.history)
        now, right = await look()
        if any(isinstance(it, SignedOut) for it in state.history[start:]):
            # What was seen before the session ended still stands.
            state.history[start:] = [it for it in state.history[start:] if not isinstance(it, SignedOut)]
            ending, shortfall = "signed out", "The customer's session ended meanwhile. Add a login step under [steps]."
            return True
        seen, ending = now, "right" if right else "wrong"
        return right or state.dead

    for seconds in story_time.steps_to_wait(state) if state.may_move_clock else ():
        before = state.twin.now - began
        await story_time.wait_out(state, seconds)
        await run_jobs(it for it in runs if cron.next_time(state, it) <= state.twin.now)
        if reconcile and before < waits.OLD_ENOUGH_TO_RECONCILE <= before + seconds:
            await reconcile()
        if await is_over():
            break
    else:
        await run_jobs(it for it, count in runs.items() if not count)
        if reconcile and state.may_move_clock:
            await reconcile()
        await is_over()
    queued = bool(state.manifest.app.worker) and state.disrupted
    state.record(Waited(state.step, state.twin.now - began, ending == "right", shortfall, queued))
    return seen, ending


async def let_leases_expire(state: TrialState) -> None:
    """A job that was done and never acknowledged comes again, though all looks right."""
    for seconds in waits.SHORT_WAIT:
        await story_time.wait_out(state, seconds)
        await _pause(state)
    state.record(Waited(state.step, sum(waits.SHORT_WAIT), in_story=True))


async def _pause(state: TrialState) -> None:
    """Until the app is idle. A step of time in the middle of its work would end its leases and timeouts."""
    await state.revive(expected=True)
    await asyncio.sleep(state.workers_ready_at(at_most=False) - time.monotonic())
    pause = waits.AFTER_A_STEP_OF_TIME + (state.profile.quiet if state.care.confirms else 0)
    for _ in range(_MOST_PAUSES):
        activity = state.activity
        await asyncio.sleep(pause)
        if state.activity == activity:
            return
        pause = waits.AFTER_A_STEP_OF_TIME + state.profile.quiet
