"""Runs the trials that show which event types the app does nothing about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from faultlab import waits
from faultlab.engine.execution.pool import Pool
from faultlab.engine.outcome import STORY, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning import ignored_events
from faultlab.engine.planning.sweep import Sweep
from faultlab.engine.tasks import all_of


@dataclass
class EventProbes:
    pool: Pool
    sweep: Sweep
    pace: float
    """Zero unless the app works in the background."""

    async def ignored(self, stories: Sequence[Outcome], played: Sequence[Outcome]) -> frozenset[str]:
        """`played` is every trial so far."""
        if not self._can_tell:
            return frozenset()
        seeming = await self._without_work_when_paced(stories) if self.pace else ignored_events.without_work(played)
        return ignored_events.after(await self._play(ignored_events.late(stories, seeming, self.sweep)), seeming)

    async def seemingly_ignored(self, stories: Sequence[Outcome]) -> frozenset[str]:
        """Enough to choose a likely point, and not to leave any out."""
        if not self._can_tell:
            return frozenset()
        return ignored_events.without_work(
            await self._play(ignored_events.on_time(stories, self.sweep)) if self.pace else stories
        )

    @property
    def _can_tell(self) -> bool:
        return self.pool.profile.sees_writes and self.pace <= waits.PACE[1]

    async def _without_work_when_paced(self, stories: Sequence[Outcome]) -> frozenset[str]:
        tried: list[Outcome] = []
        on_time = list(ignored_events.on_time(stories, self.sweep))
        # One story is enough to show that an app stores every event, or is never idle.
        for plans in (on_time[:1], [*on_time[1:], *ignored_events.reversed_in_each_step(stories, self.sweep)]):
            tried += await self._play(plans)
            if not (all(it.passed for it in tried) and ignored_events.without_work(tried)):
                return frozenset()
        return ignored_events.without_work(tried)

    async def _play(self, plans: Iterable[Plan]) -> list[Outcome]:
        care = replace(STORY, hasty=True, probes=True, pace=self.pace)
        return await all_of(self.pool.run(plan, care) for plan in plans)
