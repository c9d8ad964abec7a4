"""The site of a repair task, whose checks also order events, inject faults and let time pass."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

from faultlab import waits
from faultlab.app import Output
from faultlab.benchmark.idling import until_idle
from faultlab.benchmark.injecting import AtCall, AtCommit, Injected, Injector
from faultlab.benchmark.site import Site
from faultlab.engine.trial import cron, story_time
from faultlab.faults.controls import Send
from faultlab.manifest import Manifest
from faultlab.testing.background import Background
from faultlab.twin import late

T = TypeVar("T")

_HOUR = 3600
_FIRST_STEPS = (70, 20 * 60, 2 * _HOUR)
"""For back-offs and leases of each usual length to end in turn. The later steps are a day each."""
_MOST_ROUNDS = 10


@dataclass(frozen=True)
class Started(Generic[T]):
    future: futures.Future[T]

    def done_within(self, seconds: float) -> bool:
        return bool(futures.wait([self.future], seconds).done)

    def result(self) -> T:
        return self.future.result()


class FaultySite(Site):
    """What `setup` left in the twin lives on, so old subscriptions renew."""

    def __init__(self, manifest: Manifest, background: Background) -> None:
        self._injector = Injector(self._crash)
        self._commands: set[asyncio.Task[Output]] = set()
        self._started: list[futures.Future[Any]] = []
        self.spoilt = False
        """The next check needs a fresh app."""
        super().__init__(manifest, background)

    def begin(self) -> None:
        if self.spoilt:
            self.reset()
            return
        super().begin()
        self._state.hooks.call.insert(0, self._injector.on_call)
        self._state.hooks.moment.append(self._injector.on_moment)
        self._state.watch_writes(True)
        self.copy.app.mail.gate = self._injector.on_mail

    def _start_clock(self) -> None:
        self.copy.twin.advance_to(int(time.time()))

    def reset(self) -> None:
        self.lift()
        futures.wait(self._started)
        self._started, self.spoilt = [], False
        super().reset()

    def run(self, command: str) -> Output:
        """A crash meanwhile kills this command, and not the app."""

        async def run() -> Output:
            await self._state.revive()
            self._commands.add(running := asyncio.create_task(self.copy.app.run(command, timeout=waits.RECONCILE)))
            await asyncio.wait([running])
            self._commands.discard(running)
            return Output(-9, "", "killed") if running.cancelled() else running.result()

        return self.background.run(run())

    async def _crash(self) -> None:
        if not self._commands:
            await self.copy.kill()
            return
        for running in self._commands:
            running.cancel()
        await asyncio.wait(self._commands)

    def cron(self, name: str) -> Output:
        self.spoilt = True
        self._state.cron_times[name] = self.copy.twin.now
        return self.run(self.copy.manifest.cron[name].run)

    def job(self) -> Output:
        assert self.copy.manifest.job, "the manifest has no [job]"
        self.spoilt = True
        return self.run(self.copy.manifest.job.run)

    def start(self, work: Callable[[], T]) -> Started[T]:
        self.spoilt = True
        thread = futures.ThreadPoolExecutor(1)
        self._started.append(future := thread.submit(work))
        thread.shutdown(wait=False)
        return Started(future)

    def events(self) -> list[Send]:
        """Takes those that wait, so that the check decides what becomes of them."""

        async def take() -> list[Send]:
            late.catch_up(self.copy.twin)
            self._deliveries.collect()
            taken = [it for it in self._deliveries.due if isinstance(it, Send)]
            self._deliveries.due.clear()
            return taken

        self.spoilt = True
        return self.background.run(take())

    def earlier_events(self) -> list[Send]:
        """Those from `setup`, which nothing else delivers."""
        copy = self.copy
        return self.act(
            lambda twin: [
                Send(payload, "", endpoint=label)
                for event in twin.events[: len(self._origin.twin.events)]
                for label, endpoint in copy.endpoints.items()
                for payload in copy.payloads(endpoint, event)
            ]
        )

    def send(self, *events: Send, together: bool = False) -> list[bool]:
        """Says whether the app accepted each. `deliver` tries the others again."""

        async def send() -> list[bool]:
            sends = map(self._deliveries.play, events)
            return await asyncio.gather(*sends) if together else [await it for it in sends]

        self.spoilt = True
        return self.background.run(send())

    def fail(self, route: str, how: AtCall, times: int = 1, nth: int = 1) -> Injected:
        assert how in get_args(AtCall), f"a call cannot meet {how}"
        return self._inject(Injected("call", how, route, nth, times))

    def fail_commit(self, how: AtCommit, nth: int = 1) -> Injected:
        assert how in get_args(AtCommit), f"a commit cannot meet {how}"
        return self._inject(Injected("committed" if how == "crash_after" else "commit", how, nth=nth))

    def fail_mail(self, times: int = 1) -> Injected:
        return self._inject(Injected("mail", "error", times=times))

    @contextmanager
    def hold(self, route: str, *, reply: bool = False, nth: int = 1) -> Iterator[Injected]:
        """The call waits before it takes effect, or with `reply` after."""
        yield from self._holding(Injected("call", "hold_after" if reply else "hold_before", route, nth))

    @contextmanager
    def hold_write(self, nth: int = 1) -> Iterator[Injected]:
        yield from self._holding(Injected("write", "hold_before", nth=nth))

    def _holding(self, fault: Injected) -> Iterator[Injected]:
        try:
            yield self._inject(fault)
        finally:
            fault.times = 0
            self.act(lambda _: fault.released.set())

    def _inject(self, fault: Injected) -> Injected:
        self.spoilt = True
        self._injector.faults.append(fault)
        return fault

    def lift(self) -> None:
        self.act(lambda _: self._injector.lift())

    def advance(self, seconds: int) -> None:
        self.spoilt = True
        super().advance(seconds)

    def wait(self, seconds: int) -> None:
        """For the app too. No scheduled job runs, and nothing is delivered."""
        self.spoilt = True
        self.background.run(story_time.wait_out(self._state, seconds))

    def idle(self) -> None:
        """Deliver everything, and wait until the app has stopped calling and writing."""
        for _ in range(_MOST_ROUNDS):
            self.background.run(self._state.revive())
            self.deliver()
            self.background.run(until_idle(self._state))
            self.act(lambda _: self.copy.sync())
            if self.copy.running and not self._state.inbox:
                return

    def catch_up(self, hours: float = 25) -> None:
        for _ in self._catching_up(hours):
            pass

    def recovers(self, read: Callable[[], T], expected: T, hours: float = 25) -> None:
        """`read` must give `expected` within that time, once the faults are over."""
        __tracebackhide__ = True
        if not any(read() == expected for _ in self._catching_up(hours)):
            self.settles(read, expected)

    def _catching_up(self, hours: float) -> Iterator[None]:
        """Yields whenever the app is idle."""
        self.lift()
        self.idle()
        yield
        manifest, left, steps = self.copy.manifest, round(hours * _HOUR), iter(_FIRST_STEPS)
        while left > 0:
            self.wait(step := min(left, next(steps, 24 * _HOUR)))
            left -= step
            self.deliver()
            for name in manifest.cron:
                if not left or cron.next_time(self._state, name) <= self.copy.twin.now:
                    self.cron(name)
            if manifest.app.reconcile and not left:
                self.run(manifest.app.reconcile)
            self.idle()
            yield
