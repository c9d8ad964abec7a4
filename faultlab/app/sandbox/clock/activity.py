"""Waits for the app to finish what a jump of the clock woke, so that the next jump does not time that work out."""

import asyncio
import time
from glob import glob
from pathlib import Path

import psutil

# The shims look at the clock ten times a second.
_TIMERS_NOTICE = 0.12
_BETWEEN_LOOKS, _QUIET_LOOKS = 0.03, 2
# An app that never rests must not hold the trial up.
_LONGEST = 2


async def until_quiet(supervisor: int) -> None:
    """Threads that want a core are counted, not the time that they got, so this holds on a busy machine too."""
    deadline = time.monotonic() + _LONGEST
    await asyncio.sleep(_TIMERS_NOTICE)
    before, quiet = _running(supervisor), 0
    while quiet < _QUIET_LOOKS and time.monotonic() < deadline:
        await asyncio.sleep(_BETWEEN_LOOKS)
        now = _running(supervisor)
        quiet, before = 0 if now & before else quiet + 1, now


def _running(supervisor: int) -> set[str]:
    """Empty where there is no /proc."""
    try:
        family = psutil.Process(supervisor).children(recursive=True)
    except psutil.Error:
        return set()
    return {thread for it in family for thread in glob(f"/proc/{it.pid}/task/*/stat") if _is_running(thread)}


def _is_running(thread: str) -> bool:
    try:
        return Path(thread).read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D")
    except OSError:
        return False
