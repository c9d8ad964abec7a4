"""Runs trials on isolated copies of the app, and reads earlier trials' facts again before they are lost."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TypeVar

from faultlab.app import AppError, Image
from faultlab.engine.habits import Habits
from faultlab.engine.lab import Lab, Origin
from faultlab.engine.plan import Plan
from faultlab.engine.trial import Care, Outcome, Trial
from faultlab.manifest import Manifest
from graders.history import was_abrupt
from graders.rules.limits import limited

T = TypeVar("T")

# These keep the twin, the app's data and the trials to be read again from growing with a long run.
_TRIALS_BEFORE_RENEWAL = 300
_EVENTS_BEFORE_RENEWAL = 4000
_MOST_STANDING_ASIDE = 24


class Bench:
    """One copy, and the trials on it whose facts have not been read a second time."""

    def __init__(self, lab: Lab, origin: Origin, changed: Callable[[Outcome], None]) -> None:
        self.lab = lab
        self.last_plan: Plan | None = None
        self.lock = asyncio.Lock()
        """Held for a trial, and for reading the facts of one that stood aside."""
        self._origin = origin
        self._changed = changed
        self._watched: list[Trial] = []
        self._idle_since = 0.0
        self._spoiled = True
        self._since_fresh = self._events_when_fresh = 0

    async def run(
        self, plan: Plan, care: Care, *, fresh: bool = False, may_stand_aside: bool = False, backdate: int = 0
    ) -> Trial:
        # A finding is confirmed only on an app that started in the usual way.
        self.lab.app.may_fork = care in ("sweep", "learn")
        events = len(self.lab.twin.events) - self._events_when_fresh
        worn = self._since_fresh >= _TRIALS_BEFORE_RENEWAL or events >= _EVENTS_BEFORE_RENEWAL
        fresh = self._spoiled or worn or (self.lab.used and (fresh or plan.flow == "job"))
        if fresh or plan.restarts:
            await self.review(self.lab.habits.long_quiet if worn else self.lab.habits.quiet, last_chance=True)
        if fresh:
            await self.lab.reset(self._origin, new_twin=plan.flow == "job")
            self._events_when_fresh = len(self.lab.twin.events)
        if worn:
            # Finished trials refer to themselves and to the old twin, and the run collects rarely.
            gc.collect()
        self._since_fresh = 1 if fresh else self._since_fresh + 1
        trial = Trial(self.lab, plan, care, lambda: self.review(self.lab.habits.quiet), backdate)
        began, outcome = time.monotonic(), await trial.run(may_stand_aside=may_stand_aside)
        for earlier in self._watched if was_abrupt(outcome.history) else ():
            if began - earlier.ended < self.lab.habits.long_quiet and not earlier.outcome.failed:
                earlier.shake()
        stuck = not self.lab.running or outcome.hung or bool(limited(outcome.history))
        self._spoiled = stuck or any(fault.spoils for fault in plan.faults)
        self._watched.append(trial)
        self._idle_since = time.monotonic()
        return trial

    async def is_sound(self, canary: Plan) -> bool:
        """Whether the plainest story still works. If not, the next trial gets a fresh app."""
        trial = await self.run(canary, "sweep")
        self.disown(trial)
        self._spoiled = trial.outcome.verdict.status != "pass"
        return not self._spoiled

    def disown(self, trial: Trial) -> None:
        self._watched = [it for it in self._watched if it is not trial]

    async def review(self, quiet: float, *, last_chance: bool = False) -> None:
        """A trial whose repeat may still land stays watched. At the `last_chance` that is waited for."""
        watched, self._watched = [trial for trial in self._watched if await trial.stands()], []
        if not watched or not self.lab.running:
            return
        until = [self._idle_since + quiet, *(trial.watch_until for trial in watched if last_chance)]
        await asyncio.sleep(max(until) - time.monotonic())
        self._watched += [trial for trial in watched if trial.watch_until > time.monotonic() and not last_chance]
        moved = [trial for trial in watched if await trial.has_moved()]
        before = [trial.outcome.verdict.status for trial in moved]
        await asyncio.gather(*(trial.look_again() for trial in moved))
        for trial, status in zip(moved, before, strict=True):
            if trial.outcome.verdict.status != status:
                self._changed(trial.outcome)


class Pool:
    origin: Origin

    def __init__(
        self,
        cleanup: AsyncExitStack,
        manifest: Manifest,
        toxiproxy: str | None,
        changed: Callable[[Outcome], None],
        image: Image | None = None,
    ) -> None:
        self.habits = Habits(manifest.app.settle_seconds)
        self.benches: list[Bench] = []
        self.trials = 0
        self.broke_after: list[Plan] = []
        """Plans that passed, after which the app no longer worked."""
        self._cleanup, self._manifest, self._toxiproxy, self._changed = cleanup, manifest, toxiproxy, changed
        self._image = image
        self._idle: asyncio.LifoQueue[Bench] = asyncio.LifoQueue()
        self._freed = asyncio.Event()

    async def open_lab(self) -> Lab:
        return await Lab.open(self._cleanup, self._manifest, self.habits, self._toxiproxy, self._image)

    async def begin(self, lab: Lab) -> None:
        """Build and set up the first copy. Raises AppError."""
        self.origin = await lab.prepare()
        self._add(Bench(lab, self.origin, self._changed))

    async def grow(self, jobs: int, canary: Plan) -> None:
        """Add copies. One that fails the plainest story shares something with the first, and is dropped."""

        async def copy() -> None:
            bench = Bench(await self.open_lab(), self.origin, self._changed)
            bench.lab.app.borrow_imports(self.benches[0].lab.app)
            with suppress(AppError):
                if await bench.is_sound(canary):
                    return self._add(bench)
            return await bench.lab.kill()

        if self.benches[0].lab.app.can_copy:
            await all_of(copy() for _ in range(jobs - len(self.benches)))

    def _add(self, bench: Bench) -> None:
        self.benches.append(bench)
        self._free(bench)

    def _free(self, bench: Bench) -> None:
        self._idle.put_nowait(bench)
        self._freed.set()

    @asynccontextmanager
    async def _bench(self) -> AsyncIterator[Bench]:
        bench = await self._idle.get()
        try:
            async with bench.lock:
                yield bench
        finally:
            self._free(bench)

    async def run(self, plan: Plan, care: Care, *, fresh: bool = False, canary: Plan | None = None) -> Outcome:
        """With a `canary`, a failure is not taken from an app that an earlier trial left broken."""
        async with self._bench() as bench:
            previous, bench.last_plan = bench.last_plan, plan
            trial = await bench.run(plan, care, fresh=fresh, may_stand_aside=True)
            if limited(trial.outcome.history) and not fresh:
                # What earlier trials used up of the app's allowance, a fresh app has again.
                trial = await bench.run(plan, care)
            if trial.outcome.failed and canary and canary.flow != "job" and not await bench.is_sound(canary):
                bench.disown(trial)
                trial = await bench.run(plan, care)
                await bench.is_sound(canary)
                if not trial.outcome.failed:
                    self.broke_after.append(previous or plan)
        if trial.deadline is not None:
            # The copy serves other trials meanwhile.
            await asyncio.sleep(trial.deadline - time.monotonic())
            async with bench.lock:
                await trial.stands()
        if not await trial.stands():
            return await self.run(plan, care, fresh=fresh, canary=canary)
        self.trials += 1
        return trial.outcome

    async def run_backdated(self, plan: Plan, seconds: int) -> Outcome:
        async with self._bench() as bench:
            trial = await bench.run(plan, "confirm", fresh=True, backdate=seconds)
            bench.disown(trial)
        self.trials += 1
        return trial.outcome

    async def each(self, items: Iterable[T], work: Callable[[T], Awaitable[object]], width: int = 0) -> None:
        """Work through the items on all copies. Each is drawn once a copy is free, so results can rule out the rest."""
        queue = iter(items)

        async def await_a_copy() -> None:
            while self._idle.empty():
                self._freed.clear()
                await self._freed.wait()

        async def worker() -> None:
            await await_a_copy()
            for item in queue:
                await work(item)
                await await_a_copy()

        await all_of(worker() for _ in range(width or len(self.benches) + _MOST_STANDING_ASIDE))

    async def review(self) -> None:
        await all_of(bench.review(self.habits.long_quiet, last_chance=True) for bench in self.benches)


async def all_of(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like gather, but nothing is left running when one fails or the run is interrupted."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
