"""A whole run: build, stories, sweep, search, then shrink and confirm."""

import asyncio
import gc
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from statistics import fmean
from typing import TypeVar

from faultlab.app import AppError, Image, describe_unknown
from faultlab.engine.execution.dask.cluster import connect
from faultlab.engine.execution.dask.remote_trials import RemoteTrials
from faultlab.engine.execution.sizing import copies_for
from faultlab.engine.living import Lives
from faultlab.engine.memory.record import mark_of
from faultlab.engine.options import Options
from faultlab.engine.outcome import STORY, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.entry import Entry
from faultlab.engine.planning.lives.drawing import Drawer
from faultlab.engine.planning.lives.model import Life
from faultlab.engine.planning.search import Search
from faultlab.engine.results import Report, RunEvent, TrialEnded
from faultlab.engine.suggesting import Suggester
from faultlab.engine.sweep_planning import SweepPlanner
from faultlab.engine.tasks import all_of
from faultlab.engine.triage.cases import Triage
from faultlab.engine.triage.diagnosis.sources import Sources
from faultlab.engine.triage.reporting import report_of
from faultlab.engine.trial_runner import until
from faultlab.manifest import Manifest
from faultlab.stories import Story
from graders.run_record import Incident, Left, Role
from graders.scoring import AXES

T = TypeVar("T")

# A run keeps most of what it makes, so at Python's usual thresholds it scans the same objects again and again.
_GC_THRESHOLDS = (20_000, 20, 20)


class Run(SweepPlanner):
    """`report` can be asked at any time, so an interrupted run keeps what it had."""

    # How much of a search's time has gone when its lives with no fault end, and when its pairs of faults do.
    end_of_lives, end_of_pairs = 0.5, 0.85

    def __init__(
        self,
        manifest: Manifest,
        options: Options,
        emit: Callable[[RunEvent], None] = lambda _: None,
        began: float | None = None,
    ) -> None:
        """`began` is the monotonic time from which `options.time` counts, if not now."""
        super().__init__(manifest, options, emit, began)
        self._unplayed = list(self.selection.stories)
        self._is_judged = False

    def report(self) -> Report:
        self.log.summary.seconds = round(time.monotonic() - self._began, 1)
        return report_of(self.log)

    async def execute(self, image: Image | None = None) -> None:
        async with AsyncExitStack() as cleanup:
            cleanup.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(*_GC_THRESHOLDS)
            try:
                async with asyncio.timeout(self.limit.left) as timeout:
                    await self._judge(cleanup, image)
                    await self._find_the_code()
            except TimeoutError:
                if not timeout.expired():
                    raise
                self.run_out_of_time()
            finally:
                # Before any copy closes, since a confirmation may have opened one.
                if hasattr(self, "_triage"):
                    await self._triage.close()
            if self.log.summary.built:
                self._note_the_apps_doings()
            self.log.summary.finished = self._is_judged
            self._memory.keep()

    def run_out_of_time(self, phase: str = "") -> None:
        """Records what is left."""
        if self._is_judged:
            return self._remark("Time ran out before each finding was traced to its code and repeated in full.")
        untried = {it.fault.kind for it in self._untried or () if not it.harsh}
        names = [(it.axis, it.name) for it in self._unplayed if self.selection.scores(it)]
        names += [(it.axis, it.kind) for it in self.selection.faults if self._untried is None or it.kind in untried]
        by_axis = {str(axis): found for axis in AXES if (found := tuple(name for it, name in names if it == axis))}
        self.log.summary.left = Left(self.options.time or 0, phase or self._phase, by_axis, len(self._untried or ()))
        return None

    async def _judge(self, cleanup: AsyncExitStack, image: Image | None) -> None:
        scheduler = self.options.scheduler
        cluster = await cleanup.enter_async_context(connect(scheduler)) if scheduler else None
        self._begin("Building")
        await all_of([self._memory.recall(), self.open(cleanup, image)])
        self._memory.watch_edits()
        self._remote = RemoteTrials(cluster, self.pool, self._remark) if cluster else None
        self._remark(*self.copy.app.remarks())
        passed = await self.build()
        self._remark(*self.copy.app.remarks())
        try:
            if passed and not self.selection.build_only:
                await self._after_build(cleanup)
        except AppError as error:
            detail = f"{error.message} {error.output[-300:]}".strip()
            self.log.summary.incidents.append(Incident("no fresh start", detail))
        self._is_judged = True

    def _note_the_apps_doings(self) -> None:
        summary = self.log.summary
        for warm in self.pool.copies:
            self._remark(*warm.copy.app.remarks())
            summary.incidents += [Incident("gap in background", gap) for gap in warm.copy.take_gaps()]
        refused = sum((it.copy.app.outside.refused for it in self.pool.copies), Counter[str]())
        self._remark(*describe_unknown(refused or self.copy.app.outside.refused))
        if self._remote and self._remote.trials:
            summary.notes.append(f"{self._remote.trials} of the trials ran on {self.options.scheduler}.")

    async def _after_build(self, cleanup: AsyncExitStack) -> None:
        pool, summary, canary = self.pool, self.log.summary, Plan(self.selection.plain[0].steps)
        suggester = Suggester(self)
        if self.manifest.steps and not self.manifest.facts and canary.flow.has_customers:
            self._begin("Looking for facts")
            await suggester.learn_of_lag(canary)
        pool.canary, pool.on_revision, pool.on_suspicion = canary, self._notice, self._announce
        if self.options.changed and not await self._narrow_to_changes():
            return
        self._unplayed.sort(key=lambda it: mark_of(Plan(it.steps)) not in self._memory.troubles)
        # The likeliest faults fill the time in which copies start, and those have started if stories were traced.
        early = [] if self._changes and self._changes.reached else [self._try_likeliest()]
        await all_of([*early, self._add_copies(len(self._unplayed)), self._play_stories(suggester)])
        stories = await self._learn_from_stories()
        self._triage = Triage(pool, self.abilities, Sources(self.manifest.folder) if self.can_trace else None)
        while self._unplayed:
            await self._follow_up()
            await self._play_stories(suggester)
            stories = await self._learn_from_stories()
        summary.suggestion = "" if self._changes else suggester.suggestion(self._played())
        # The stories may have shown a lag that the build did not.
        sweeping = all_of([self._add_copies(len(stories)), self._plan_and_sweep(stories, cleanup)])
        await self._meanwhile_follow_up(sweeping)
        await self._examine()
        if self.options.search:
            await self._search(stories)
            await self._examine()

    async def _narrow_to_changes(self) -> bool:
        """Says whether anything is left to try."""
        self._begin("Finding what changed")
        self._changes = changes = await self._memory.changes(self._remark, self._add_copies)
        if changes:
            self._unplayed = [it for it in self._unplayed if changes.touch_story(Plan(it.steps))]
        if changes and not self._unplayed:
            settings = self.log.summary.settings
            self.log.summary.settings = replace(settings, scope=replace(settings.scope, build_only=True))
        return not changes or bool(self._unplayed)

    async def _add_copies(self, stories: int) -> None:
        profile, faults = self.pool.profile, len(self.selection.faults)
        request, start = fmean(profile.durations or (0,)), self.copy.start_seconds
        # A search goes on for as long as it is given.
        stories += math.ceil(self.options.search)
        paying = copies_for(stories, faults, request_seconds=request, start_seconds=start, lag=profile.lag)
        await self.pool.grow(self.options.jobs or paying)

    async def _plan_and_sweep(self, stories: list[Outcome], cleanup: AsyncExitStack) -> None:
        entries = await self._plan_sweep(stories)
        if self._remote:
            await self._remote.open(cleanup)
        await self._run_sweep(entries)

    async def _play_stories(self, suggester: Suggester) -> None:
        """Until they are all played, or time must be kept for a failure."""
        self._unplayed = list(filter(self.pool.profile.suits, self._unplayed))
        self._begin("Stories", len(self._unplayed))

        async def play(story: Story) -> None:
            # Again for the plainest too: the first trial of all shows calls that only warm a cache.
            plan = Plan(story.steps)
            role: Role = "story" if self.selection.scores(story) else "support"
            if self._changes and (traced := self._memory.passed_under_tracing(plan)):
                self.log.add(traced, role)
            else:
                self._notice(await self.pool.run(plan, STORY, role, after_step=suggester.watching(plan)))
            self._unplayed.remove(story)
            self._emit(TrialEnded())

        await self.pool.each(until(self._must_follow_up, iter(list(self._unplayed))), play)

    def _played(self) -> list[Outcome]:
        return [it for story in self.selection.stories if (it := self.log.outcome_of(Plan(story.steps)))]

    async def _learn_from_stories(self) -> list[Outcome]:
        """Returns those that passed."""
        await self.pool.review()
        await self._keep_customers_apart(self._played())
        played = self._played()
        self.learn(played)
        self.log.summary.why_no_writes = self.copy.app.why_no_writes()
        passed = [it for it in played if it.passed and it.applies]
        await self.learn_references(passed or self.log.of("build"))
        await self.learn_of_dates(passed)
        self._remark(*await self.learn_of_movements(passed if self.selection.faults else []))
        return passed

    async def _search(self, stories: list[Outcome]) -> None:
        """Search adds findings and never moves a score."""
        search, began = Search(self._sweep, self.selection.faults, self.options.seed), time.monotonic()
        self._begin("Search")

        def within(items: Iterator[T], share: float, is_new: Callable[[T], bool] = bool) -> Iterator[T]:
            while time.monotonic() < began + share * self.options.search and (item := next(items, None)):
                if is_new(item):
                    self.log.summary.searched += 1
                    yield item

        def is_new(entry: Entry) -> bool:
            return entry.plan not in self.log and not self._ruled_out.stacks_on_a_failure(entry.plan)

        async def live(drawn: tuple[Drawer, Life]) -> None:
            if failure := await lives.live(*drawn):
                self._notice(failure)
            self._emit(TrialEnded())

        async def attempt(entry: Entry) -> None:
            await self._run(entry.plan, "search")
            self._emit(TrialEnded())

        singles = [it for it in self.log.of("sweep") if it.passed and it.all_fired and len(it.plan.causes) == 1]
        play, by_date = partial(self._run, role="aside"), self.pool.profile.goes_by_date
        lives = Lives.after_stories(self.manifest, self.selection, self.log, play, waits=by_date)
        await self._work_through(within(lives.drawn(), self.end_of_lives), live)
        await self._work_through(within(search.related_pairs(singles), self.end_of_pairs, is_new), attempt)
        swept = [it for it in stories if it.plan.story.swept]
        in_turn = zip_longest(search.drawn(lives.passed, fewest=1, most=2), search.drawn(swept))
        await self._work_through(within(filter(None, chain.from_iterable(in_turn)), 1, is_new), attempt)
