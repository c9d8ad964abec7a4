"""Repeats each case on a fresh app: three times for a finding, and once for another symptom of it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Protocol

from faultlab import waits
from faultlab.app import AppError
from faultlab.engine.outcome import CONFIRM, LINGER, Care, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.profile import AppProfile
from faultlab.engine.results import Diagnosis, Finding
from faultlab.engine.run_log import RunLog
from faultlab.engine.tasks import all_of
from faultlab.engine.triage.grouping import Diagnosed, same_cause
from faultlab.engine.triage.likeness import seems_like
from faultlab.faults.points import Abilities
from graders.cases import doubt
from graders.run_record import Case

CONFIRMATIONS = 3
# The finding itself has been seen after usual starts.
_SYMPTOM = replace(CONFIRM, may_fork=True)


class Runner(Protocol):
    profile: AppProfile
    log: RunLog

    @property
    def is_quick_to_fail(self) -> bool: ...

    def run(self, plan: Plan, care: Care, *, fresh: bool = False) -> Awaitable[Outcome]: ...


class Confirmer:
    def __init__(self, runner: Runner, can: Abilities, diagnosing: Mapping[str, asyncio.Task[Diagnosis]]) -> None:
        self._runner, self._log, self._can, self._diagnosing = runner, runner.log, can, diagnosing
        self._cases = runner.log.summary.cases
        self.tasks: dict[str, asyncio.Task[None]] = {}

    def begin(self, id: str, smallest: Outcome) -> None:
        self.tasks[id] = asyncio.create_task(self._confirm(id, smallest))

    async def _confirm(self, id: str, smallest: Outcome) -> None:
        plan, seconds = smallest.plan, self._seconds_to_backdate(smallest)

        async def repeat(care: Care, lead: str | None = None) -> bool:
            """With a `lead`, it counts only if that case is confirmed, and does not wait for that to begin."""
            outcome = await self._runner.run(plan, care, fresh=True)
            if lead and not await self._turns_out_confirmed(lead):
                return False
            if care.backdate:
                self._cases[id] = replace(self._cases[id], backdated=outcome.id)
            else:
                self._add_repeat(id, outcome)
            return outcome.failed and not care.backdate

        first = self._first_care(plan)
        earlier = {it: self._log[self._cases[it].smallest] for it in takewhile(lambda it: it != id, self._cases)}

        async def shorter_ways() -> AsyncIterator[tuple[str | None, Care]]:
            yield next((it for it in earlier if seems_like(earlier[it], smallest)), None), _SYMPTOM
            yield await self._traced_to_one_of(earlier, id), replace(first, may_fork=True)
            yield next((it for it in earlier if _kinds(earlier[it]) == _kinds(smallest)), None), first

        async def fails_again() -> bool:
            async for lead, care in shorter_ways():
                if lead and not self._is_refuted(lead):
                    failed = await repeat(care, lead)
                    if not self._is_refuted(lead):
                        return failed
            return any(await all_of(map(repeat, [first, *[CONFIRM] * (CONFIRMATIONS - 1)])))

        in_the_past = [repeat(replace(CONFIRM, backdate=seconds))] if seconds else []
        if not any(await all_of([fails_again(), *in_the_past])):
            await all_of(repeat(CONFIRM) for _ in range(CONFIRMATIONS))
        self._cases[id] = replace(self._cases[id], concluded=True)

    async def complete(self, finding: Finding) -> None:
        """Runs the repeats that its case was spared while it seemed to be a symptom of another."""
        case = self._cases[finding.id]
        plan = self._log[case.smallest].plan
        was_watched = any(it.reproduced.of >= CONFIRMATIONS for it in finding.symptoms)
        cares = [CONFIRM if was_watched else self._first_care(plan), *[CONFIRM] * CONFIRMATIONS]
        missing = cares[: CONFIRMATIONS - len(case.repeats)]
        for outcome in await all_of(self._runner.run(plan, care, fresh=True) for care in missing):
            self._add_repeat(finding.id, outcome)

    def _first_care(self, plan: Plan) -> Care:
        """After an error an app may back off for longer than the deadline. One repeat watches for that."""
        return LINGER if plan.disrupts or self._runner.profile.lag else CONFIRM

    def _add_repeat(self, id: str, outcome: Outcome) -> None:
        self._cases[id] = replace(self._cases[id], repeats=(*self._cases[id].repeats, outcome.id))

    async def _traced_to_one_of(self, others: Iterable[str], id: str) -> str | None:
        """The case of which the report will make this one a symptom, going by traces that are under way."""

        async def diagnosed(id: str) -> Diagnosed:
            return Diagnosed(self._log[self._cases[id].smallest], await asyncio.shield(self._diagnosing[id]))

        # The run says so later if the app does not start under tracing.
        with suppress(AppError):
            for other in others if id in self._diagnosing else ():
                may_lead = other in self._diagnosing and self._cases[other].harsh == self._cases[id].harsh
                if may_lead and not self._is_refuted(other) and same_cause(await diagnosed(other), await diagnosed(id)):
                    return other
        return None

    async def _turns_out_confirmed(self, id: str) -> bool:
        await asyncio.shield(self.tasks[id])
        return not self._is_refuted(id)

    def _is_refuted(self, id: str) -> bool:
        return self._cases[id].concluded and not is_confirmed(self._cases[id], self._log)

    def _seconds_to_backdate(self, failure: Outcome) -> int:
        """Where a verdict may hang on a clock that cannot be moved, the story is moved into the past."""
        if not self._runner.profile.why_clock_stays or any(
            breach.rule != "facts" for breach in failure.verdict.breaches
        ):
            return 0
        if failure.plan.jumps:
            return max(0, failure.ahead) + waits.GRACE_PERIOD
        if not failure.plan.faults:
            # Steps are seconds apart in story time, so a date that the app stored may be that far ahead.
            return max(0, failure.ahead)
        repaired = self._can.reconcile and any(fault.needs_reconcile for fault in failure.plan.faults)
        return waits.OLD_ENOUGH_TO_RECONCILE if repaired else 0


def is_confirmed(case: Case, log: RunLog) -> bool:
    past = log[case.backdated].history if case.backdated else None
    return case.concluded and doubt([log[id].history for id in case.repeats], past) is None


def _kinds(outcome: Outcome) -> list[str]:
    return [it.kind for it in outcome.plan.causes]
