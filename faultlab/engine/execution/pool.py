"""Runs trials on isolated copies of the app, and writes each in the run's log."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from faultlab import waits
from faultlab.app import AppError
from faultlab.engine.execution.warm_copy import WarmCopy
from faultlab.engine.outcome import QUICK, Care, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.profile import AppProfile
from faultlab.engine.run_log import RunLog
from faultlab.engine.tasks import all_of
from faultlab.engine.trial.app_copy import AppCopy, Origin
from faultlab.engine.trial.settling import Shortcuts
from faultlab.engine.trial.trial import AfterStep
from graders.rules.limits import limited
from graders.run_record import Incident, Role

T = TypeVar("T")

_MOST_STANDING_ASIDE = 24
# Room for a failure's three repeats and its trace. An app whose trials mostly wait has more copies, and more spares.
_LEAST_SPARES = 4


class Pool:
    origin: Origin

    def __init__(self, open_copy: Callable[[], Awaitable[AppCopy]], profile: AppProfile, log: RunLog) -> None:
        self.profile, self.log = profile, log
        self.canary: Plan | None = None
        """With one, a failure is not taken from an app that an earlier trial left broken."""
        self.on_revision: Callable[[Outcome], None] = lambda _: None
        self.on_suspicion: Callable[[Outcome, Role], None] = lambda *_: None
        """Told of a trial that has failed for all that can be known before its deadline."""
        self.shortcuts = Shortcuts()
        self.copies: list[WarmCopy] = []
        self._open_copy = open_copy
        self._idle: asyncio.LifoQueue[WarmCopy] = asyncio.LifoQueue()
        self._freed = asyncio.Event()
        self._spares: list[WarmCopy] = []
        """Idle copies for confirming and tracing, which wait long and would hold up the other trials."""
        self._standing_aside = Counter[WarmCopy]()
        self._spares_opened = self._working = 0
        self._copies_work = True

    async def begin(self, copy: AppCopy) -> None:
        """Build and set up the first copy. Raises AppError."""
        self.origin = await copy.prepare()
        self._add(WarmCopy(copy, self.origin, self.shortcuts, self._revise))

    async def start(self) -> None:
        """Have the first copy running. Raises AppError."""
        await self.copies[0].start()

    async def grow(self, jobs: int) -> None:
        """Add copies. One that fails the plainest story shares something with the first, and is dropped."""

        async def add() -> None:
            warm = await self._open_another()
            with suppress(AppError):
                if await self.is_sound(warm):
                    return self._add(warm)
            self._copies_work = False
            return await warm.copy.kill()

        if self.copies[0].copy.app.can_copy and self._copies_work:
            await all_of(add() for _ in range(jobs - len(self.copies)))

    async def _open_another(self) -> WarmCopy:
        copy = await self._open_copy()
        copy.app.borrow_imports(self.copies[0].copy.app)
        copy.app.marks.watched = self.copies[0].copy.app.marks.watched
        return WarmCopy(copy, self.origin, self.shortcuts, self._revise)

    def _add(self, warm: WarmCopy) -> None:
        self.copies.append(warm)
        self.log.summary.jobs = len(self.copies)
        self._free(warm)

    def _free(self, warm: WarmCopy) -> None:
        self._idle.put_nowait(warm)
        self._freed.set()

    def _revise(self, outcome: Outcome) -> None:
        was_failure = outcome.id in self.log.roles and self.log[outcome.id].failed
        self.log.revise(outcome)
        if outcome.failed and not was_failure and outcome.id in self.log.roles:
            self.on_revision(outcome)

    @asynccontextmanager
    async def _idle_copy(self, plan: Plan, care: Care) -> AsyncIterator[WarmCopy]:
        spare = await self._spare_for(care) if care.confirms or (care.traces and not care.learns) else None
        warm = spare or await (self._one_to_restart() if plan.restarts else self._idle.get())
        try:
            async with warm.lock:
                yield warm
        finally:
            self._spares.append(warm) if spare else self._free(warm)

    async def _one_to_restart(self) -> WarmCopy:
        """A restart must wait for the deadlines of trials that stand aside, and other trials need not."""
        while True:
            idle = [await self._idle.get(), *(self._idle.get_nowait() for _ in range(self._idle.qsize()))]
            chosen = next((it for it in idle if not self._standing_aside[it] or len(self.copies) == 1), None)
            for warm in (it for it in reversed(idle) if it is not chosen):
                self._free(warm)
            if chosen:
                return chosen
            await asyncio.sleep(waits.SPARE_POLL)

    @property
    def has_spares(self) -> bool:
        """Only once other copies have been seen to work, since a verdict rests on a confirmation."""
        return self._copies_work and len(self.copies) > 1

    async def _spare_for(self, care: Care) -> WarmCopy | None:
        """None if one of the usual copies is to be used."""
        while self.has_spares:
            self._spares.sort(key=lambda it: it.readiness_for(care))
            if self._spares:
                return self._spares.pop()
            if not (self._working or self._idle.empty()):
                break
            if self._spares_opened >= max(_LEAST_SPARES, len(self.copies)):
                await asyncio.sleep(waits.SPARE_POLL)
                continue
            self._spares_opened += 1
            try:
                spare = await self._open_another()
                await spare.start(care)
            except AppError:
                # The machine may have no room for it, which is not the app's fault.
                self._copies_work = False
                break
            return spare
        return None

    @property
    def is_quick_to_fail(self) -> bool:
        """Whether facts that were left wrong have always stayed so."""
        return bool(self.shortcuts.stays_wrong)

    async def is_sound(self, warm: WarmCopy) -> bool:
        """Whether the plainest story still works. If not, the copy's next trial gets a fresh app."""
        assert self.canary is not None
        trial = await warm.run(self.canary, replace(self.profile, rules={}), QUICK, as_it_is=True)
        warm.disown(trial)
        self.log.add(trial.outcome, "aside")
        warm.spoiled = not trial.outcome.passed
        return not warm.spoiled

    async def run(
        self,
        plan: Plan,
        care: Care = QUICK,
        role: Role = "aside",
        *,
        fresh: bool = False,
        after_step: AfterStep | None = None,
    ) -> Outcome:
        guarded = self.canary is not None and self.canary.flow.has_customers and not fresh
        guarded = guarded and not (care.probes or care.traces)
        async with self._idle_copy(plan, care) as warm:
            previous, warm.last_plan, clock = warm.last_plan, plan, warm.copy.app.sandbox.clock
            was_ahead = bool(clock.ahead)
            trial = await warm.run(plan, self.profile, care, fresh=fresh, may_stand_aside=True, after_step=after_step)
            # What earlier trials used up of a rate limiter's allowance, a fresh app has again.
            is_limited = bool(limited(trial.outcome.history)) and not fresh
            is_suspect = trial.outcome.failed or (was_ahead and not trial.outcome.passed)
            if is_limited or (is_suspect and guarded and not await self.is_sound(warm)):
                warm.disown(trial)
                self.log.add(trial.outcome, "aside")
                trial = await warm.run(plan, self.profile, care)
                if was_ahead and not is_limited:
                    self.shortcuts.setup_expires |= trial.outcome.passed
                    warm.spoiled = True
                elif not is_limited:
                    await self.is_sound(warm)
                    if not trial.outcome.failed:
                        self.log.summary.incidents.append(Incident("broke", (previous or plan).label))
        if trial.deadline is not None:
            self.on_suspicion(trial.outcome, role)
            # The copy serves other trials meanwhile.
            self._standing_aside[warm] += 1
            try:
                await asyncio.sleep(trial.deadline - time.monotonic())
                async with warm.lock:
                    await trial.stands()
            except asyncio.CancelledError:
                # The user may have stopped the run because they were told of it.
                self.log.add(trial.outcome, role)
                raise
            finally:
                self._standing_aside[warm] -= 1
        if not await trial.stands():
            self.log.add(trial.outcome, "aside")
            return await self.run(plan, care, role, fresh=fresh, after_step=after_step)
        self.log.add(trial.outcome, role)
        self.log.summary.trials += 1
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
                # Else this would take the copy back at once, and an early trial or a shrink would wait for all items.
                await asyncio.sleep(0)
                await await_a_copy()

        self._working += 1
        try:
            await all_of(worker() for _ in range(width or len(self.copies) + _MOST_STANDING_ASIDE))
        finally:
            self._working -= 1

    async def review(self) -> None:
        async def review(warm: WarmCopy) -> None:
            async with warm.lock:
                await warm.review(self.profile.long_quiet, last_chance=True)

        await all_of(map(review, self.copies))
