"""The faults that a check sets by hand: each strikes the next call or write that matches."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal

from faultlab import waits
from faultlab.app import Action
from faultlab.faults.controls import Call, Proceed
from faultlab.twin import errors
from faultlab.twin.wire import Reply
from graders.history import Wrote

AtCall = Literal["rate_limit", "error_before", "error_after", "lost_reply", "crash_before", "crash_after"]
AtCommit = Literal["error", "crash_before", "crash_after"]


@dataclass
class Injected:
    point: Literal["call", "write", "commit", "committed", "mail"]
    how: str
    route: str = "*"
    nth: int = 1
    times: int = 1
    struck: bool = False
    seen: int = 0
    arrived: threading.Event = field(default_factory=threading.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def reached(self, seconds: float = 3) -> bool:
        """Wait for it to strike."""
        return self.arrived.wait(seconds)


class Injector:
    def __init__(self, crash: Callable[[], Awaitable[None]]) -> None:
        self._crash = crash
        self.faults: list[Injected] = []

    def lift(self) -> None:
        for fault in self.faults:
            fault.released.set()
        self.faults = []

    def _due(self, point: str, route: str = "") -> Injected | None:
        matching = [it for it in self.faults if it.point == point and fnmatchcase(route, it.route)]
        for fault in matching:
            fault.seen += 1
        due = next((it for it in matching if it.nth <= it.seen < it.nth + it.times), None)
        if due is not None:
            due.struck = True
        return due

    async def on_call(self, call: Call, proceed: Proceed) -> Reply | None:
        if (fault := self._due("call", call.route)) is None:
            return await proceed()
        try:
            match fault.how:
                case "rate_limit":
                    return errors.rate_limited()
                case "error_before":
                    return await proceed("before")
                case "error_after":
                    return await proceed("after")
                case "hold_before":
                    await _hold(fault)
                    return await proceed()
                case "hold_after":
                    reply = await proceed()
                    await _hold(fault)
                    return reply
            if fault.how != "crash_before":
                await proceed()
            if fault.how != "lost_reply":
                await self._crash()
            return None
        finally:
            fault.arrived.set()

    async def on_moment(self, wrote: Wrote) -> Action:
        if (fault := self._due(wrote.moment)) is None:
            return Action.PROCEED
        if fault.how == "hold_before":
            await _hold(fault)
        elif fault.how != "error":
            await self._crash()
        fault.arrived.set()
        # After a crash, a commit that is still on its way to the server must not arrive.
        return Action.FAIL if wrote.moment == "commit" else Action.PROCEED

    async def on_mail(self, _: str) -> bool:
        if fault := self._due("mail"):
            fault.arrived.set()
        return fault is None


async def _hold(fault: Injected) -> None:
    fault.arrived.set()
    # A check that forgets its hold must not hang the app for the next.
    with suppress(TimeoutError):
        await asyncio.wait_for(fault.released.wait(), waits.REQUEST)
