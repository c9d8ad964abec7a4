"""Settling: lift the faults, let Stripe retry and the app catch up, and look. Give up only at the deadline."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from faultlab import activity, waits
from faultlab.engine.trial import sessions
from faultlab.engine.trial.deliveries import Deliveries
from faultlab.engine.trial.state import TrialState
from faultlab.engine.trial.waiting import wait_until_right
from faultlab.engine.trial.wording import brief
from graders.history import Gap, Observed, Occasion, Reconciled, SignedOut, Unpaid, has
from graders.rules import facts
from graders.rules.deadline import is_right
from graders.rules.limits import limited
from graders.verdict import Breach

_MOST_RELAPSES = 2


@dataclass
class Shortcuts:
    """What failing trials have shown about how long to wait. It saves time, and changes no verdict."""

    stays_wrong: bool | None = None
    """Whether wrong facts stay as they are while nothing is sent. None until a trial has failed in that way."""
    needs_reconcile: bool = False
    needs_time: bool = False
    """Whether moving the clock has put a trial right."""
    setup_expires: bool = False
    """Whether something that `setup` made stops working once the clock has moved."""


@dataclass
class Settler:
    state: TrialState
    deliveries: Deliveries
    observe: Callable[[], Awaitable[list[Observed]]]
    before_reconcile: Callable[[], Awaitable[None]]
    shortcuts: Shortcuts
    is_plain: bool
    """Whether the trial shows how the app behaves with no fault."""
    may_stand_aside: bool = False
    """Whether wrong facts may be left before the deadline, to be read again at it."""
    needs_own_wait: bool = False
    """Whether it stands aside only once the clock has been moved for it, whatever other trials showed. A story's faults
    all hang on its verdict, and a crash may leave a lease behind."""
    may_wait: bool = False
    """Whether the clock may be moved for wrong facts. Not for a forgery's, which time cannot excuse."""
    stood_aside: tuple[float, list[Observed]] | None = None
    """That deadline, and what was seen."""

    async def settle(self, *, quiet: float = 0.0) -> None:
        """Record what is seen once it has stayed right for `quiet`, or at the deadline."""
        with activity.doing("waiting for the app to settle"):
            await self._settle(quiet)

    async def _settle(self, quiet: float) -> None:
        state, deadline = self.state, self.state.profile.settle
        began = state.stirred = time.monotonic()
        seen: list[Observed] = []
        changes: dict[str, list[float]] = defaultdict(list)
        right_since: float | None = None
        reconciled, relapses, pause, overdue = 0, 0, waits.POLL[0], False
        may_wait = self.may_wait
        while True:
            await self._catch_up(every=overdue)
            # Deadlines do not run while a worker that was killed is starting.
            since = max(state.stirred, state.workers_ready_at(at_most=True))
            if self.deliveries.deferred or (state.dead and state.hung):
                return
            earlier, seen = seen, await self.observe()
            now, right = time.monotonic(), is_right(state.history, seen)
            for fact in _changed(earlier, seen) if not reconciled and may_wait == self.may_wait else ():
                changes[fact].append(now - state.stirred)
            if self._is_well(right, now - began):
                right_since = right_since or now
                if now - right_since >= quiet:
                    break
            elif right_since is not None:
                # It had looked right, so it gets a new deadline; but one that keeps flipping must end.
                right_since, relapses = None, relapses + 1
                state.stirred = now if relapses <= _MOST_RELAPSES else state.stirred
                if now >= state.stirred + deadline:
                    break
            elif state.dead or has(state.history, SignedOut):
                break
            elif not right and (when := self._reconcile_is_due(reconciled, now - since)):
                reconciled += 1
                await self.reconcile(when, seen)
                continue
            elif not right and self._should_give_up(now - state.stirred):
                break
            elif not right and self._should_stand_aside(now - state.stirred, has_waited=may_wait != self.may_wait):
                self.stood_aside = (state.stirred + self._allowed_seconds(seen, right), seen)
                break
            elif may_wait and self._waiting_is_due(seen, right, now - since, overdue=overdue):
                may_wait = False
                if last := await self._wait(seen, began, is_early=not overdue):
                    seen = last
                    break
                continue
            elif now >= since + self._allowed_seconds(seen, right) and not state.inbox:
                if overdue:
                    if self.shortcuts.stays_wrong is None and not (right or changes):
                        self.shortcuts.stays_wrong = (self.may_wait and self._is_only_waiting()) or None
                    break
                overdue = True
                continue
            overdue = False
            await asyncio.sleep(max(pause, self._least_pause(right_since, quiet)))
            pause = min(pause * 1.5, waits.POLL[1])
        self.shortcuts.needs_reconcile |= right and bool(reconciled) and not state.lost_events
        # A fact that never stops changing, such as a time, says nothing about the app's lag.
        state.lag = max([state.lag, *(max(times) for times in changes.values() if len(times) <= 3)])
        self._record(seen)

    def _least_pause(self, right_since: float | None, quiet: float) -> float:
        """Each reading is work for the app, so it is not asked sooner than its lag lets the answer change."""
        if self.is_plain or self.deliveries.waiting:
            return 0
        until_due = self.state.profile.lag / 2 if right_since is None else right_since + quiet - time.monotonic()
        return min(until_due, waits.POLL[1])

    async def _catch_up(self, *, every: bool) -> None:
        state = self.state
        await state.join()
        state.stay_down = False
        for lift in state.hooks.lift:
            await lift()
        await state.revive()
        await self.deliveries.pump()
        if not self.deliveries.deferred:
            await self.deliveries.retry(every=every)
            await self.deliveries.pump()
        await state.join()

    def _record(self, seen: list[Observed]) -> None:
        state = self.state
        if state.promise and self._is_unpaid():
            intents = state.promise.customer.owned(state.twin, "payment_intent")
            authorised = any(it["status"] == "requires_capture" for it in intents)
            state.record(Unpaid(state.step, state.promise.customer.who, authorised))
        state.promise = None
        state.history += [*seen, *map(Gap, state.copy.take_gaps())]

    def _is_unpaid(self) -> bool:
        promise = self.state.promise
        return promise is not None and self.state.truth(promise.customer).gains <= promise.gains

    def _is_well(self, right: bool, waited: float) -> bool:
        return right and not self._expects_payment(waited) and not self.deliveries.waiting and not self.state.inbox

    def _waiting_is_due(self, seen: list[Observed], right: bool, waited: float, *, overdue: bool) -> bool:
        """At the deadline, so that the app's own work comes first. Sooner if it has none, or is known to need time."""
        state = self.state
        unreadable = any(reading.error for it in seen for reading in it.readings)
        late = not right or (state.calm and self._is_unpaid()) or (state.disrupted and self.deliveries.waiting)
        if not late or unreadable or limited(state.history) or state.inbox:
            return False
        needed = self.shortcuts.needs_time and not state.care.confirms
        return overdue or (
            (needed or self._may_skip_ahead(right)) and waited >= waits.EARLY_HELP + 2 * state.profile.quiet
        )

    def _may_skip_ahead(self, right: bool) -> bool:
        """An idle app can only be waiting for a timer. Its facts are still read again at the deadline."""
        state, stays_wrong = self.state, self.shortcuts.stays_wrong
        if right or not (state.timers_move and self._has_nothing_to_do()):
            return False
        if state.profile.lag:
            # A queue's steps of time take as long as the deadline, so the two run together.
            return state.care.is_quick and not self.is_plain and not sessions.may_end_for_good(state)
        return self.may_stand_aside and (stays_wrong is None or (stays_wrong and self.needs_own_wait))

    async def _wait(self, seen: list[Observed], began: float, *, is_early: bool) -> list[Observed] | None:
        """Gives what was last seen, if nothing more can be."""
        state, stirred, needed = self.state, self.state.stirred, self.shortcuts.needs_time

        async def look() -> tuple[list[Observed], bool]:
            await self._catch_up(every=True)
            now = await self.observe()
            return now, self._is_well(is_right(state.history, now), time.monotonic() - began)

        repair = partial(self.reconcile, "events lost" if state.lost_events else "at deadline", seen)
        last, ending = await wait_until_right(state, look, repair if state.manifest.app.reconcile else None)
        if ending != "wrong" and is_early and self.may_stand_aside and state.care.patience > 1 and not needed:
            # The jump has hidden the lag that this trial is to measure. Nothing equals no readings, so it is run again.
            self.shortcuts.stays_wrong, self.stood_aside = False, (0, [])
        else:
            self.shortcuts.needs_time |= ending == "right"
        # Work that the last steps woke gets as long as any. Only a confirmation waits for all of that.
        state.stirred = (
            time.monotonic() if ending == "right" or (state.care.confirms and state.profile.lag) else stirred
        )
        return (last or seen) if ending == "signed out" else None

    def _expects_payment(self, waited: float) -> bool:
        return (self.state.calm or waited < max(waits.CHARGE_GRACE, self.state.profile.quiet)) and self._is_unpaid()

    def _allowed_seconds(self, seen: list[Observed], right: bool) -> float:
        """Only work that the app has taken on can be late: not a refused event, nor a fact that cannot be read."""
        state = self.state
        unreadable = any(reading.error for it in seen for reading in it.readings)
        late = (not right or self._is_unpaid()) and not unreadable and not limited(state.history)
        backs_off = state.profile.back_off if state.disrupted else 0
        return backs_off + max(state.profile.settle, state.care.patience * state.profile.settle_seconds if late else 0)

    def _is_only_waiting(self) -> bool:
        """Nothing is left to do but wait, and the app is not known to work in the background."""
        return not self.state.profile.lag and self._has_nothing_to_do()

    def _has_nothing_to_do(self) -> bool:
        """No event, worker, repair job or charge is still to come."""
        app = self.state.manifest.app
        return self.deliveries.is_done and not (app.worker or app.reconcile or self._is_unpaid())

    def _should_give_up(self, waited: float) -> bool:
        may_come_right = self.shortcuts.stays_wrong is False or self.shortcuts.needs_time
        if not self.state.care.hasty or may_come_right:
            return False
        return self._has_nothing_coming(waited) or (self.state.care.packed and self._is_past_the_lag(waited))

    def _is_past_the_lag(self, waited: float) -> bool:
        """Too soon for a verdict, and late enough to try a trial's faults one by one."""
        return self._has_nothing_to_do() and waited >= waits.EARLY_HELP + 2 * self.state.profile.quiet

    def _should_stand_aside(self, waited: float, *, has_waited: bool) -> bool:
        """`has_waited`: the clock has been moved for these facts."""
        shortcuts = self.shortcuts
        if not self.may_stand_aside or shortcuts.needs_time or not self._has_nothing_coming(waited):
            return False
        if has_waited and shortcuts.stays_wrong is None and self.state.timers_move:
            shortcuts.stays_wrong = True
        return bool(shortcuts.stays_wrong) and (has_waited or not (self.state.skipped or self.needs_own_wait))

    def _has_nothing_coming(self, waited: float) -> bool:
        return waited >= waits.BEFORE_STANDING_ASIDE and self._is_only_waiting()

    def _reconcile_is_due(self, times: int, waited: float) -> Occasion | None:
        """At the deadline, so that the app's own work comes first. Sooner too, once it is known to be needed."""
        profile, lost = self.state.profile, self.state.lost_events
        needed = lost or profile.relies_on_reconcile or self.shortcuts.needs_reconcile
        if self.state.manifest.app.reconcile is None or times >= (2 if needed else 1):
            return None
        if waited >= profile.settle:
            return "events lost" if lost else "at deadline"
        if needed and not (times or self.deliveries.waiting or self.is_plain):
            return "events lost" if lost else "early" if waited >= waits.EARLY_HELP + 2 * profile.quiet else None
        return None

    async def reconcile(self, when: Occasion, seen: list[Observed]) -> None:
        state, copy = self.state, self.state.copy
        await self.before_reconcile()
        calls = copy.calls
        async with copy.reconciling:
            output = await copy.app.run(state.manifest.app.reconcile or "", timeout=waits.RECONCILE)
        wrong = next((it.fact or "" for it in facts.grade(seen) if isinstance(it, Breach)), "")
        error = "" if output.status == 0 else brief(output.stderr[-300:])
        state.record(Reconciled(output.status, error, copy.calls - calls, wrong, when))
        state.stirred = time.monotonic()


def _changed(earlier: list[Observed], seen: list[Observed]) -> set[str]:
    before = {(it.who, reading.fact): reading for it in earlier for reading in it.readings}
    now = {(it.who, reading.fact): reading for it in seen for reading in it.readings}
    return {fact for (who, fact), reading in now.items() if before.get((who, fact), reading) != reading}
