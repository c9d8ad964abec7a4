"""Moves the date of SQLite's own functions, for a process that the clock's library does not reach.

SQLite asks its default VFS for the time, so every function, default and trigger follows, and none is redefined.
"""

from __future__ import annotations

import sys

from . import clock, handshake
from .clock_dates import now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_JULIAN_MILLISECONDS_IN_1970 = 210866760000000


def patch(module: Any) -> None:
    try:
        import ctypes

        find = ctypes.CDLL(getattr(module, "__file__", None)).sqlite3_vfs_find
    except (ImportError, OSError, AttributeError):
        handshake("sqlite-keeps-real-time")
        return

    class Vfs(ctypes.Structure):
        _fields_ = (("numbers", ctypes.c_int * 3), ("earlier", ctypes.c_void_p * 15), ("time", ctypes.c_void_p))

    def moved_time(_: int, result: Any) -> int:
        result[0] = _JULIAN_MILLISECONDS_IN_1970 + int(now() * 1000)
        return 0

    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(ctypes.c_int64))(moved_time)
    find.restype = ctypes.POINTER(Vfs)
    vfs = find(None).contents
    real_time = vfs.time

    def follow(ahead: int) -> None:
        # Only once the clock has moved, because the callback takes the GIL in the middle of a statement.
        vfs.time = ctypes.cast(callback, ctypes.c_void_p).value if ahead else real_time

    clock.followers.append(follow)
    follow(clock.offsets()[0])
    sys.addaudithook(lambda event, _: event == "sqlite3.connect" and clock.offsets())
