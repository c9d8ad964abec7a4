"""An app that is built, learned about and kept warm. Runs, replays and a user's own checks all begin here."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Self

from faultlab import waits
from faultlab.app import AppError, Image, Kind
from faultlab.engine.execution.pool import Pool
from faultlab.engine.options import Options
from faultlab.engine.outcome import BUILD, QUICK, STORY, Care, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning import side_trials
from faultlab.engine.planning.selection import Selection
from faultlab.engine.profile import AppProfile
from faultlab.engine.results import BuildFailure
from faultlab.engine.run_log import RunLog, Settings, Summary
from faultlab.engine.triage.reporting import build_failure, judge
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.faults.points import Abilities
from faultlab.manifest import Manifest
from faultlab.stories import Story
from graders.history import Hung, Moved, entries, has
from graders.references import unjudgeable
from graders.run_record import Incident

_MOMENTS: tuple[Kind, ...] = ("write", "commit", "committed")


class Session:
    pool: Pool
    copy: AppCopy
    """The first."""

    def __init__(self, manifest: Manifest, options: Options | None = None) -> None:
        """Raises UsageError."""
        self.manifest, self.options = manifest, options or Options()
        self.selection = selection = Selection(manifest, self.options.only)
        self.log = RunLog(Summary(Settings.of(manifest, self.options, selection.scope, selection.skipped)))

    async def open(self, cleanup: AsyncExitStack, image: Image | None = None) -> Self:
        further: list[AsyncExitStack] = []

        async def open_copy() -> AppCopy:
            further.append(own := AsyncExitStack())
            return await AppCopy.open(own, self.manifest, self.options.toxiproxy, image)

        async def close_together() -> None:
            for error in filter(None, await asyncio.gather(*(it.aclose() for it in further), return_exceptions=True)):
                raise error

        self.copy = await AppCopy.open(cleanup, self.manifest, self.options.toxiproxy, image)
        cleanup.push_async_callback(close_together)
        sees_writes = any(it.can_fault for it in self.copy.app.databases)
        profile = AppProfile(self.manifest.app.settle_seconds, self.options.refund_parts, sees_writes=sees_writes)
        self.pool = Pool(open_copy, profile, self.log)
        self.log.summary.isolated = self.copy.app.sandbox.isolated
        return self

    async def build(self, stories: Sequence[Story] = ()) -> bool:
        """Set the app up, and play each flow's plainest story or these. Says whether they passed."""
        pool, summary = self.pool, self.log.summary
        try:
            await pool.begin(self.copy)
            self._note_gaps_in_setup()
            await self._learn_of_clock()
            for story in stories or self.selection.plain:
                if has((await self._play_first(Plan(story.steps))).history, Hung):
                    break
        except AppError as error:
            self._note_gaps_in_setup()
            summary.incidents.append(Incident("no start", error.message, error.output))
        pool.profile = replace(pool.profile, api_version=self.copy.versions.usual)
        # Only from here on, so that a rule which the plainest story breaks is a finding like any other.
        pool.profile = replace(pool.profile, rules=self.manifest.rules)
        summary.built, summary.why_no_calls = True, "" if self.copy.calls else self.copy.app.why_no_calls()
        return judge(self.log).build.passed

    def _note_gaps_in_setup(self) -> None:
        self.log.summary.incidents += [Incident("gap in setup", gap) for gap in dict.fromkeys(self.copy.take_gaps())]

    async def _learn_of_clock(self) -> None:
        await self.pool.start()
        app = self.copy.app
        why_not = await asyncio.to_thread(app.sandbox.clock.why_app_stays)
        why = why_not or app.why_state_keeps_time()
        sentence = f"faultlab cannot move the {'app' if why_not else 'database'}'s clock: {why}." if why else ""
        self.pool.profile = replace(self.pool.profile, moves_clock=not why_not, why_clock_stays=sentence)

    async def _play_first(self, plan: Plan) -> Outcome:
        pool, known = self.pool, self.pool.profile.lag
        outcome = await pool.run(plan, BUILD, "build")
        self.learn([outcome])
        await self._learn_of_clock()
        if self.manifest.app.worker and outcome.passed and not pool.profile.start_lag:
            # That lag was mostly the workers' start.
            started = pool.profile.lag + waits.WORKER_LAG
            pool.profile = replace(pool.profile, start_lag=started, lag=max(known, waits.WORKER_LAG))
        if pool.profile.lag and outcome.passed:
            # An app that works in batches has just emptied one, so this purchase waits for a whole period.
            self.learn([await pool.run(plan, Care(patience=waits.BUILD_PATIENCE))], QUICK)
        return outcome

    async def learn_of_dates(self, stories: Sequence[Outcome]) -> None:
        """An app that does the same on any day is swept on a clock that stays, so its trials need no resets."""
        plans = [it.plan for it in stories if it.plan.jumps and it.plan.story.swept]
        if plans and self.pool.profile.moves_clock and not self.manifest.cron:
            failed = (await self.pool.run(side_trials.a_year_later(plans[0]), Care(probes=True))).failed

            async def play(plan: Plan) -> None:
                nonlocal failed
                failed = failed or (await self.pool.run(plan, Care(probes=True, fixes_clock=True))).failed or failed

            await self.pool.each(plans, play)
            self.pool.profile = replace(self.pool.profile, goes_by_date=failed)

    async def learn_of_movements(self, stories: Sequence[Outcome]) -> list[str]:
        """So that one of the manifest's own steps excuses no more than it ever moves. Says where that is not known."""
        notes: list[str] = []

        async def play(plan: Plan) -> None:
            if (outcome := await self.pool.run(plan, Care(probes=True, looks_ahead=True))).passed:
                self.pool.profile = self.pool.profile.with_usual(outcome)
            else:
                notes.append(
                    f"The steps {', '.join(it.action for it in plan.steps)} did not pass when played again with a "
                    "day after them. So there each of your own steps may excuse a charge, a refund or a subscription."
                )

        unknown = ((story, it) for story in stories for it in entries(story.history, Moved) if not it.usual)
        await self.pool.each(dict.fromkeys(story.plan.until(it.step) for story, it in unknown), play)
        return sorted(notes)

    @property
    def why_not_built(self) -> tuple[BuildFailure | None, tuple[str, ...]]:
        """The failure, and what could not be judged."""
        judged = judge(self.log)
        return build_failure(self.log, judged), tuple(why for _, why in judged.build.unknown)

    def learn(self, outcomes: Sequence[Outcome], care: Care = STORY) -> None:
        """From trials with no fault. Later trials get the new profile."""
        self.pool.profile = self.pool.profile.learn(outcomes, watched=care.learns)

    async def learn_references(self, stories: Sequence[Outcome]) -> dict[str, str]:
        """For facts without `expect`. Says which cannot be judged, and why."""
        if not (names := self.log.summary.settings.scope.facts_without_expect):
            return {}
        await self.pool.each(stories, lambda story: self.pool.run(story.plan, STORY, "second run"))
        why = unjudgeable(names, [it.history for it in stories], [it.history for it in self.log.of("second run")])
        self.pool.profile = replace(self.pool.profile.with_references(stories), unjudged=frozenset(why))
        return why

    @property
    def can_trace(self) -> bool:
        return bool(self.copy.app.shell.shims & {"python", "node", "ruby", "php-sdk"})

    @property
    def abilities(self) -> Abilities:
        app, manifest, profile = self.copy.app, self.manifest, self.pool.profile
        shared = bool(app.databases and manifest.app.start) and (manifest.app.port is None or manifest.uses("port"))
        return Abilities(
            webhook=manifest.webhook is not None,
            endpoints=tuple(self.copy.endpoints),
            facts=bool(manifest.facts.keys() - profile.unjudged),
            reconcile=manifest.app.reconcile is not None,
            links=frozenset(app.sandbox.links),
            databases={it.link: {kind: it.actions(kind) for kind in _MOMENTS} for it in app.databases if it.can_fault},
            processes=tuple(app.processes.members),
            instances=manifest.app.instances,
            shares_state=shared,
            cut_hangs_sdk=profile.cut_hangs_sdk,
            lags=bool(profile.lag or manifest.app.worker),
        )
