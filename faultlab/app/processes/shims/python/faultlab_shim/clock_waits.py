"""Makes the timed waits of `threading` and `select` end when their time has been waited out."""

from .clock import in_slices, is_long, replace, replace_method

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(module: "Any") -> None:
    (_patch_threading if module.__name__ == "threading" else _patch_select)(module)


def _patch_threading(threading: "Any") -> None:
    """Event, Queue, Semaphore, Timer and Future all wait on a Condition."""
    original = threading.Condition.wait

    def wait(self: "Any", timeout: "Any" = None) -> "Any":
        if not is_long(timeout) or not self._is_owned():
            return original(self, timeout)
        # One waiter for all the slices. Calling the original for each would lose a notify that fell between two.
        waiter, notified = threading._allocate_lock(), False
        waiter.acquire()
        self._waiters.append(waiter)
        state = self._release_save()
        try:
            notified = in_slices(lambda seconds: waiter.acquire(True, seconds), timeout)
            return notified
        finally:
            self._acquire_restore(state)
            if not notified:
                try:  # noqa: SIM105
                    self._waiters.remove(waiter)
                except ValueError:
                    pass

    threading.Condition.wait = wait


def _patch_select(module: "Any") -> None:
    original = module.select

    def select(*arguments: "Any") -> "Any":
        if len(arguments) != 4 or not is_long(arguments[3]):
            return original(*arguments)
        lists = [list(it) for it in arguments[:3]]
        return in_slices(lambda seconds: original(*lists, seconds), arguments[3], any)

    replace(module, "select", select)
    if hasattr(module, "poll"):
        replace_method(type(module.poll()), "poll", _poll)
    if hasattr(module, "epoll"):
        replace_method(module.epoll, "poll", _epoll)
    if hasattr(module, "kqueue"):
        replace_method(module.kqueue, "control", _control)


def _poll(original: "Any") -> "Any":
    def poll(self: "Any", timeout: "Any" = None, /) -> "Any":
        if not (is_long(timeout) and is_long(timeout / 1000)):
            return original(self, timeout)
        return in_slices(lambda seconds: original(self, seconds * 1000), timeout / 1000)

    return poll


def _epoll(original: "Any") -> "Any":
    def poll(self: "Any", timeout: "Any" = None, maxevents: int = -1) -> "Any":
        if not is_long(timeout):
            return original(self, timeout, maxevents)
        return in_slices(lambda seconds: original(self, seconds, maxevents), timeout)

    return poll


def _control(original: "Any") -> "Any":
    def control(self: "Any", changes: "Any", most: int, timeout: "Any" = None, /) -> "Any":
        if changes or not most or not is_long(timeout):
            return original(self, changes, most, timeout)
        return in_slices(lambda seconds: original(self, None, most, seconds), timeout)

    return control
