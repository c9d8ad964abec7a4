"""Turns failed trials into cases: one for each id, shrunk, and then repeated on a fresh app."""

import asyncio
from collections.abc import Awaitable, Hashable
from dataclasses import replace
from itertools import groupby
from typing import Any

from faultlab.engine.outcome import CONFIRM, QUICK, TRACE, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.ruling_out import lineage
from faultlab.engine.results import Diagnosis
from faultlab.engine.tasks import all_of
from faultlab.engine.triage.confirming import CONFIRMATIONS, Confirmer, Runner, is_confirmed
from faultlab.engine.triage.diagnosis.diagnosing import diagnose
from faultlab.engine.triage.diagnosis.sources import Sources
from faultlab.engine.triage.findings import title
from faultlab.engine.triage.ids import failing_action, finding_id
from faultlab.engine.triage.reporting import report_of
from faultlab.engine.triage.shrink import shrink
from faultlab.faults import FAULTS
from faultlab.faults.fault import Fault
from faultlab.faults.points import Abilities, StoryPoints
from graders.run_record import Case, Role


class Triage:
    def __init__(self, runner: Runner, can: Abilities, sources: Sources | None = None) -> None:
        self._runner, self._log, self._can = runner, runner.log, can
        self.sources = sources
        """None for an app that cannot be traced."""
        self._cases = runner.log.summary.cases
        self._diagnosing: dict[str, asyncio.Task[Diagnosis]] = {}
        self._confirmer = Confirmer(runner, can, self._diagnosing)
        self._traced_stories: dict[Plan, asyncio.Future[Outcome]] = {}
        self._traces_at_once = False
        self._suspects: dict[str, Role] = {}
        """Trials that were still waiting for their deadline, and the role that each gets if it stays wrong."""
        self._later_calls: dict[str, str] = {}
        """Cases that differ from another only in which of a step's like calls is struck, and that other's id."""

    async def close(self) -> None:
        tasks: list[asyncio.Future[Any]] = [*self._confirmer.tasks.values(), *self._diagnosing.values()]
        tasks += self._traced_stories.values()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def file(self) -> None:
        """Every failure that belongs to no case yet. From now on a new case is confirmed and traced at once."""
        self._traces_at_once = True
        await self._file_all()

    def suspect(self, outcome: Outcome, role: Role) -> None:
        """Has `file` take up a failure before its deadline. `drop_healed` must follow once all trials have ended."""
        self._log.add(outcome, "aside")
        self._suspects[outcome.id] = role

    async def drop_healed(self) -> None:
        """Forgets the suspects that came right in time, and any unconfirmed case of theirs."""
        healed, self._suspects = {it for it in self._suspects if self._log.roles[it] == "aside"}, {}
        await all_of(self._confirmer.tasks.values() if healed else ())
        for id, case in list(self._cases.items()):
            if healed.isdisjoint(case.members) or is_confirmed(case, self._log):
                members = tuple(it for it in case.members if it not in healed) or case.members
                innocent = tuple(it for it in case.innocent if it not in healed)
                self._cases[id] = replace(case, members=members, innocent=innocent)
            else:
                # Its other members were taken for the same failure, and are now filed anew.
                del self._cases[id]
                self._later_calls = {
                    later: first for later, first in self._later_calls.items() if id not in (later, first)
                }

    async def examine(self) -> None:
        """Files the failures, and waits until every case is confirmed or not."""
        await self._file_all()
        await all_of(self._confirmer.tasks.values())

        def plainest_member(id: str) -> tuple[Any, ...]:
            return min(self._plainness(self._log[it]) for it in self._cases[id].members)

        # The first of a group names its finding, and that must not hang on which trial ended first.
        for id in sorted(self._cases, key=plainest_member):
            self._cases[id] = self._cases.pop(id)

    async def _file_all(self) -> None:
        filed = {id for case in self._cases.values() for id in case.members}
        suspects = [self._log[it] for it in self._suspects if it not in filed and self._log.roles[it] == "aside"]
        failures = sorted([*self._log.unexamined(), *suspects], key=self._plainness)
        # Plainer faults first, since their cases explain the others' failures with no further trial.
        for _, alike in groupby(failures, key=lambda it: self._plainness(it)[:3]):
            waiting = list(alike)
            while waiting:
                waiting = await self._file_some(waiting)

    def _plainness(self, it: Outcome) -> tuple[Any, ...]:
        kinds, harsh = [list(FAULTS).index(fault.kind) for fault in it.plan.causes], self._is_harsh(it)
        return harsh, len(kinds), kinds, len(it.plan.steps), len(it.plan.faults), repr(it.plan)

    def _is_harsh(self, outcome: Outcome) -> bool:
        return self._suspects.get(outcome.id, self._log.roles[outcome.id]) == "harsh"

    async def diagnose(self) -> None:
        diagnoses = self._log.summary.diagnoses

        async def keep(id: str) -> None:
            diagnoses[id] = await self._diagnosing[id]

        confirmed = [id for id, case in self._cases.items() if self.sources and is_confirmed(case, self._log)]
        for id in confirmed:
            self._begin_to_diagnose(id)
        await all_of(map(keep, confirmed))
        later_calls, self._later_calls = self._later_calls, {}
        for id, first in later_calls.items():
            places = [diagnoses[it].struck if it in diagnoses else () for it in (id, first)]
            if is_confirmed(self._cases[first], self._log) and not (all(places) and places[0] != places[1]):
                later, case = self._cases.pop(id), self._cases[first]
                members, innocent = (*case.members, *later.members), (*case.innocent, *later.innocent)
                self._cases[first] = replace(case, members=members, innocent=innocent)

    async def confirm_findings(self) -> None:
        """Which case leads a finding is known only once all are traced. If one is refuted, the next may lead."""
        while spared := [it for it in report_of(self._log).findings if 0 < it.reproduced.of < CONFIRMATIONS]:
            await all_of(map(self._confirmer.complete, spared))

    def _begin_to_diagnose(self, id: str) -> None:
        def run(plan: Plan) -> Awaitable[Outcome]:
            care = replace(TRACE, hasty=self._runner.is_quick_to_fail)
            if not plan.is_plain:
                return self._runner.run(plan, care)
            # Cases in one story share its run with no fault.
            if plan not in self._traced_stories:
                self._traced_stories[plan] = asyncio.ensure_future(self._runner.run(plan, care))
            return self._traced_stories[plan]

        if self.sources and id not in self._diagnosing:
            self._diagnosing[id] = asyncio.create_task(diagnose(self._log[self._cases[id].smallest], run, self.sources))

    async def _file_some(self, failures: list[Outcome]) -> list[Outcome]:
        """Shrinks one of each sort, and returns those that its case may now explain."""
        firsts: dict[Hashable, Outcome] = {}
        rest = []
        for outcome in failures:
            if self._log[outcome.id].failed and not self._file_if_explained(outcome):
                plan = outcome.plan
                sort = outcome.verdict.harms, tuple(map(plan.signature, plan.causes)) or plan, plan.occurrence
                if firsts.setdefault(sort, outcome) is not outcome:
                    rest.append(outcome)
        for outcome, smallest in zip(firsts.values(), await all_of(map(self._shrink, firsts.values())), strict=True):
            self._file_as_shrunk(outcome, smallest)
        return rest

    def _file_if_explained(self, outcome: Outcome) -> bool:
        """Under the case that it would shrink to, if that is clear without running anything."""
        plan = outcome.plan
        taken = {"", *(step.action for step in plan.until(outcome.verdict.breaches[0].step).steps)}
        for id, case in self._cases.items():
            smallest = self._log[case.smallest]
            if smallest.verdict.harms != outcome.verdict.harms or failing_action(smallest) not in taken:
                continue
            known = [it for it in (smallest.plan, *(self._log[it].plan for it in case.members)) if len(it.causes) == 1]
            for fault in reversed(plan.causes):
                if any(self._includes(outcome, fault, it) for it in known):
                    self._file(outcome, id, innocent=fault != plan.faults[0])
                    return True
        return False

    def _includes(self, outcome: Outcome, fault: Fault, known: Plan) -> bool:
        """Whether shrinking would come to that plan's fault. A looser test would make ids depend on `--only`."""
        plan, cause = outcome.plan, known.causes[0]
        if not set(known.faults) - {cause} <= set(plan.faults) or plan.having(fault).occurrence != known.occurrence:
            return False
        plainer = fault.simpler(StoryPoints(plan.steps, outcome.history, self._can))
        same = (it for it in (fault, *plainer) if plan.signature(it) == known.signature(cause))
        return any(it is fault or replace(it, step=cause.step) == cause for it in same)

    async def _shrink(self, outcome: Outcome) -> Outcome:
        care = CONFIRM if outcome.late else replace(QUICK, hasty=self._runner.is_quick_to_fail)

        async def attempt(plan: Plan) -> Outcome:
            # A trial that went wrong after it had ended may be this failure's victim, and no smaller form of it.
            if (known := self._log.outcome_of(plan)) and (outcome.late or not known.late):
                return known
            result = await self._runner.run(plan, care)
            flaky = not result.failed and result.all_fired and care.is_quick and not plan.restarts
            return await self._runner.run(plan, care) if flaky else result

        return await shrink(outcome, self._can, attempt)

    def _file_as_shrunk(self, outcome: Outcome, smallest: Outcome) -> None:
        plan, id = outcome.plan, finding_id(smallest)
        if id in self._cases and self._log[self._cases[id].smallest].plan.occurrence != smallest.plan.occurrence:
            self._later_calls[id := f"{id}-{smallest.plan.occurrence}"] = finding_id(smallest)
        left = set(map(smallest.plan.signature, smallest.plan.faults))
        dropped = bool(plan.faults) and _weight(smallest.plan) < _weight(plan)
        if id not in self._cases:
            self._log.add(replace(smallest, id=id), "aside")
            harsh = self._is_harsh(outcome) and plan.faults[0].kind in {kind for kind, _, _ in left}
            self._cases[id] = Case(title(smallest), id, harsh)
            if self._traces_at_once:
                self._begin_to_diagnose(id)
            self._confirmer.begin(id, smallest)
        self._file(outcome, id, innocent=dropped and not left & lineage(plan.faults[0], outcome, self._can))

    def _file(self, outcome: Outcome, id: str, *, innocent: bool) -> None:
        case = self._cases[id]
        innocents = (*case.innocent, *[outcome.id] * innocent)
        self._cases[id] = replace(case, members=(*case.members, outcome.id), innocent=innocents)


def _weight(plan: Plan) -> float:
    """Falls when a fault is dropped, unless that one only uncovered the others."""
    return sum(not fault.uncovers for fault in plan.faults) or len(plan.faults) / 2
