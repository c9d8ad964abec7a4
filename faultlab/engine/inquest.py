"""Turns failed trials into findings: one cause, one finding, shrunk and then confirmed on a fresh app."""

import asyncio
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from faultlab.engine.describing import causes, identity, signature
from faultlab.engine.plan import Plan
from faultlab.engine.pool import Pool, all_of
from faultlab.engine.shrink import shrink
from faultlab.engine.trial import Care, Outcome
from faultlab.faults import FAULTS
from faultlab.faults.fault import Fault
from faultlab.faults.survey import Abilities, Survey
from graders.history import Delivered, entries

CONFIRMATIONS = 3
_EXTRA_CONFIRMATIONS = 3


@dataclass
class Case:
    """One cause."""

    smallest: Outcome
    harsh: bool
    members: list[Outcome] = field(default_factory=list)
    repeats: list[Outcome] = field(default_factory=list)

    @property
    def failures(self) -> list[Outcome]:
        return [it for it in self.repeats if it.failed]

    @property
    def doubt(self) -> str | None:
        """Why this is no finding, once it has been repeated."""
        if unknown := [why for it in self.repeats for why in it.verdict.unknown]:
            return unknown[0] if not self.failures or any("after the deadline" in why for why in unknown) else None
        if self.repeats and not self.failures:
            return (
                f"It failed once, and in none of {len(self.repeats)} repeats on a fresh app. The cause may be a "
                "rare race, state left by an earlier trial, or a machine too busy for settle_seconds."
            )
        return None


def lineage(fault: Fault, outcome: Outcome, can: Abilities) -> set[tuple[str, str]]:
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
        try:
            for outcome in sorted(failures, key=plainness):
                if not outcome.failed:
                    continue
                case = self._like_case(outcome) or await self._new_case(outcome, outcome.plan in harsh)
                if not case.members:
                    confirming.append(asyncio.create_task(self._confirm(case)))
                case.members.append(outcome)
                self._case_of[outcome.plan] = case
        except BaseException:
            for task in confirming:
                task.cancel()
            raise
        finally:
            await all_of(confirming)

    def _like_case(self, outcome: Outcome) -> Case | None:
        """A case that explains this failure too, found without running anything."""
        plan, breach = outcome.plan, outcome.verdict.breaches[0]
        for case in self.cases.values():
            smallest, first = case.smallest.plan, case.smallest.verdict.breaches[0]
            if first.harm != breach.harm:
                continue
            if not plan.faults and not smallest.faults:
                # Stories that go wrong on the same events: say, every way in which a subscription ends.
                if set() < _events_at_failure(case.smallest) <= _events_at_failure(outcome):
                    return case
            elif len(causes(smallest)) == 1:
                blamed = signature(causes(smallest)[0], smallest)
                for fault in reversed(causes(plan)):
                    related = lineage(fault, outcome, self._can)
                    # The same fault at another point, with the very same wrong result.
                    same = (first.expected, first.actual) == (breach.expected, breach.actual)
                    twinned = same and blamed[0] in {kind for kind, _ in related}
                    if twinned or blamed in related:
                        if fault != plan.faults[0]:
                            self.innocent.add(plan)
                        return case
        return None

    async def _new_case(self, outcome: Outcome, harsh: bool) -> Case:
        care: Care = "confirm" if outcome.late else "sweep"

        async def attempt(plan: Plan) -> Outcome:
            if plan in self._known:
                return self._known[plan]
            result = await self._pool.run(plan, care, canary=self._canary)
            if not result.failed and result.all_fired and care == "sweep" and not plan.restarts:
                result = await self._pool.run(plan, care, canary=self._canary)
            return result

        smallest = await shrink(outcome, self._can, attempt)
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

        # After an error an app may back off for longer than the deadline. One repeat watches for that.
        first: Care = "linger" if plan.disrupts or self._pool.habits.lag else "confirm"
        await all_of(repeat("confirm" if number else first) for number in range(CONFIRMATIONS))
        if not case.failures:
            await all_of(repeat("confirm") for _ in range(_EXTRA_CONFIRMATIONS))


def _weight(plan: Plan) -> float:
    """Falls when a fault is dropped, unless that is a missing return visit which only uncovered the others."""
    return sum(fault.kind != "no_return" for fault in plan.faults) or len(plan.faults) / 2


def _events_at_failure(outcome: Outcome) -> set[str]:
    step = outcome.verdict.breaches[0].step
    return {sent.type for sent in entries(outcome.history, Delivered) if sent.step == step}
