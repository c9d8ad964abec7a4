"""Delayed is not lost: gives an app the time that its back-offs, leases and schedules need, by moving its clock."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Literal

from faultlab import waits
from faultlab.engine.trial import cron, story_time
from faultlab.engine.trial.state import TrialState
from graders.history import Observed, SignedOut, Waited

_MOST_PAUSES = 20
_HOUR = 3600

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
        for name in list(names):
            runs[name] += 1
            await cron.run(state, name)

    async def is_over(activity: object) -> bool:
        nonlocal seen, ending, shortfall
        await _pause(state, activity)
        start = len(state.history)
        now, right = await look()
        if any(isinstance(it, SignedOut) for it in state.history[start:]):
            # What was seen before the session ended still stands.
            state.history[start:] = [it for it in state.history[start:] if not isinstance(it, SignedOut)]
            ending, shortfall = "signed out", "The customer's session ended meanwhile. Add a login step under [steps]."
            return True
        seen, ending = now, "right" if right else "wrong"
        return right or state.dead

    await _pause(state, state.activity)
    for seconds in story_time.steps_to_wait(state) if state.may_move_clock else ():
        before, activity = state.twin.now - began, state.activity
        await story_time.wait_out(state, seconds)
        # At its first time, once more when back-offs have had an hour, and at the very end.
        due = (it for it in runs if cron.next_time(state, it) <= state.twin.now)
        await run_jobs(it for it in due if runs[it] < 1 + (before + seconds >= _HOUR))
        if reconcile and before < waits.OLD_ENOUGH_TO_RECONCILE <= before + seconds:
            await reconcile()
        if await is_over(activity):
            break
    else:
        if state.may_move_clock and state.disrupted and "node" in state.copy.app.shell.shims:
            await story_time.wait_out(state, _HOUR - 1 - state.copy.now % _HOUR)
            await asyncio.sleep(waits.ON_THE_HOUR)
        await run_jobs(it for it in runs if not runs[it] or state.cron_times[it] < state.twin.now)
        if reconcile and state.may_move_clock:
            await reconcile()
        await is_over(None)
    queued = bool(state.manifest.app.worker) and state.disrupted
    state.record(Waited(state.step, state.twin.now - began, ending == "right", shortfall, queued))
    return seen, ending


async def let_leases_expire(state: TrialState) -> None:
    """A job that was done and never acknowledged comes again, though all looks right."""
    await _pause(state, None)
    for seconds in waits.LEASES:
        activity = state.activity
        await story_time.wait_out(state, seconds)
        await _pause(state, activity)
    state.record(Waited(state.step, sum(waits.LEASES), in_story=True))


async def _pause(state: TrialState, activity: object) -> None:
    """If it has stirred since, until the app is idle. A step of time would end the leases of work in hand."""
    await state.revive(expected=True)
    await asyncio.sleep(state.workers_ready_at(at_most=False) - time.monotonic())
    for _ in range(_MOST_PAUSES):
        if state.activity == activity:
            return
        activity = state.activity
        await asyncio.sleep(waits.LEAST_QUIET + state.profile.quiet)
