"""Keeps the drivers' monitors informed, so that no fault or jump of the clock costs a heartbeat's ten seconds.

A driver that loses a connection uses the server again only once its monitor has heard from it. A monitor spends its
time waiting for the reply to a `hello`, and the proxy chooses when that comes.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_AFTER_A_CUT = (0.01, 0.04, 0.15, 0.5, 1.5)
"""When monitors are woken. Several times, since it helps only once the driver has noticed the cut."""
_FIRST_STREAM = 0.7
"""Node's monitor begins to listen half a second after it connects."""
_TO_ARRIVE = 0.02
"""For a reply to be read before what follows it on another connection."""


class Monitors:
    def __init__(self) -> None:
        self._news = asyncio.Event()
        self._timers: list[asyncio.TimerHandle] = []
        self._node_streams = 0

    async def wait_for_news(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), seconds)

    def wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    def wake_after_a_cut(self) -> None:
        for timer in self._timers:
            timer.cancel()
        self._timers = [asyncio.get_running_loop().call_later(it, self.wake) for it in _AFTER_A_CUT]

    @contextmanager
    def streaming(self, *, to_node: bool) -> Iterator[None]:
        self._node_streams += to_node
        try:
            yield
        finally:
            self._node_streams -= to_node

    async def wait_for_node(self) -> None:
        """Before a cut, which would otherwise put a monitor that is not yet listening to sleep."""
        for _ in range(round(_FIRST_STREAM / _TO_ARRIVE)):
            is_listening = self._node_streams > 0
            await asyncio.sleep(_TO_ARRIVE)
            if is_listening:
                return
