"""SIGKILL just before or just after a commit."""

from collections.abc import Iterator
from dataclasses import dataclass

from faultlab.app import Action
from faultlab.faults.controls import TrialControls
from faultlab.faults.crashes.crash_at_call import CRASH_FIX
from faultlab.faults.fault import Fault
from faultlab.faults.points import StoryPoints
from faultlab.faults.services.at_moment import AtMoment
from faultlab.faults.services.write_fails import failures_near


@dataclass(frozen=True)
class CrashAtCommit(AtMoment):
    kind = "crash_at_commit"
    title = "A crash"
    fix = CRASH_FIX
    restarts = True

    @classmethod
    def moments(cls, story: StoryPoints) -> list[str]:
        return ["commit", "committed"]

    async def act(self, trial: TrialControls) -> Action:
        await trial.crash()
        # A commit that is still on its way to the server must not arrive.
        return Action.FAIL if self.moment == "commit" else Action.PROCEED

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        return failures_near(self, story)
