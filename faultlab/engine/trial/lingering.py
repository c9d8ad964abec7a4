"""Watches a confirmation's failure past its deadline, since delayed is not lost."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from faultlab import waits
from faultlab.engine.plan import Plan
from faultlab.engine.trial.state import TrialState


async def linger(state: TrialState, plan: Plan, still_fails: Callable[[], Awaitable[bool]]) -> None:
    """An app with a queue may put a failed job off for far longer than a new one."""
    if state.care.may_fork and state.timers_move:
        # A symptom of a confirmed finding, whose back-offs have had their time on the app's clock.
        return
    profile = state.profile
    queued = plan.disrupts and (profile.lag or state.manifest.app.worker) and not state.timers_move
    longest = waits.BUILD_PATIENCE * profile.settle_seconds if queued else 0
    until = time.monotonic() + max(waits.LINGER_IN_DEADLINES * profile.settle, longest)
    while time.monotonic() < until:
        await asyncio.sleep(waits.LINGER_POLL)
        if not await still_fails():
            return
