"""A commit takes long enough for a worker to run the job that was queued inside its transaction."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from faultlab.app import Action
from faultlab.faults.controls import TrialControls
from faultlab.faults.fault import Candidate
from faultlab.faults.points import StoryPoints
from faultlab.faults.services.at_moment import AtMoment
from graders.history import Wrote, entries


@dataclass(frozen=True)
class SlowCommit(AtMoment):
    kind = "slow_commit"
    title = "A delay"
    fix = "Queue the job after the commit, or through an outbox. A worker may start before the transaction ends."
    abrupt = False
    most = 6

    @classmethod
    def can_happen(cls, wrote: Wrote, actions: tuple[Action, ...]) -> bool:
        return wrote.moment == "commit" and (Action.FAIL in actions or _is_in_redis(wrote))

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        """Only where the same request has already written to another database, or to what may be a queue."""
        written: dict[tuple[str, str], list[Wrote]] = defaultdict(list)
        points, has_worker = set(), any(it.startswith("worker") for it in story.can.processes)
        for wrote in entries(story.history, Wrote):
            earlier = written[wrote.step, wrote.cause]
            if _is_in_redis(wrote):
                may_have_queued = has_worker and any(_is_in_redis(it) and it.table != wrote.table for it in earlier)
            else:
                may_have_queued = any(it.link != wrote.link for it in earlier)
            if wrote.moment == "commit" and may_have_queued:
                points.add((wrote.step, wrote.table, wrote.nth))
            earlier.append(wrote)
        return (it for it in super().sweep(story) if (it.fault.step, it.fault.on, it.fault.nth) in points)

    async def act(self, trial: TrialControls) -> Action:
        await trial.until_idle()
        return Action.PROCEED


def _is_in_redis(wrote: Wrote) -> bool:
    return wrote.table.startswith("redis ")
