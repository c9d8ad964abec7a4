"""Reads how far faultlab has put the clock forward, and makes time.monotonic and time.sleep follow."""

import sys
import time
from posix import readlink

from . import SETTINGS, sleep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# A longer wait is made of slices, so that it can end once its time has been waited out.
SLICE = 0.1
_TRUSTED_FOR = 0.005
real_monotonic = time.monotonic
_real_monotonic_ns = time.monotonic_ns
_offsets, _stale_at = (0, 0), float("-inf")
followers: "list[Callable[[int], None]]" = []
"""Told of each new offset of the date."""


def offsets() -> "tuple[int, int]":
    """Seconds to add to the date, and to the monotonic clock."""
    global _offsets, _stale_at
    now = real_monotonic()
    if now >= _stale_at:
        try:
            ahead, waited = map(int, readlink(SETTINGS["CLOCK"]).split())
        except OSError:
            ahead, waited = _offsets
        # A thread that was held up here must not bring older values back.
        if now + _TRUSTED_FOR > _stale_at:
            for follow in followers if ahead != _offsets[0] else ():
                follow(ahead)
            _offsets, _stale_at = (ahead, max(waited, _offsets[1])), now + _TRUSTED_FOR
    return _offsets


def monotonic() -> float:
    return offsets()[1] + real_monotonic()


def is_long(seconds: "Any") -> bool:
    """False too for what the original function must refuse."""
    return isinstance(seconds, (int, float)) and SLICE < seconds < 1e9


def in_slices(wait: "Callable[[float], Any]", seconds: float, came: "Callable[[Any], bool]" = bool) -> "Any":
    """The result of the first `wait` in which something came, or of the last."""
    deadline, result = monotonic() + seconds, wait(SLICE)
    # The clock is read even if something came, so that the followers hear of a jump before the app acts.
    while (left := deadline - monotonic()) > 0 and not came(result):
        result = wait(min(left, SLICE))
    return result


class Builtin:
    """Stands in for a built-in function. Like that, it is pickled by name and does not become a method in a class."""

    def __init__(self, original: "Any", function: "Callable[..., Any]") -> None:
        self.__wrapped__, self._function = original, function
        self.__module__, self.__doc__, self.__self__ = original.__module__, original.__doc__, original.__self__
        self.__name__ = self.__qualname__ = original.__name__

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__)

    def __call__(self, *arguments: "Any", **options: "Any") -> "Any":
        return self._function(*arguments, **options)

    def __reduce__(self) -> str:
        return str(self.__qualname__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def replace(module: "Any", name: str, function: "Callable[..., Any]") -> None:
    setattr(module, name, Builtin(getattr(module, name), function))


def replace_method(builtin_type: type, name: str, make: "Callable[[Any], Any]") -> None:
    """In the type itself, since a subclass would fail checks of type, and drivers would have no adapter for it."""
    # A module may be imported a second time, and bring the same type.
    if sys.implementation.name == "cpython" and hasattr(vars(builtin_type)[name], "__objclass__"):
        import gc

        [members] = gc.get_referents(vars(builtin_type))
        _replaced.append(members[name])
        members[name] = make(members[name])
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


# The interpreter's caches may still point at these.
_replaced: "list[Any]" = []


def has_date_library() -> bool:
    try:
        with open("/proc/self/maps", "rb") as file:
            return f"{SETTINGS['CLOCK'].rpartition('/')[0]}/libfaultlab-date".encode() in file.read()
    except OSError:
        return False


def install() -> None:
    replace(time, "monotonic", monotonic)
    replace(time, "monotonic_ns", lambda: offsets()[1] * 10**9 + _real_monotonic_ns())
    replace(time, "sleep", lambda seconds: in_slices(sleep, seconds) if is_long(seconds) else sleep(seconds))
    # A .pth file may have imported these already, and their deadlines must be on the same clock as their waits.
    for module, name in (("threading", "_time"), ("queue", "time"), ("subprocess", "_time"), ("socketserver", "time")):
        if getattr(sys.modules.get(module), name, None) is real_monotonic:
            setattr(sys.modules[module], name, time.monotonic)
