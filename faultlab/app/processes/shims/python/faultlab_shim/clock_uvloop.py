"""uvloop keeps its timers in libuv, on a clock of its own. This brings them forward when time is waited out."""

from __future__ import annotations

from contextvars import Context, copy_context
from typing import Any

from .clock import SLICE, is_long, offsets


def patch(uvloop: Any) -> None:
    native_time, native_call_later = uvloop.Loop.time, uvloop.Loop.call_later

    def time(loop: Any) -> Any:
        return native_time(loop) + offsets()[1]

    def call_later(loop: Any, delay: Any, callback: Any, *arguments: Any, context: Any = None) -> Any:
        if not is_long(delay):
            return native_call_later(loop, delay, callback, *arguments, context=context)
        timers = vars(loop).get("_faultlab_timers") or _Timers(loop, native_call_later)
        return _Timer(timers, delay, (callback, *arguments), copy_context() if context is None else context)

    # call_at goes through both.
    uvloop.Loop.time, uvloop.Loop.call_later = time, call_later


class _Timers:
    """A loop's long timers, watched for as long as there are any."""

    def __init__(self, loop: Any, call_later: Any) -> None:
        self.loop, self.call_later = loop, call_later
        self.pending: set[_Timer] = set()
        self._waited = offsets()[1]
        call_later(loop, SLICE, self._look, context=Context())
        loop._faultlab_timers = self

    def _look(self) -> None:
        before, self._waited = self._waited, offsets()[1]
        if self._waited != before:
            for timer in sorted(self.pending, key=_Timer.when):
                timer.set_again()
        if self.pending:
            self.call_later(self.loop, SLICE, self._look)
        else:
            del self.loop._faultlab_timers


class _Timer:
    def __init__(self, timers: _Timers, delay: float, call: tuple[Any, ...], context: Context) -> None:
        self._timers, self._call, self._context = timers, call, context
        self._when: float = timers.loop.time() + delay
        self._set(delay)
        timers.pending.add(self)

    def set_again(self) -> None:
        self._native.cancel()
        self._set(max(0, self._when - self._timers.loop.time()))

    def when(self) -> float:
        return self._when

    def cancel(self) -> None:
        self._timers.pending.discard(self)
        self._call = ()
        self._native.cancel()

    def cancelled(self) -> Any:
        return self._native.cancelled()

    def _set(self, delay: float) -> None:
        self._native = self._timers.call_later(self._timers.loop, delay, self._fire, context=self._context)

    def _fire(self) -> None:
        self._timers.pending.discard(self)
        (callback, *arguments), self._call = self._call, ()
        callback(*arguments)
