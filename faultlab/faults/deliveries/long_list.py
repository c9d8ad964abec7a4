"""A lost payment lies beyond the first page of every list that a reconcile job might read."""

from collections.abc import Iterator
from dataclasses import dataclass

from faultlab.faults.controls import TrialControls
from faultlab.faults.deliveries.foreign_event import buy_elsewhere
from faultlab.faults.deliveries.lost_webhook import LostWebhook
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.points import Place, StoryPoints
from faultlab.stories import flow_of

_LONGEST_PAGE = 100


@dataclass(frozen=True)
class LongList(LostWebhook):
    kind = "long_list"
    axis = "reconciliation"
    title = "Losing the events of the {step} step before 101 other purchases"
    fix = "Follow has_more through every page, on embedded lists too."
    spoils = True

    on: str = "payment"
    """The other purchases' Checkout mode."""

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        if story.can.reconcile and (step := story.first_payment) and not step.how:
            mode = str(flow_of(story.steps).wish)
            yield Candidate(cls(step.name, mode), Place(mode), ends=True)

    def strike(self, trial: TrialControls) -> None:
        trial.strike(self, f"These events never arrive, and {_LONGEST_PAGE + 1} other people buy something")
        with trial.as_stranger(delivered=False):
            for _ in range(_LONGEST_PAGE + 1):
                buy_elsewhere(trial.twin, {"mode": self.on})

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        yield LostWebhook(self.step)
