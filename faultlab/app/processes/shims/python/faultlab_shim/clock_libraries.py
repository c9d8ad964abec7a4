"""Libraries that would act on a jump of the clock otherwise than on the same time passing."""

from __future__ import annotations

import time
from types import SimpleNamespace
from typing import Any

from .clock import in_slices, is_long, offsets, real_monotonic


def patch(module: Any) -> None:
    _PATCHES[module.__name__.partition(".")[0]](module)


def _gunicorn(module: Any) -> None:
    """Its master kills a worker whose heartbeat, a file's time, looks old. So both keep the real time."""
    real = {"monotonic": real_monotonic, "time": lambda: time.time() - offsets()[0]}
    if hasattr(module, "time"):
        module.time = _Time(**real)


class _Time(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        return getattr(time, name)


def _kombu(module: Any) -> None:
    """It looks for abandoned messages at each tenth tick, and a jump of any length is one tick."""
    original = module.QoS.restore_visible

    def restore_visible(self: Any, *arguments: Any, **options: Any) -> Any:
        if vars(self).get("_faultlab_waited", 0) != offsets()[1]:
            self._faultlab_waited, self._vrestore_count = offsets()[1], 0
        return original(self, *arguments, **options)

    module.QoS.restore_visible = restore_visible


def _apscheduler(module: Any) -> None:
    """It would list every run that a jump passed, and then skip them all as too late. Instead the job is due now."""
    original = module.Job._get_run_times

    def _get_run_times(self: Any, now: Any) -> Any:
        was_passed = offsets()[0] and self.next_run_time and (now - self.next_run_time).total_seconds() > 0.5
        return [now.astimezone(self.next_run_time.tzinfo)] if was_passed else original(self, now)

    module.Job._get_run_times = _get_run_times


def _gevent(module: Any) -> None:
    """Its sleep, which also becomes time.sleep, is on libev's clock."""
    original = module.sleep

    def sleep(seconds: Any = 0, ref: bool = True) -> Any:
        return in_slices(lambda it: original(it, ref), seconds) if is_long(seconds) else original(seconds, ref)

    module.sleep = sleep


_PATCHES = {"gunicorn": _gunicorn, "kombu": _kombu, "apscheduler": _apscheduler, "gevent": _gevent}
