"""Search does not show objects made in the last minute."""

from collections.abc import Iterator
from dataclasses import dataclass

from faultlab.faults.controls import Call, Proceed, TrialControls
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.points import Place, StoryPoints
from faultlab.stories import Step
from faultlab.twin.wire import Reply


@dataclass(frozen=True)
class SearchLag(Fault):
    step: str = ""

    kind = "search_lag"
    axis = "reconciliation"
    title = "Search lagging a minute behind"
    fix = "Store Stripe's ids yourself. Search cannot read your own writes, so never base find-or-create on it."

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        if any(call.route.endswith("/search") for call, _ in story.calls()):
            yield Candidate(cls(), Place(tuple(step.action for step in story.steps)))

    def arm(self, trial: TrialControls) -> None:
        async def lag(_: Step) -> None:
            trial.twin.search_lag = 60

        async def catch_up() -> None:
            trial.twin.search_lag = 0

        async def notice(call: Call, proceed: Proceed) -> Reply | None:
            if trial.twin.search_lag and call.route.endswith("/search"):
                trial.strike(self, f"{call.route} does not show the last minute's objects")
            return await proceed()

        trial.hooks.before_step.append(lag)
        trial.hooks.call.append(notice)
        trial.hooks.lift.append(catch_up)
