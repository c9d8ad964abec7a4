"""One run of a plan against the app."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from faultlab.engine.actions import ACTIONS
from faultlab.engine.courier import Courier
from faultlab.engine.footprint import Footprint, footprint
from faultlab.engine.lab import Lab
from faultlab.engine.plan import AGAIN, Plan
from faultlab.engine.scene import Inapplicable, Scene
from faultlab.engine.settling import Settler
from faultlab.engine.staging import Staging
from faultlab.faults.stage import Hooks
from faultlab.stories import Step
from faultlab.twin.errors import StripeError
from graders.grading import grade
from graders.history import Delivered, Entry, Missed, Noted, Observed, Requested, Stalled, entries, refused
from graders.rules.limits import TOO_MANY_REQUESTS
from graders.verdict import Verdict

_STEP_SECONDS = 2
_LOG_KEPT = 8000
# How many deadlines the build, and then a story, waits for an app whose lag is not yet known.
PATIENCE_IN_BUILD, _PATIENCE_IN_STORIES = 10, 3
_QUIET_WITH_NO_EVENT = 0.5

Care = Literal["sweep", "learn", "confirm", "linger"]
"""`learn` and `confirm` wait out background work. `linger` also watches a failure, in case it heals."""


@dataclass
class Outcome:
    plan: Plan
    history: list[Entry]
    verdict: Verdict
    applies: bool
    """Whether every step could be taken."""
    fired: frozenset[int]
    log: str = ""
    price: tuple[int, str] | None = None
    """What one purchase costs, with its currency."""
    hung: bool = False
    late: bool = False
    """It went wrong only after it had looked right."""
    references: dict[Hashable, dict[str, Any]] = field(default_factory=dict)
    ahead: int = 0
    """How many seconds story time had run ahead of the app's clock, at the end."""
    footprint: Footprint | None = None

    @property
    def all_fired(self) -> bool:
        return len(self.fired) == len(self.plan.faults)

    @property
    def hit(self) -> frozenset[int]:
        """The faults that fired, and did not miss their moment."""
        return self.fired - {it.index for it in entries(self.history, Missed)}

    @property
    def failed(self) -> bool:
        return self.verdict.status == "fail"


class Trial:
    outcome: Outcome
    ended: float

    def __init__(
        self, lab: Lab, plan: Plan, care: Care, before_reconcile: Callable[[], Awaitable[None]], backdate: int = 0
    ) -> None:
        """With `backdate`, the story begins that many seconds ago, and only its end is judged."""
        self._lab, self._plan, self._care, self._backdate = lab, plan, care, backdate
        self._scene = Scene(lab)
        self._courier = Courier(self._scene)
        self._todo = deque(step for step in plan.steps if not step.name.startswith(AGAIN))
        plain = all(fault.kind == "no_return" for fault in plan.faults)
        self._settler = Settler(self._scene, self._courier, [], before_reconcile, learns=plain)
        self._settler.learns_references = care == "learn"
        self._stage = Staging(plan, self._settler, self._overtaking_step, 1 if care == "sweep" else 2)
        self._references: dict[Hashable, dict[str, Any]] = {}
        self._applies = self._right = self._stands = True
        if care == "learn":
            self._scene.watches_writes = True
        # A prompt return page hides how long the webhook takes.
        if care == "learn" or (plain and plan.faults and care == "sweep"):
            self._scene.patience = _PATIENCE_IN_STORIES
        if not lab.habits.built:
            self._scene.patience = PATIENCE_IN_BUILD

    async def run(self, *, may_stand_aside: bool = False) -> Outcome:
        """One that stood aside has a `deadline`, and its outcome counts only if it then `stands`."""
        lab, scene = self._lab, self._scene
        self._settler.may_stand_aside = may_stand_aside and self._care == "sweep" and not self._plan.restarts
        mark, start = lab.app.log.mark(), (len(lab.twin.created), len(lab.twin.events))
        await scene.revive()
        lab.twin.new_clock(int(time.time()) - self._backdate)
        lab.listener, lab.used = scene, True
        for fault in self._plan.faults:
            fault.arm(self._stage)
        if lab.app.database is not None and lab.app.database.can_fault:
            watched = scene.watches_writes or self._plan.disrupts or scene.hooks.moment
            lab.app.database.gate = scene.on_moment if watched else None
        lab.app.mail.gate = scene.on_mail
        try:
            await self._tell_story()
        finally:
            self._settler.may_stand_aside = False
            await self._clear_stage()
        if lab.server.failure is not None:
            raise lab.server.failure
        self._settler.note_gaps()
        fired, log = frozenset(self._stage.fired), lab.app.log.since(mark)[-_LOG_KEPT:]
        verdict = grade(scene.history)
        if self._settler.learns and verdict.status == "pass":
            self._learn()
        price = scene.truth(scene.customer("a")).price
        self.outcome = Outcome(self._plan, scene.history, verdict, self._applies, fired, log, price, scene.hung)
        self.outcome.references, self.outcome.ahead = self._references, scene.twin.now - int(time.time())
        if self._care == "sweep" and verdict.status == "pass":
            # Most of a long run's memory. Should the trial fail later, its confirmation has them again.
            scene.history[:] = [replace(it, payload=None) if isinstance(it, Delivered) else it for it in scene.history]
        else:
            self.outcome.footprint = footprint(lab.twin, start, scene.history, lab.payload_version)
        if self._care == "linger" and self.outcome.failed and not scene.hung:
            await self._linger()
        self.ended = time.monotonic()
        return self.outcome

    async def _linger(self) -> None:
        """Delayed is not lost. An app with a queue may put a failed job off for far longer than a new one."""
        habits = self._lab.habits
        queued = self._plan.disrupts and (habits.lag or self._lab.manifest.app.worker)
        until = time.monotonic() + max(2 * habits.settle, PATIENCE_IN_BUILD * habits.settle_seconds if queued else 0)
        while time.monotonic() < until:
            await asyncio.sleep(habits.settle_seconds / 3)
            if await self.has_moved():
                return await self.look_again()
        return None

    def _learn(self) -> None:
        habits, history, done = self._lab.habits, self._scene.history, self._settler.done
        habits.completed |= {self._beginning(done[:count]) for count in range(1, len(done) + 1)}
        habits.accepts |= {sent.type for sent in entries(history, Delivered) if sent.accepted}
        habits.refuses_with |= {sent.status for sent in refused(history) if sent.status}

    def _beginning(self, steps: list[Step]) -> Hashable:
        return any(fault.kind == "no_return" for fault in self._plan.faults), *((it.who, it.action) for it in steps)

    async def _tell_story(self) -> None:
        await self._take_steps()
        while self._courier.deferred and self._right:
            while self._courier.deferred:
                await self._courier.play(self._courier.deferred.popleft())
            await self._check()
        if self._right and self._stage.afterwards and self._plan.restarts:
            # Right facts do not show that the app has finished, and this restart must not cut its work short.
            await self._check(quiet=self._lab.habits.quiet if self._care == "sweep" else self._lab.habits.long_quiet)
        for move in self._stage.afterwards if self._right else ():
            await self._courier.play(move)
            await self._check()
        if self._right and self._applies:
            self._todo.extend(step for step in self._plan.steps if step.name.startswith(AGAIN))
            await self._take_steps()
        if self._right and self._needs_probe():
            await self._probe()
        if not self._plan.faults and not self._scene.hung:
            self._require_a_delivery()
            if self._right and self._applies and self._lab.manifest.app.reconcile:
                # A repair job must also leave alone what is right.
                await self._settler.reconcile()
                await self._check()
        if self._right and self._care in ("confirm", "linger"):
            await self._check(quiet=self._lab.habits.settle)

    async def _take_steps(self) -> None:
        while self._todo and self._right:
            await self._take(self._todo.popleft())
            await self._scene.join()
            if self._backdate and self._todo:
                await asyncio.sleep(self._lab.habits.quiet)
            elif not self._courier.deferred:
                await self._check()
            if self._lab.after_step is not None:
                await self._lab.after_step(self._scene.step, self._scene.customer("a"))

    async def _take(self, step: Step) -> None:
        scene = self._scene
        scene.step = step.name
        for hook in scene.hooks.before_step:
            hook(step)
        if self._settler.done and step.name not in self._stage.tied:
            scene.twin.advance_to(max(scene.twin.now + _STEP_SECONDS, int(time.time()) - self._backdate))
        self._lab.actor = customer = scene.customer(step.who)
        only_repeats = all(fault.repeats or fault.kind == "no_return" for fault in self._plan.faults)
        worked = self._beginning([*self._settler.done, step]) in self._lab.habits.completed
        scene.insists, first = only_repeats and worked and not (scene.calm or self._settler.learns), len(scene.history)
        try:
            await ACTIONS[step.do](scene, customer, step)
            self._settler.done.append(step)
        except (Inapplicable, StripeError) as error:
            if isinstance(error, StripeError) and scene.calm:
                scene.record(Noted("blocked", f"The twin could not take the step {step.action}: {error}"))
            if scene.insists and (asked := list(entries(scene.history[first:], Requested))):
                last = asked[-1]
                answer = f"is answered {last.status}" if last.status else "gets no answer"
                result = "leaves nothing to pay" if last.status and last.status < 400 else answer
                scene.record(Stalled(step.name, step.who, f"the customer's next {last.name} {result}"))
            self._applies = False
            self._todo.clear()
        self._lab.sync(customer)
        await self._courier.pump()

    def _overtaking_step(self) -> Awaitable[None] | None:
        """The next step, taken while this one's remaining moves wait."""

        async def take(step: Step) -> None:
            waiting = list(self._courier.due)
            self._courier.due.clear()
            await self._take(step)
            self._courier.due.extend(waiting)

        return take(self._todo.popleft()) if self._todo else None

    async def _check(self, quiet: float = 0.0) -> None:
        scene, habits = self._scene, self._lab.habits
        unfired = (fault for index, fault in enumerate(self._plan.faults) if index not in self._stage.fired)
        # A fault at this step may be waiting for background work, or its effect may be.
        if self._care != "sweep" or any(fault.step == scene.step for fault in unfired):
            heard = any(sent.step == scene.step for sent in entries(scene.history, Delivered))
            quiet = max(quiet, habits.quiet if heard else min(habits.quiet, _QUIET_WITH_NO_EVENT))
        if self._care == "learn":
            quiet = max(quiet, habits.first_quiet)
        first = len(scene.history)
        right = await self._settler.settle(quiet=quiet)
        self._right = right and grade(scene.history).status == "pass"
        for seen in entries(scene.history[first:], Observed) if self._care == "learn" else ():
            values = {it.fact: it.actual for it in seen.readings if it.error is None and not it.allowed}
            self._references[self._settler.situation(scene.customer(seen.who))] = values

    def _needs_probe(self) -> bool:
        """A story that went through in spite of the fault has itself shown that the app still works."""
        if not (self._plan.disrupts and self._stage.fired) or self._plan.flow == "job":
            return False
        went_through = self._applies and self._scene.truth(self._scene.customer("a")).gains
        return not went_through or self._plan.restarts

    async def _probe(self) -> None:
        """A correct app may have failed the step cleanly. But with the fault lifted, a new purchase must work."""
        scene, flow = self._scene, self._plan.flow
        await self._lift()
        scene.calm = scene.probing = True
        first = scene.customer("a")
        jumped = any(step.jumps for step in self._settler.done)
        # No story shows what the facts should be for a customer who buys again after a refund or the like.
        holds = any(value not in (0, "none") for value in scene.truth(first).values.values())
        who = "b" if jumped or holds or not first.known else "a"
        if jumped:
            scene.twin.new_clock(int(time.time()))
        doings = [*(() if scene.customer(who).known else ("signup",)), flow, "pay"]
        applies, self._todo = self._applies, deque(Step(do, "", who, AGAIN + do) for do in doings)
        await self._take_steps()
        self._applies = applies

    def _require_a_delivery(self) -> None:
        attempts = list(entries(self._scene.history, Delivered))
        # Only in the plainest story: another may well bring nothing but events that the app has no use for.
        plain = [step.action for step in self._settler.done] == ["signup", self._plan.flow, "pay"]
        if plain and attempts and not any(it.accepted or it.status == TOO_MANY_REQUESTS for it in attempts):
            last, path = attempts[-1], self._lab.manifest.webhook and self._lab.manifest.webhook.path
            answer = f"answers {last.status}" if last.status else "gives no answer"
            text = f"no event is accepted: POST {path} {answer} ({last.detail})"
            self._scene.history.insert(0, Stalled(self._scene.step, "a", text))

    async def _lift(self) -> None:
        for lift in self._scene.hooks.lift:
            await lift()
        self._scene.hooks = Hooks()
        for link in self._lab.app.links.values():
            await link.lift()

    async def _clear_stage(self) -> None:
        lab = self._lab
        for task in self._scene.tasks:
            task.cancel()
        await asyncio.gather(*self._scene.tasks, return_exceptions=True)
        self._scene.tasks.clear()
        self._courier.deferred.clear()
        self._scene.stay_down = False
        lab.listener = lab.actor = lab.app.mail.gate = None
        if lab.app.database is not None:
            lab.app.database.gate = None
        await self._lift()

    @property
    def deadline(self) -> float | None:
        return self._settler.stood_aside[0] if self._settler.stood_aside else None

    async def stands(self) -> bool:
        """Wait out the deadline, and say whether all is still as it was when the trial stood aside."""
        if self._settler.stood_aside:
            (deadline, seen), self._settler.stood_aside = self._settler.stood_aside, None
            await asyncio.sleep(deadline - time.monotonic())
            self._stands = await self._settler.observe() == seen and not self._scene.inbox
            if not self._stands:
                self._lab.habits.stays_wrong = False
        return self._stands

    @property
    def watch_until(self) -> float:
        """What a repeat set off may land at any time up to the deadline."""
        repeats = any(fault.repeats for fault in self._plan.faults) and self._care == "sweep"
        return self.ended + (self._lab.habits.settle if repeats and self.outcome.verdict.status == "pass" else 0)

    def shake(self) -> None:
        self._scene.record(Noted("shaken"))

    async def has_moved(self) -> bool:
        """Whether the facts have gone wrong since the trial passed, or come right since it failed."""
        verdict = self.outcome.verdict
        if verdict.status == "pass":
            return bool(self._scene.inbox) or not self._settler.is_right(await self._settler.observe())
        healable = verdict.status == "fail" and all(it.rule in ("facts", "once") for it in verdict.breaches)
        return healable and self._settler.is_right(await self._settler.observe())

    async def look_again(self) -> None:
        """Right must stay right: a queued duplicate lands late."""
        if self.outcome.failed:
            self._scene.record(Noted("healed"))
        else:
            self._settler.learns = False
            await self._settler.settle()
            self.outcome.late, self.outcome.history = True, self._scene.history
        self.outcome.verdict = grade(self._scene.history)
