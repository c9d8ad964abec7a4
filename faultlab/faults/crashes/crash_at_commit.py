"""SIGKILL just before or just after a commit."""

from collections.abc import Iterator
from dataclasses import dataclass

from faultlab.app import Action
from faultlab.faults.controls import TrialControls
from faultlab.faults.crashes.crash import Crash
from faultlab.faults.deliveries.late import sent_again
from faultlab.faults.fault import Fault
from faultlab.faults.points import StoryPoints
from faultlab.faults.services.at_moment import AtMoment
from faultlab.faults.services.write_fails import failures_near
from graders.history import Wrote


@dataclass(frozen=True)
class CrashAtCommit(Crash, AtMoment):
    kind = "crash_at_commit"
    title = "A crash"

    @classmethod
    def can_happen(cls, wrote: Wrote, actions: tuple[Action, ...]) -> bool:
        return wrote.moment != "write"

    async def act(self, trial: TrialControls) -> Action:
        await trial.crash(self.process)
        # A commit that is still on its way to the server must not arrive.
        return Action.FAIL if self.moment == "commit" else Action.PROCEED

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        yield from failures_near(self, story)
        for wrote, _ in story.moments("commit"):
            if (wrote.step, wrote.table, wrote.nth, wrote.moment) == (self.step, self.on, self.nth, self.moment):
                yield from sent_again(story, self.step, wrote.cause)
        yield from super().simpler(story)
