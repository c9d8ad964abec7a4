"""Turns failed trials into findings: one cause, one finding, shrunk and then confirmed on a fresh app."""

import asyncio
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from faultlab.engine.ids import Signature, causes, failing_action, identity, signature
from faultlab.engine.plan import Plan
from faultlab.engine.pool import Pool, all_of
from faultlab.engine.shrink import shrink
from faultlab.engine.trial import Care, Outcome
from faultlab.faults import FAULTS
from faultlab.faults.deliveries.lost_webhook import LostWebhook
from faultlab.faults.fault import Fault
from faultlab.faults.survey import Abilities, Survey
from graders.history import Delivered, entries

CONFIRMATIONS = 3
_EXTRA_CONFIRMATIONS = 3
# How long an app may go on giving access after a period ends, and leave a new order to its webhook.
_GRACE_PERIOD = 7 * 86_400
_OLD_ENOUGH_TO_RECONCILE = 2 * 3600


@dataclass
class Case:
    """The failures that shrink to one plan, and so have one id."""

    smallest: Outcome
    harsh: bool
    members: list[Outcome] = field(default_factory=list)
    repeats: list[Outcome] = field(default_factory=list)
    needs_clock: bool = False
    """It passes when the story lies in the past."""
    concluded: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def failures(self) -> list[Outcome]:
        return [it for it in self.repeats if it.failed]

    @property
    def doubt(self) -> str | None:
        """Why this is no finding, once it has been repeated."""
        if not self.concluded.is_set():
            return None
        if self.needs_clock:
            return (
                "It passes when the story is played in the past, so the app goes by the date. "
                "faultlab cannot move the app's clock."
            )
        if unknown := [why for it in self.repeats for why in it.verdict.unknown]:
            return unknown[0] if not self.failures or any("after the deadline" in why for why in unknown) else None
        if not self.failures:
            return (
                f"It failed once, and in none of {len(self.repeats)} repeats on a fresh app. The cause may be a "
                "rare race, state left by an earlier trial, or a machine too busy for settle_seconds."
            )
        return None


def seems_like(one: Outcome, other: Outcome) -> bool:
    """Whether two shrunk failures look like one cause that shows at two steps or points."""
    first, second = one.verdict.breaches[0], other.verdict.breaches[0]
    blamed = [[fault.kind for fault in causes(it.plan)] for it in (one, other)]
    if first.harm != second.harm or blamed[0] != blamed[1]:
        return False
    if not one.plan.faults:
        # Stories that go wrong on the same events: say, every way in which a subscription ends.
        return set() < _events_at_failure(one) <= _events_at_failure(other)
    points = [[signature(fault, it.plan)[:2] for fault in causes(it.plan)] for it in (one, other)]
    return points[0] == points[1] or (first.expected, first.actual) == (second.expected, second.actual)


def lineage(fault: Fault, outcome: Outcome, can: Abilities) -> set[Signature]:
    """The signatures of the fault and of the plainer ones that it includes."""
    survey = Survey(outcome.plan.steps, outcome.history, can)
    return {signature(it, outcome.plan) for it in (fault, *fault.simpler(survey))}


class Inquest:
    def __init__(self, pool: Pool, can: Abilities, known: dict[Plan, Outcome], canary: Plan) -> None:
        self.cases: dict[Hashable, Case] = {}
        self.innocent: set[Plan] = set()
        """Failed plans whose first fault took no part in the failure."""
        self._pool, self._can, self._known, self._canary = pool, can, known, canary
        self._case_of: dict[Plan, Case] = {}

    def case_of(self, outcome: Outcome) -> Case | None:
        return self._case_of.get(outcome.plan)

    async def examine(self, failures: Iterable[Outcome], harsh: set[Plan]) -> None:
        order = list(FAULTS)

        def plainness(it: Outcome) -> tuple[object, ...]:
            kinds = [order.index(fault.kind) for fault in causes(it.plan)]
            return it.plan in harsh, len(kinds), kinds, len(it.plan.steps), len(it.plan.faults), repr(it.plan)

        confirming: list[asyncio.Task[None]] = []

        def file(outcome: Outcome, case: Case) -> None:
            if not case.members:
                confirming.append(asyncio.create_task(self._confirm(case)))
            case.members.append(outcome)
            self._case_of[outcome.plan] = case

        try:
            # Plainer faults first, since their cases explain the others' failures with no further trial.
            for _, alike in groupby(sorted(failures, key=plainness), key=lambda it: plainness(it)[:3]):
                waiting = list(alike)
                while waiting := [it for it in waiting if it.failed and not self.case_of(it)]:
                    unexplained: dict[Hashable, Outcome] = {}
                    for outcome in waiting:
                        if case := self._explaining_case(outcome):
                            file(outcome, case)
                        else:
                            unexplained.setdefault(_likely_identity(outcome), outcome)
                    smallest = await all_of(map(self._shrink, unexplained.values()))
                    for outcome, shrunk in zip(unexplained.values(), smallest, strict=True):
                        file(outcome, self._new_case(outcome, shrunk, outcome.plan in harsh))
        except BaseException:
            for task in confirming:
                task.cancel()
            raise
        finally:
            await all_of(confirming)

    def _explaining_case(self, outcome: Outcome) -> Case | None:
        """The case that this failure would shrink to, if that is clear without running anything."""
        plan = outcome.plan
        taken = {"", *(step.action for step in plan.until(outcome.verdict.breaches[0].step).steps)}
        for case in self.cases.values():
            smallest = case.smallest
            if smallest.verdict.harms != outcome.verdict.harms or failing_action(smallest) not in taken:
                continue
            for fault in reversed(causes(plan)) if len(causes(smallest.plan)) == 1 else ():
                if signature(causes(smallest.plan)[0], smallest.plan) in lineage(fault, outcome, self._can):
                    if fault != plan.faults[0]:
                        self.innocent.add(plan)
                    return case
        return None

    async def _shrink(self, outcome: Outcome) -> Outcome:
        care: Care = "confirm" if outcome.late else "sweep"

        async def attempt(plan: Plan) -> Outcome:
            if plan in self._known:
                return self._known[plan]
            result = await self._pool.run(plan, care, canary=self._canary)
            if not result.failed and result.all_fired and care == "sweep" and not plan.restarts:
                result = await self._pool.run(plan, care, canary=self._canary)
            return result

        return await shrink(outcome, self._can, attempt)

    def _new_case(self, outcome: Outcome, smallest: Outcome, harsh: bool) -> Case:
        if outcome.plan.faults and _weight(smallest.plan) < _weight(outcome.plan):
            rest = {signature(fault, smallest.plan) for fault in smallest.plan.faults}
            if not rest & lineage(outcome.plan.faults[0], outcome, self._can):
                self.innocent.add(outcome.plan)
        still_harsh = harsh and outcome.plan.faults[0].kind in {fault.kind for fault in smallest.plan.faults}
        return self.cases.setdefault(identity(smallest), Case(smallest, still_harsh))

    async def _confirm(self, case: Case) -> None:
        plan = case.smallest.plan

        async def repeat(care: Care) -> None:
            case.repeats.append(await self._pool.run(plan, care, fresh=True))

        async def try_in_the_past() -> None:
            if seconds := self._seconds_to_backdate(case.smallest):
                past = await self._pool.run_backdated(plan, seconds)
                case.needs_clock = past.verdict.status == "pass" and past.applies and past.all_fired

        earlier = takewhile(lambda it: it is not case, self.cases.values())
        lead = next((it for it in earlier if seems_like(it.smallest, case.smallest)), None)
        if lead is not None:
            await lead.concluded.wait()
        # After an error an app may back off for longer than the deadline. One repeat watches for that.
        first: Care = "linger" if plan.disrupts or self._pool.habits.lag else "confirm"
        cares: list[Care] = [first, "confirm", "confirm"] if lead is None or lead.doubt else ["confirm"]
        await all_of([*map(repeat, cares), try_in_the_past()])
        if not case.failures:
            await all_of(repeat("confirm") for _ in range(_EXTRA_CONFIRMATIONS))
        case.concluded.set()

    def _seconds_to_backdate(self, failure: Outcome) -> int:
        """The app's clock stays at today. Where its verdict may hang on that, the story is moved into the past."""
        if any(breach.rule != "facts" for breach in failure.verdict.breaches):
            return 0
        if any(step.jumps for step in failure.plan.steps):
            return max(0, failure.ahead) + _GRACE_PERIOD
        return (
            _OLD_ENOUGH_TO_RECONCILE
            if any(isinstance(it, LostWebhook) for it in failure.plan.faults) and self._can.reconcile
            else 0
        )


def _likely_identity(outcome: Outcome) -> Hashable:
    """Equal for failures of which one is enough to shrink, since its case should explain the rest."""
    points = tuple(signature(fault, outcome.plan) for fault in causes(outcome.plan))
    return (outcome.verdict.harms, points) if points else outcome.plan


def _weight(plan: Plan) -> float:
    """Falls when a fault is dropped, unless that is a missing return visit which only uncovered the others."""
    return sum(fault.kind != "no_return" for fault in plan.faults) or len(plan.faults) / 2


def _events_at_failure(outcome: Outcome) -> set[str]:
    step = outcome.verdict.breaches[0].step
    return {sent.type for sent in entries(outcome.history, Delivered) if sent.step == step}
