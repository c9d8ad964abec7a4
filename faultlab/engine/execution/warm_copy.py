"""One copy of the app that serves trial after trial, and reads earlier trials' facts again before they are lost."""

import asyncio
import gc
import time
from collections.abc import Callable
from functools import partial

from faultlab import waits
from faultlab.engine.outcome import QUICK, Care, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.profile import AppProfile
from faultlab.engine.trial.app_copy import AppCopy, Origin
from faultlab.engine.trial.ended_trial import EndedTrial
from faultlab.engine.trial.settling import Shortcuts
from faultlab.engine.trial.story_time import follows_story
from faultlab.engine.trial.trial import AfterStep, Trial
from graders.history import Hung, has, was_abrupt
from graders.rules.limits import limited

# These keep the twin, the app's data and the trials to be read again from growing with a long run.
_TRIALS_BEFORE_RENEWAL = 300
_EVENTS_BEFORE_RENEWAL = 3000
_EVENTS_BEFORE_COLLECTING = 1000


class WarmCopy:
    def __init__(self, copy: AppCopy, origin: Origin, shortcuts: Shortcuts, revised: Callable[[Outcome], None]) -> None:
        self.copy = copy
        self.last_plan: Plan | None = None
        self.spoiled = True
        """Whether the next trial needs a fresh app."""
        self.lock = asyncio.Lock()
        """Held for a trial, and for reading the facts of one that stood aside."""
        self._origin, self._shortcuts, self._revised = origin, shortcuts, revised
        self._watched: list[EndedTrial] = []
        self._idle_since = 0.0
        self._since_fresh = self._events_when_fresh = self._events_dropped = 0

    async def run(
        self,
        plan: Plan,
        profile: AppProfile,
        care: Care,
        *,
        fresh: bool = False,
        as_it_is: bool = False,
        may_stand_aside: bool = False,
        after_step: AfterStep | None = None,
    ) -> EndedTrial:
        copy, alone = self.copy, not plan.flow.has_customers
        copy.app.shell.may_fork = care.may_fork
        events = len(copy.twin.events) - self._events_when_fresh
        worn = self._since_fresh >= _TRIALS_BEFORE_RENEWAL or events >= _EVENTS_BEFORE_RENEWAL
        fresh = fresh or alone or (not as_it_is and self._minds_the_past(plan, profile, care))
        fresh = self.spoiled or worn or care.traces != copy.app.marks.is_on or (copy.used and fresh)
        if fresh or plan.restarts:
            await self.review(profile.long_quiet if worn else profile.quiet, last_chance=True)
        if fresh:
            copy.app.marks.turn(on=care.traces)
            await copy.reset(self._origin, new_twin=alone)
            self._events_when_fresh, self._events_dropped = len(copy.twin.events), self._events_dropped + events
        if worn or self._events_dropped >= _EVENTS_BEFORE_COLLECTING:
            self._events_dropped = 0
            # Finished trials refer to themselves and to the old twin, and the run collects rarely.
            gc.collect()
        self._since_fresh = 1 if fresh else self._since_fresh + 1
        before = partial(self.review, profile.quiet), partial(self._stop_watching, profile)
        began, new = time.monotonic(), Trial(copy, plan, profile, care, self._shortcuts, *before)
        trial = await new.run(may_stand_aside=may_stand_aside, after_step=after_step)
        history = trial.outcome.history
        for earlier in self._watched if was_abrupt(history) else ():
            if began - earlier.ended < profile.long_quiet and not earlier.outcome.failed:
                earlier.shake()
        stuck = not copy.running or has(history, Hung) or bool(limited(history))
        self.spoiled = stuck or trial.spoils or any(fault.spoils for fault in plan.faults)
        self._watched += [] if care.backdate or care.probes or (care.traces and not care.learns) else [trial]
        self._idle_since = time.monotonic()
        return trial

    def _minds_the_past(self, plan: Plan, profile: AppProfile, care: Care) -> bool:
        """Whether time that earlier trials skipped, or the customers that they left, would change this one."""
        ahead, follows = self.copy.app.sandbox.clock.ahead, follows_story(plan, profile, care)
        # A scheduled job goes through all customers, so a point in it means the same only among this trial's own.
        in_jobs = [it.name for it in plan.steps if it.kind.jumps or it.do == "cron"] if self.copy.manifest.cron else []
        if in_jobs and (care.learns or any(it.disrupts and it.step in in_jobs for it in plan.faults)):
            return True
        if profile.harms_others or (ahead and self._shortcuts.setup_expires):
            return True
        return ahead > (waits.FURTHEST_AHEAD if follows and not care.learns else waits.GRACE_PERIOD)

    async def _stop_watching(self, profile: AppProfile) -> None:
        """Once the clock has moved, earlier trials' facts may rightly change."""
        await self.review(profile.quiet, last_chance=True)

    async def start(self, care: Care = QUICK) -> None:
        """As trials of this care need it. Raises AppError."""
        if self.spoiled:
            self.copy.app.shell.may_fork = care.may_fork
            self.copy.app.marks.turn(on=care.traces)
            await self.copy.reset(self._origin)
            self.spoiled, self._events_when_fresh = False, len(self.copy.twin.events)

    def readiness_for(self, care: Care) -> tuple[bool, bool]:
        """One that is already traced need not start again, and one that has forked has a fork server."""
        return self.copy.app.marks.is_on == care.traces, self.copy.app.shell.may_fork == care.may_fork

    def disown(self, trial: EndedTrial) -> None:
        self._watched = [it for it in self._watched if it is not trial]

    async def review(self, quiet: float, *, last_chance: bool = False) -> None:
        """A trial whose repeat may still land stays watched. At the `last_chance` that is waited for."""
        watched, self._watched = [trial for trial in self._watched if await trial.stands()], []
        if not watched or not self.copy.running:
            return
        until = [self._idle_since + quiet, *(trial.watch_until for trial in watched if last_chance)]
        await self._let_pass(max(until) - time.monotonic(), may_skip=all(it.waits_only_on_timers for it in watched))
        self._watched += [trial for trial in watched if trial.watch_until > time.monotonic() and not last_chance]
        before = [trial.outcome for trial in watched]
        for trial in watched:
            await trial.read_again()
        await asyncio.gather(*[trial.settle_again() for trial in watched if await trial.has_gone_wrong()])
        for trial, earlier in zip(watched, before, strict=True):
            if trial.outcome is not earlier:
                self._revised(trial.outcome)

    async def _let_pass(self, seconds: float, *, may_skip: bool) -> None:
        if may_skip and seconds > waits.WORTH_SKIPPING:
            await self.copy.app.move_clock(self.copy.now + seconds + 1, timers=True)
        else:
            await asyncio.sleep(seconds)
