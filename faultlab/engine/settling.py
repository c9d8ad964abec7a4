"""Settling: lift the faults, let Stripe retry and the app catch up, and look. Fail only at the deadline."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass

from faultlab.engine import facts
from faultlab.engine.courier import Courier
from faultlab.engine.customer import Customer
from faultlab.engine.scene import Scene
from faultlab.stories import Step
from graders.history import Noted, Observed, Reading, Requested, Stalled, entries
from graders.rules import facts as facts_rule
from graders.rules import once
from graders.rules.limits import limited
from graders.verdict import Breach

_RECONCILE_SECONDS = 120
_MOST_RELAPSES = 2
# An app that takes the card and then charges in the background gets this long, even after a fault.
_GRACE_SECONDS = 0.3
_SECONDS_BEFORE_STANDING_ASIDE = 0.1


@dataclass
class Settler:
    scene: Scene
    courier: Courier
    done: list[Step]
    """The steps taken so far."""
    before_reconcile: Callable[[], Awaitable[None]]
    learns: bool
    """Whether the trial shows how the app behaves with no fault."""
    learns_references: bool = False
    lost_events: bool = False
    may_stand_aside: bool = False
    """Whether wrong facts may be left before the deadline, to be read again at it."""
    stood_aside: tuple[float, list[Observed]] | None = None
    """That deadline, and what was seen."""
    _reconcile_called: bool = False

    async def settle(self, *, quiet: float = 0.0) -> bool:
        """Record what is seen once it has stayed right for `quiet`, or at the deadline. Says whether it is right."""
        scene, habits = self.scene, self.scene.lab.habits
        began = scene.stirred = time.monotonic()
        seen: list[Observed] = []
        changes: dict[str, list[float]] = defaultdict(list)
        right_since: float | None = None
        reconciled, relapses, pause, overdue = 0, 0, 0.004, False
        while True:
            await self._catch_up(every=overdue)
            if self.courier.deferred:
                return True
            if scene.dead and scene.hung:
                return False
            earlier, seen = seen, await self.observe()
            now, right = time.monotonic(), self.is_right(seen)
            for fact in _changed(earlier, seen) if not reconciled else ():
                changes[fact].append(now - scene.stirred)
            if right and not self._expecting(now - began) and not self.courier.waiting and not scene.inbox:
                right_since = right_since or now
                if now - right_since >= quiet:
                    break
            elif right_since is not None:
                # It had looked right, so it gets a new deadline; but one that keeps flipping must end.
                right_since, relapses = None, relapses + 1
                scene.stirred = now if relapses <= _MOST_RELAPSES else scene.stirred
                if now >= scene.stirred + habits.settle:
                    break
            elif scene.dead:
                break
            elif not right and self._reconcile_is_due(reconciled, now):
                reconciled += 1
                await self.reconcile(wrong=seen)
                continue
            elif not right and self._should_stand_aside(now):
                self.stood_aside = (scene.stirred + habits.settle, seen)
                break
            elif now >= scene.stirred + self._allowed_seconds(seen, right) and not scene.inbox:
                if overdue:
                    if habits.stays_wrong is None and not (right or changes) and self._is_only_waiting():
                        habits.stays_wrong = True
                    break
                overdue = True
                continue
            overdue = False
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.1)
        habits.relies_on_reconcile |= right and bool(reconciled) and not self.lost_events
        if self.learns:
            # A fact that never stops changing, such as a time, says nothing about the app's lag.
            habits.lag = max([habits.lag, *(max(times) for times in changes.values() if len(times) <= 3)])
        return self._conclude(seen, right)

    def _allowed_seconds(self, seen: list[Observed], right: bool) -> float:
        """Only work that the app has taken on can be late: not a refused event, nor a fact that cannot be read."""
        habits = self.scene.lab.habits
        unreadable = any(reading.error for it in seen for reading in it.readings)
        late = (not right or self._unkept()) and not unreadable and not limited(self.scene.history)
        return max(habits.settle, self.scene.patience * habits.settle_seconds if late else 0)

    def _is_only_waiting(self) -> bool:
        """Nothing is left to do but wait, and the app is not known to work in the background."""
        app = self.scene.lab.manifest.app
        return self.courier.is_done and not (self.scene.lab.habits.lag or app.worker or app.reconcile or self._unkept())

    def _should_stand_aside(self, now: float) -> bool:
        allowed = self.may_stand_aside and bool(self.scene.lab.habits.stays_wrong)
        return allowed and now >= self.scene.stirred + _SECONDS_BEFORE_STANDING_ASIDE and self._is_only_waiting()

    async def _catch_up(self, *, every: bool) -> None:
        scene = self.scene
        await scene.join()
        scene.stay_down = False
        for lift in scene.hooks.lift:
            await lift()
        await scene.revive()
        await self.courier.pump()
        if not self.courier.deferred:
            await self.courier.retry(every=every)
            await self.courier.pump()
        await scene.join()

    def _conclude(self, seen: list[Observed], right: bool) -> bool:
        scene = self.scene
        if right:
            self.courier.give_up()
        if scene.promise and scene.calm and self._unkept():
            scene.record(self._broken_promise(scene.promise.customer))
            right = False
        if not right and self.lost_events and scene.lab.manifest.app.reconcile and not self._reconcile_called:
            scene.record(Noted("idle"))
        scene.promise = None
        scene.history += seen
        self.note_gaps()
        return right

    def note_gaps(self) -> None:
        self.scene.history += [Noted("gap", gap) for gap in self.scene.lab.take_gaps()]

    def _unkept(self) -> bool:
        promise = self.scene.promise
        return promise is not None and self.scene.truth(promise.customer).gains <= promise.gains

    def _expecting(self, waited: float) -> bool:
        grace = max(_GRACE_SECONDS, self.scene.lab.habits.quiet)
        return (self.scene.calm or waited < grace) and self._unkept()

    def _broken_promise(self, customer: Customer) -> Stalled | Noted:
        if any(it["status"] == "requires_capture" for it in customer.owned(self.scene.twin, "payment_intent")):
            return Noted("blocked", "The card was authorised, and no step makes the app capture the payment.")
        text = "a good card does not end in a payment or a subscription"
        if self.scene.probing:
            text = f"with the fault lifted, {text}"
        return Stalled(self.scene.step, customer.who, text)

    def _reconcile_is_due(self, times: int, now: float) -> bool:
        """At the deadline, so that the app's own work comes first. Sooner too, once it is known to be needed."""
        habits = self.scene.lab.habits
        needed = self.lost_events or habits.relies_on_reconcile
        if self.scene.lab.manifest.app.reconcile is None or times >= (2 if needed else 1):
            return False
        soon = 0.0 if self.lost_events else min(habits.settle, 0.3 + 2 * habits.quiet)
        early = times == 0 and needed and not self.courier.waiting and not self.learns
        return now >= self.scene.stirred + (soon if early else habits.settle)

    async def reconcile(self, wrong: list[Observed] | None = None) -> None:
        scene, command = self.scene, self.scene.lab.manifest.app.reconcile
        if command is None:
            return
        await self.before_reconcile()
        calls = scene.lab.calls
        async with scene.lab.reconciling:
            output = await scene.lab.app.run(command, timeout=_RECONCILE_SECONDS)
        if output.status != 0:
            how = "did not end" if output.status is None else f"ended with status {output.status}"
            scene.record(Noted("blocked", f"The reconcile job {how}: {facts.brief(output.stderr[-300:])}"))
        self._reconcile_called |= scene.lab.calls > calls
        breach = next((it for it in facts_rule.grade(wrong or ()) if isinstance(it, Breach)), None)
        if breach and not self.lost_events and not scene.lab.habits.relies_on_reconcile:
            scene.record(Noted("reconcile", f"{breach.fact} stayed wrong until it ran"))
        scene.stirred = time.monotonic()

    async def observe(self) -> list[Observed]:
        scene, lab = self.scene, self.scene.lab
        job = any(step.do == "job" for step in self.done)
        wanted = facts.facts_for(lab.manifest, job=job)
        wanted = {name: fact for name, fact in wanted.items() if name not in lab.habits.unjudged}
        seen = []
        for customer in list(scene.customers.values()):
            scene.reading_facts = any(fact.get or fact.run for fact in wanted.values())
            values = await facts.read_all(lab, customer, wanted) if customer.known else {}
            scene.reading_facts = False
            # Stripe's side is read last, as it may have moved while the app was answering.
            truth = scene.truth(customer)
            reference = {} if self.learns_references else lab.habits.references.get(self.situation(customer), {})
            readings = facts.compare(lab, values, truth, reference)
            if customer.known and len(readings) == len(wanted) and not any(it.error for it in readings):
                beliefs = {it.fact: it.actual for it in readings}
                held = ((name, bool(rule(beliefs, truth.values))) for name, rule in lab.habits.rules.items())
                readings += tuple(Reading(name, holds, (True,)) for name, holds in held)
            seen.append(Observed(scene.step, customer.who, readings, truth.values, truth.movements(by_payer=job)))
        return seen

    def situation(self, customer: Customer) -> Hashable:
        """Equal for two trials when the story went as far, and Stripe's side ended the same."""
        if all(fact.expect is not None for fact in self.scene.lab.manifest.facts.values()):
            return None
        truth, asked = self.scene.truth(customer), entries(self.scene.history, Requested)
        wishes = {(it.step, it.purchase or place) for place, it in enumerate(asked) if it.name != "signup"}
        story = tuple((step.who, step.action) for step in self.done)
        return story, customer.who, len(wishes), *truth.values.items(), *sorted(truth.tally().items())

    def is_right(self, seen: list[Observed]) -> bool:
        history = [entry for entry in self.scene.history if not isinstance(entry, Observed)] + [*seen]
        return not any(facts_rule.grade(history)) and not any(isinstance(it, Breach) for it in once.grade(history))


def _changed(earlier: list[Observed], seen: list[Observed]) -> set[str]:
    before = {(it.who, reading.fact): reading for it in earlier for reading in it.readings}
    now = {(it.who, reading.fact): reading for it in seen for reading in it.readings}
    return {fact for (who, fact), reading in now.items() if before.get((who, fact), reading) != reading}
