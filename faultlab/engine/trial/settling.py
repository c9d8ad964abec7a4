"""Settling: lift the faults, let Stripe retry and the app catch up, and look. Give up only at the deadline."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from faultlab import waits
from faultlab.engine.trial.deliveries import Deliveries
from faultlab.engine.trial.facts import brief
from faultlab.engine.trial.state import TrialState
from graders.history import Gap, Observed, Occasion, Reconciled, Unpaid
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
    stood_aside: tuple[float, list[Observed]] | None = None
    """That deadline, and what was seen."""

    async def settle(self, *, quiet: float = 0.0) -> None:
        """Record what is seen once it has stayed right for `quiet`, or at the deadline."""
        state, deadline = self.state, self.state.profile.settle
        began = state.stirred = time.monotonic()
        seen: list[Observed] = []
        changes: dict[str, list[float]] = defaultdict(list)
        right_since: float | None = None
        reconciled, relapses, pause, overdue = 0, 0, waits.POLL[0], False
        while True:
            await self._catch_up(every=overdue)
            if self.deliveries.deferred or (state.dead and state.hung):
                return
            earlier, seen = seen, await self.observe()
            now, right = time.monotonic(), is_right(state.history, seen)
            for fact in _changed(earlier, seen) if not reconciled else ():
                changes[fact].append(now - state.stirred)
            if right and not self._expects_payment(now - began) and not self.deliveries.waiting and not state.inbox:
                right_since = right_since or now
                if now - right_since >= quiet:
                    break
            elif right_since is not None:
                # It had looked right, so it gets a new deadline; but one that keeps flipping must end.
                right_since, relapses = None, relapses + 1
                state.stirred = now if relapses <= _MOST_RELAPSES else state.stirred
                if now >= state.stirred + deadline:
                    break
            elif state.dead:
                break
            elif not right and (when := self._reconcile_is_due(reconciled, now - state.stirred)):
                reconciled += 1
                await self.reconcile(when, seen)
                continue
            elif not right and self._should_stand_aside(now - state.stirred):
                self.stood_aside = (state.stirred + deadline, seen)
                break
            elif now >= state.stirred + self._allowed_seconds(seen, right) and not state.inbox:
                if overdue:
                    if self.shortcuts.stays_wrong is None and not (right or changes) and self._is_only_waiting():
                        self.shortcuts.stays_wrong = True
                    break
                overdue = True
                continue
            overdue = False
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, waits.POLL[1])
        self.shortcuts.needs_reconcile |= right and bool(reconciled) and not state.lost_events
        # A fact that never stops changing, such as a time, says nothing about the app's lag.
        state.lag = max([state.lag, *(max(times) for times in changes.values() if len(times) <= 3)])
        self._record(seen)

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

    def _expects_payment(self, waited: float) -> bool:
        return (self.state.calm or waited < max(waits.CHARGE_GRACE, self.state.profile.quiet)) and self._is_unpaid()

    def _allowed_seconds(self, seen: list[Observed], right: bool) -> float:
        """Only work that the app has taken on can be late: not a refused event, nor a fact that cannot be read."""
        state = self.state
        unreadable = any(reading.error for it in seen for reading in it.readings)
        late = (not right or self._is_unpaid()) and not unreadable and not limited(state.history)
        return max(state.profile.settle, state.care.patience * state.profile.settle_seconds if late else 0)

    def _is_only_waiting(self) -> bool:
        """Nothing is left to do but wait, and the app is not known to work in the background."""
        app = self.state.manifest.app
        busy = self.state.profile.lag or app.worker or app.reconcile or self._is_unpaid()
        return self.deliveries.is_done and not busy

    def _should_stand_aside(self, waited: float) -> bool:
        allowed = self.may_stand_aside and bool(self.shortcuts.stays_wrong)
        return allowed and waited >= waits.BEFORE_STANDING_ASIDE and self._is_only_waiting()

    def _reconcile_is_due(self, times: int, waited: float) -> Occasion | None:
        """At the deadline, so that the app's own work comes first. Sooner too, once it is known to be needed."""
        profile, lost = self.state.profile, self.state.lost_events
        needed = lost or profile.relies_on_reconcile or self.shortcuts.needs_reconcile
        if self.state.manifest.app.reconcile is None or times >= (2 if needed else 1):
            return None
        if waited >= profile.settle:
            return "events lost" if lost else "at deadline"
        if needed and not (times or self.deliveries.waiting or self.is_plain):
            return "events lost" if lost else "early" if waited >= waits.EARLY_RECONCILE + 2 * profile.quiet else None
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
