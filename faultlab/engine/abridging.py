"""Tries a plan in abridged form first. That can only pass it: anything else is decided by a whole trial."""

from dataclasses import replace

from faultlab.engine.outcome import ABRIDGED, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning import ignored_events
from faultlab.engine.planning.entry import Entry
from faultlab.engine.separating import SeparatingRunner
from faultlab.faults.deliveries.reverse import Reverse
from graders.run_record import Role


class AbridgingRunner(SeparatingRunner):
    _reversals: frozenset[Entry] = frozenset()
    """Those that must be tried before any event is left out."""

    def _allow_abridging(self, found: list[Entry]) -> None:
        """Only for an app that does all of its work in the request, since reading the facts is what waits for it."""
        app, profile = self.manifest.app, self.pool.profile
        if profile.sees_writes and not (profile.lag or app.worker or app.reconcile or self.options.exhaustive):
            self.pool.profile = replace(profile, abridges=True)
            self._reversals = frozenset(it for it in found if isinstance(it.fault, Reverse) and profile.ignored)

    def _note_tried(self, entry: Entry) -> None:
        if entry in self._reversals and all(tried := [self.log.outcome_of(it.plan) for it in self._reversals]):
            needless = ignored_events.still_without_work(list(filter(None, tried)), self.pool.profile.ignored)
            self.pool.profile = replace(self.pool.profile, needless=needless)

    def _may_abridge(self, entry: Entry) -> bool:
        """Search builds on whole histories, and a second restart would cost more than is saved."""
        needs_all = entry.harsh or entry.likeness.unless_acted_on or entry.plan.restarts or entry.plan.is_plain
        return self.pool.profile.abridges and not (self.options.search or needs_all)

    async def _run_abridged_first(self, plan: Plan, role: Role) -> Outcome:
        short = await self._run(plan, "aside", ABRIDGED)
        if _is_plain_pass(short):
            self.log.add(short, role)
            return short
        whole = await self._run(plan, role)
        if whole.passed and not short.passed:
            # The app needs something that was left out.
            self.pool.profile = replace(self.pool.profile, abridges=False)
        return whole


def _is_plain_pass(outcome: Outcome) -> bool:
    went_on = outcome.applies or outcome.plan.disrupts
    return outcome.passed and outcome.all_hit and went_on and not outcome.verdict.warnings
