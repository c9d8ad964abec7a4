"""Runs the trials that show which faults can matter, and then chooses the sweep's entries."""

from dataclasses import replace

from faultlab.engine.event_probes import EventProbes
from faultlab.engine.memory.record import mark_of
from faultlab.engine.outcome import QUICK, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning import ignored_events, side_trials
from faultlab.engine.planning.entry import Entry
from faultlab.engine.planning.packing import apart
from faultlab.engine.planning.pruning import Pruning
from faultlab.engine.planning.sweep import Sweep, cap_for
from faultlab.engine.sweeping import SweepRunner
from faultlab.engine.tasks import all_of
from faultlab.engine.triage.reporting import judge
from faultlab.faults import IN_EVERY_HANDLER


class SweepPlanner(SweepRunner):
    async def _plan_sweep(self, stories: list[Outcome]) -> list[Entry]:
        most = None if self.options.exhaustive else cap_for(self.manifest)
        self._stories, self._sweep = stories, Sweep(self.abilities, self.options.harsh, most, self.log.summary.coverage)
        self._sweep.looks_later = self.pool.profile.goes_by_date
        # The first is meant to fail, so it mostly waits.
        await all_of([self._try_without_events(), self._learn_what_matters()])
        found = self._sweep.entries([kind for kind in self.selection.faults if not kind.uncovers], stories)
        if self.options.sample:
            found = list({entry.fault.kind: entry for entry in reversed(found)}.values())
        found = await self._buying_again(found)
        if not self._pace:
            self._allow_abridging(found)
        return found

    async def _try_without_events(self) -> None:
        if not self.manifest.app.reconcile and (plan := side_trials.without_events(self._stories)):
            await self.pool.run(plan, role="without events")

    async def _learn_what_matters(self) -> None:
        await self._try_uncovering()
        self._sweep.can, self._sweep.is_wanted = self.abilities, self._is_wanted
        self._sweep.is_due = lambda it: self.options.changed and mark_of(it.plan) in self._memory.troubles
        if self.pool.profile.sees_writes and not self.options.exhaustive:
            await self._learn_of_ignored_events()
            by_site = set(IN_EVERY_HANDLER) <= set(self.selection.faults)
            self._sweep.pruning = Pruning(self.pool.profile.ignored, by_site=by_site)

    async def _try_uncovering(self) -> None:
        for kind in self.selection.uncovering:
            found = self._sweep.entries([kind], self._stories)
            await self._try("Return page", apart(found), "sweep" if kind in self.selection.faults else "support")
            tried = [it for entry in found if (it := self.log.outcome_of(entry.plan))]
            self.learn(tried, QUICK)
            self._sweep.note_uncovering(tried)

    async def _learn_of_ignored_events(self) -> None:
        swept = [it for it in self._stories if it.plan.story.swept]
        played = self.log.of("story", "support", "sweep")
        self._pace = ignored_events.pace_for(played, self.pool.profile)
        if any(kind.reaches_by != "any" for kind in self.selection.faults):
            ignored = await EventProbes(self.pool, self._sweep, self._pace).ignored(swept, played)
            self.pool.profile = replace(self.pool.profile, ignored=ignored)

    async def _buying_again(self, found: list[Entry]) -> list[Entry]:
        """After a repeat the customer buys again, where the app allows that with no fault."""
        played, acted_on = {it.plan: it for it in self._stories}, judge(self.log).acted_on
        longer = {
            it.plan: it.plan.buying_again()
            for it in (found if self.selection.may_buy_again else ())
            if side_trials.may_end_with_a_purchase(it.plan, played, acted_on)
            if not ((early := self.log.outcome_of(it.plan)) and early.failed)
        }
        tried: list[Outcome] = []

        async def try_with_no_fault(plan: Plan) -> None:
            tried.append(await self.pool.run(plan))

        await self.pool.each({plan.having() for plan in longer.values()}, try_with_no_fault)
        self.learn(allowed := [it for it in tried if it.passed and it.applies], QUICK)
        longer = {short: plan for short, plan in longer.items() if any(it.plan.steps == plan.steps for it in allowed)}
        return [replace(it, plan=longer.get(it.plan, it.plan)) for it in found]
