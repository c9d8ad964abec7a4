"""Named locks across threads and processes, for work that calls Stripe and so is too slow for a transaction.

The system drops a lock when its process dies. Never take one inside a transaction.
"""

import fcntl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from hub import settings

_thread = threading.local()


@contextmanager
def held(name: str) -> Iterator[None]:
    """A thread that already has the lock goes straight on."""
    mine: set[str] = _thread.__dict__.setdefault("names", set())
    if name in mine:
        yield
        return
    folder = settings.DATABASE_PATH.with_suffix(".locks")
    folder.mkdir(exist_ok=True)
    with (folder / name).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        mine.add(name)
        try:
            yield
        finally:
            mine.remove(name)
