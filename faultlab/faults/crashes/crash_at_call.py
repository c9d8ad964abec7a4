"""SIGKILL as the app calls Stripe. The call never takes effect."""

from collections.abc import Iterator
from dataclasses import dataclass

from faultlab.faults.api.at_call import AtCall
from faultlab.faults.api.rate_limit import RateLimit
from faultlab.faults.controls import Proceed, TrialControls
from faultlab.faults.crashes.crash import Crash
from faultlab.faults.deliveries.late import sent_again
from faultlab.faults.fault import Fault
from faultlab.faults.points import StoryPoints
from faultlab.twin.wire import Reply


@dataclass(frozen=True)
class CrashAtCall(Crash, AtCall):
    kind = "crash_at_call"
    title = "A crash on calling {on}"
    can_last = False

    async def answer(self, trial: TrialControls, proceed: Proceed) -> Reply | None:
        await trial.crash(self.process)
        return None

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        yield from super().simpler(story)
        for call, _ in story.calls():
            if (call.step, call.route, call.nth) == (self.step, self.on, self.nth):
                yield from sent_again(story, self.step, call.cause)

    @staticmethod
    def includes() -> tuple[type[AtCall], ...]:
        return (RateLimit,)
