"""Moves the date in `time` and `datetime`, for a process that the clock's library does not reach."""

import sys
import time

from .clock import offsets, replace, replace_method

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_real_time, _real_time_ns, _localtime = time.time, time.time_ns, time.localtime


def now() -> float:
    return offsets()[0] + _real_time()


def install() -> None:
    asctime, strftime = time.asctime, time.strftime
    replace(time, "time", now)
    replace(time, "time_ns", lambda: offsets()[0] * 10**9 + _real_time_ns())
    replace(time, "asctime", lambda *moment: asctime(*moment or [_localtime(now())]))
    replace(time, "strftime", lambda form, *moment: strftime(form, *moment or [_localtime(now())]))
    for name in ("gmtime", "localtime", "ctime"):
        replace(time, name, _now_by_default(getattr(time, name)))
    for name, second in (("clock_gettime", 1), ("clock_gettime_ns", 10**9)):
        if hasattr(time, name):
            replace(time, name, _moved(getattr(time, name), second))


def _now_by_default(original: "Any") -> "Any":
    return lambda seconds=None: original(now() if seconds is None else seconds)


def _moved(original: "Any", second: int) -> "Any":
    return lambda clock: original(clock) + (offsets()[0] * second if clock == time.CLOCK_REALTIME else 0)


def patch(module: "Any") -> None:
    """At import, because a model's `default=datetime.utcnow` keeps the method that it finds."""
    replace_method(module.datetime, "now", _datetime_now)
    replace_method(module.datetime, "utcnow", _datetime_utcnow)
    # Older ones ask time.time.
    if sys.hexversion >= 0x030E0000:
        replace_method(module.date, "today", _date_today)


def _datetime_now(original: "Any") -> "Any":
    def method(cls: "Any", tz: "Any" = None) -> "Any":
        return cls.fromtimestamp(now(), tz) if offsets()[0] else original(cls, tz)

    return _in_place_of(original, method)


def _datetime_utcnow(original: "Any") -> "Any":
    def method(cls: "Any") -> "Any":
        return original(cls) + sys.modules["datetime"].timedelta(seconds=offsets()[0])

    return _in_place_of(original, method)


def _date_today(original: "Any") -> "Any":
    return _in_place_of(original, lambda cls: cls.fromtimestamp(now()))


def _in_place_of(original: "Any", method: "Any") -> "Any":
    """Pickle and Django's migrations find a method again by these names."""
    method.__name__, method.__qualname__, method.__module__ = original.__name__, original.__qualname__, "datetime"
    return classmethod(method)
