"""One run of a plan against the app."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from faultlab import waits
from faultlab.app.processes.log import excerpt
from faultlab.engine.outcome import Care, Measurements, Outcome
from faultlab.engine.plan import AGAIN, Plan
from faultlab.engine.profile import AppProfile
from faultlab.engine.trial import cron, lingering, waiting
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.engine.trial.controls import Controls
from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.deliveries import Deliveries
from faultlab.engine.trial.ended_trial import EndedTrial
from faultlab.engine.trial.features import features_used
from faultlab.engine.trial.leeway import judge_only
from faultlab.engine.trial.looking import look
from faultlab.engine.trial.looking_ahead import look_ahead
from faultlab.engine.trial.omissions import Omissions
from faultlab.engine.trial.settling import Settler, Shortcuts
from faultlab.engine.trial.state import Stop, TrialState
from faultlab.engine.trial.steps import STEP_ACTIONS
from faultlab.engine.trial.story_time import follows_story
from faultlab.engine.trial.taking_turns import Turns
from faultlab.engine.trial.tracing import Tracer
from faultlab.faults.controls import Hooks
from faultlab.stories import Step, plainest
from faultlab.twin.errors import StripeError
from faultlab.twin.footprint import footprint
from graders.grading import grade
from graders.history import (
    Began,
    Delivered,
    Gap,
    Lifted,
    Moved,
    Stopped,
    Waited,
    entries,
    fired,
    was_abrupt,
    went_through,
)

AfterStep = Callable[[Step, Customer], Awaitable[None]]


class Trial:
    def __init__(
        self,
        copy: AppCopy,
        plan: Plan,
        profile: AppProfile,
        care: Care,
        shortcuts: Shortcuts,
        before_reconcile: Callable[[], Awaitable[None]],
        before_clock_moves: Callable[[], Awaitable[None]],
    ) -> None:
        self._copy, self._plan, self._profile, self._care = copy, plan, profile, care
        self._state = state = TrialState(copy, profile, care)
        state.before_clock_moves = before_clock_moves
        state.turns = Turns(plan.faults if care.packed else ())
        state.may_move_clock = profile.moves_clock and not care.backdate
        state.follows_story = follows_story(plan, profile, care)
        self._omissions = Omissions(state, plan)
        self._deliveries = Deliveries(state, self._omissions.sends)
        is_marked = care.traces or (care.learns and copy.app.marks.watched)
        self._tracer = Tracer(state, copy.app.marks) if is_marked else None
        observe = self._tracer.apart(partial(look, state)) if self._tracer else partial(look, state)
        self._settler = Settler(state, self._deliveries, observe, before_reconcile, shortcuts, plan.is_plain)
        self._controls = Controls(plan, state, self._deliveries, self._overtaking_step)
        self._todo = deque(plan.story_alone.steps)
        self._after_step: AfterStep | None = None
        self._goes_on = True
        self._moved: tuple[Moved, ...] = ()

    async def run(self, *, may_stand_aside: bool = False, after_step: AfterStep | None = None) -> EndedTrial:
        copy, state, plan, care = self._copy, self._state, self._plan, self._care
        self._settler.may_stand_aside = may_stand_aside and (care == Care() or care.patience == waits.STORY_PATIENCE)
        self._settler.needs_own_wait = care.learns or plan.restarts
        self._settler.may_wait = not (care.probes or care.traces) and not any(
            it.axis == "authenticity" for it in plan.faults
        )
        self._after_step = after_step
        mark, start = copy.app.log.mark(), (len(copy.twin.created), len(copy.twin.events))
        await self._attach()
        try:
            await self._play()
        finally:
            self._settler.may_stand_aside = self._settler.may_wait = False
            await self._detach()
        if failure := copy.server.failure or copy.app.outside.failure:
            raise failure
        state.history += map(Gap, copy.take_gaps())
        log, price = excerpt(copy.app.log.since(mark)), state.truth(state.customer("a")).price
        ahead = state.twin.now - state.began
        if care.is_quick and grade(state.history).status == "pass":
            # Most of a long run's memory. Should the trial fail later, its confirmation has them again.
            state.history[:] = [replace(it, payload=None) if isinstance(it, Delivered) else it for it in state.history]
            left = None
        else:
            left = footprint(copy.twin, start, state.history, copy.payload_version)
        trace = self._tracer.finish() if self._tracer else ()
        outcome = Outcome(plan, tuple(state.history), log, price, ahead, False, self._measurements(), left, trace)
        ended = EndedTrial(outcome, self._settler)
        if care.lingers and outcome.failed and not state.hung:
            await lingering.linger(state, plan, ended.still_fails)
        return ended

    async def _attach(self) -> None:
        copy, state, plan = self._copy, self._state, self._plan
        payment = next((it.name for it in plan.steps if it.kind.pays and plan == Plan(plainest(plan.flow).steps)), "")
        state.record(Began(payment, " or ".join(it.path for it in state.manifest.webhooks)))
        await state.revive()
        # Work that waited for a worker to start would be put down to a later step.
        await asyncio.sleep(0 if copy.used else state.workers_ready_at(at_most=False) - time.monotonic())
        copy.twin.new_clock(copy.now - self._care.backdate)
        state.began = copy.twin.now
        copy.listener, copy.used, copy.known_version = state, True, self._profile.api_version
        for fault in plan.faults:
            fault.arm(self._controls)
        if self._tracer:
            self._tracer.attach()
        self._watch_writes()
        copy.app.mail.gate, copy.app.outside.gate = state.on_mail, state.on_outside_call

    def _watch_writes(self) -> None:
        state, care = self._state, self._care
        # An event that seemed to be ignored may bring a write after all.
        has_cause = care.learns or care.traces or self._plan.disrupts or state.hooks.moment or self._profile.ignored
        if has_cause and self._omissions.watches_writes:
            state.watch_writes(True)

    async def _play(self) -> None:
        state, profile = self._state, self._profile
        await self._take_steps()
        await self._make_kept_moves()
        if self._goes_on and self._may_hide_a_second_try():
            await waiting.let_leases_expire(state)
            await self._settle(quiet=profile.quiet)
        if went_through(state.history):
            await self._take_steps(*(step for step in self._plan.steps if step.name.startswith(AGAIN)))
        if self._goes_on and self._needs_new_purchase():
            await self._buy_with_faults_lifted()
        if self._goes_on and not self._plan.faults and went_through(state.history) and state.manifest.app.reconcile:
            # A repair job must also leave alone what is right.
            await self._settler.reconcile("facts right", [])
            await self._settle()
        if self._goes_on and self._care.confirms:
            await self._settle(quiet=profile.settle)
        if self._goes_on and self._care.looks_ahead and went_through(state.history):
            repair = partial(self._settler.reconcile, "facts right", []) if state.manifest.app.reconcile else None
            self._moved = await look_ahead(state, self._deliveries, repair)

    async def _make_kept_moves(self) -> None:
        profile, deferred, afterwards = self._profile, self._deliveries.deferred, self._controls.afterwards
        while deferred and self._goes_on:
            while deferred:
                await self._deliveries.play(deferred.popleft())
            await self._settle()
        if self._goes_on and afterwards and self._plan.restarts:
            # Right facts do not show that the app has finished, and this restart must not cut its work short.
            await self._settle(quiet=profile.quiet if self._care.is_quick else profile.long_quiet)
        while afterwards and self._goes_on:
            await self._deliveries.play(afterwards.pop(0))
            await self._settle()

    def _may_hide_a_second_try(self) -> bool:
        """A job's own step sees to this, and keeps Stripe's clock still meanwhile."""
        state = self._state
        waited = any(not it.in_story for it in entries(state.history, Waited))
        has_queue = bool(state.manifest.app.worker) and self._plan.flow.has_customers
        return has_queue and state.may_move_clock and was_abrupt(state.history) and not waited

    async def _take_steps(self, *more: Step) -> None:
        self._todo.extend(more)
        while self._todo and self._goes_on:
            if self._state.follows_story and self._todo[0].kind.jumps and not self._todo[0].kind.is_brief:
                # Stripe sends nothing that is weeks old, and by then the app may rightly have forgotten it.
                await self._make_kept_moves()
                if not self._goes_on:
                    return
            await self._take(step := self._todo.popleft())
            await self._state.join()
            if (self._care.backdate or self._state.restricted) and self._todo:
                await asyncio.sleep(self._profile.quiet)
            elif not self._deliveries.deferred and (self._omissions.looks or not self._todo):
                await self._settle()
            if self._goes_on and step.kind.jumps and not (self._care.backdate and self._todo):
                await self._run_scheduled_jobs()
            if self._after_step is not None:
                await self._after_step(step, self._state.customer("a"))

    async def _run_scheduled_jobs(self) -> None:
        """Once the step's events are in, so that a job never acts on news that Stripe had no time to send."""
        if await cron.run_due(self._state):
            await self._deliveries.pump()
            await self._settle(quiet=self._profile.quiet)

    async def _take(self, step: Step) -> None:
        state, plan = self._state, self._plan
        state.step, state.signing_up = step.name, step.kind.signs_up
        self._watch_writes()
        for hook in state.hooks.before_step:
            await hook(step)
        if state.done and step.name not in self._controls.tied:
            state.twin.advance_to(max(state.twin.now + waits.BETWEEN_STEPS, self._copy.now - self._care.backdate))
        self._copy.actor = customer = state.customer(step.who)
        if customer.discounted_at is not None:
            judge_only(state, customer, "orders", "amount_discounted")
        only_repeats = not (state.calm or plan.is_plain) and all(it.repeats or it.uncovers for it in plan.faults)
        state.insists = only_repeats and plan.beginning([*state.done, step]) in self._profile.completed
        try:
            await STEP_ACTIONS[step.do](state, customer, step)
            state.done.append(step)
        except (Stop, StripeError) as error:
            stop = error if isinstance(error, Stop) else Stop("twin error", detail=f"{step.action}: {error}")
            # An app need not sell for a seller who cannot be paid.
            leeway = "may fail" if state.restricted else stop.leeway
            state.record(Stopped(step.name, step.who, stop.why, leeway, stop.detail, state.insists))
            self._todo.clear()
        self._copy.sync(customer)
        await self._deliveries.pump()

    def _overtaking_step(self) -> Awaitable[None] | None:
        """The next step, taken while this one's remaining moves wait."""

        async def take(step: Step) -> None:
            waiting = list(self._deliveries.due)
            self._deliveries.due.clear()
            await self._take(step)
            self._deliveries.due.extend(waiting)

        return take(self._todo.popleft()) if self._todo else None

    async def _settle(self, quiet: float = 0.0) -> None:
        state, profile, care = self._state, self._profile, self._care
        struck = fired(state.history)
        # A fault at this step may be waiting for background work, or its effect may be.
        if not care.is_quick or any(
            it.step == state.step and at not in struck for at, it in enumerate(self._plan.faults)
        ):
            heard = any(sent.step == state.step for sent in entries(state.history, Delivered))
            quiet = max(quiet, profile.quiet if heard else min(profile.quiet, waits.QUIET_WITH_NO_EVENT))
        if state.unseen_work == state.step:
            quiet = max(quiet, profile.quiet)
        if care.learns:
            compared = any(fact.expect is None for fact in state.manifest.facts.values())
            quiet = max(quiet, min(profile.settle, care.first_quiet[compared]))
        await self._settler.settle(quiet=quiet)
        self._goes_on = not state.dead and (bool(self._deliveries.deferred) or grade(state.history).status == "pass")

    def _needs_new_purchase(self) -> bool:
        """A story that went through in spite of the fault has itself shown that the app still works."""
        state, plan = self._state, self._plan
        if not (plan.disrupts and fired(state.history) and plan.flow.has_customers):
            return False
        return plan.restarts or not (went_through(state.history) and state.truth(state.customer("a")).gains)

    async def _buy_with_faults_lifted(self) -> None:
        """A correct app may have failed the step cleanly. But now a new purchase must work."""
        state, first = self._state, self._state.customer("a")
        await self._lift()
        state.record(Lifted())
        state.calm = state.probing = True
        jumped = any(step.kind.jumps for step in state.done)
        # No story shows what the facts should be for a customer who buys again after a refund or the like.
        holds = any(value not in (0, "none") for value in state.truth(first).values.values())
        who = "b" if jumped or holds or not first.known else "a"
        if jumped:
            state.twin.new_clock(self._copy.now)
        await self._take_steps(*self._plan.next_purchase(who, known=state.customer(who).known))

    async def _lift(self) -> None:
        for lift in self._state.hooks.lift:
            await lift()
        self._state.hooks = Hooks()
        for link in self._copy.app.sandbox.links.values():
            await link.lift()

    async def _detach(self) -> None:
        copy, tasks = self._copy, self._state.tasks
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        tasks.clear()
        self._deliveries.deferred.clear()
        self._state.stay_down = self._state.twin.world.collects_tax = False
        copy.listener = copy.actor = copy.app.mail.gate = copy.app.outside.gate = None
        self._state.watch_writes(False)
        await self._lift()
        for browser in copy.browsers:
            await browser.tabs.close_all()
        await copy.app.drop_spare()

    def _measurements(self) -> Measurements:
        state, copy = self._state, self._copy
        if not self._plan.is_plain:
            return Measurements()
        noted = frozenset(state.answered), frozenset(state.names_payable)
        features = frozenset(features_used(state) if self._care.learns else ())
        return Measurements(state.lag, tuple(state.durations), *noted, copy.sdk, features, self._moved)
