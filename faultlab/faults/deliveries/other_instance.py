"""A step's events go to another instance than the customer's requests did.

With one instance in the manifest it is harsh: a second is started for it, and for the faults that race or repeat.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from faultlab.faults.browser.double_click import DoubleClick
from faultlab.faults.browser.return_race import ReturnRace
from faultlab.faults.controls import TrialControls
from faultlab.faults.deliveries.duplicate import Duplicate
from faultlab.faults.deliveries.simultaneous import Simultaneous
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.points import Place, StoryPoints
from faultlab.stories import Step


@dataclass(frozen=True)
class OtherInstance(Fault):
    kind = "other_instance"
    axis = "idempotence"
    title = "A second instance of the app"
    fix = "Keep orders, processed keys and locks in the database or in Redis, and not in one process's memory."
    per_point = False
    reaches_by = "events"
    most = 24

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        harsh = story.can.instances == 1
        if harsh and not story.can.shares_state:
            return
        for step in story.bursts:
            yield Candidate(cls(step), Place(story.action(step), int(not story.kind(step).pays)), harsh=harsh)
        for kind in (Simultaneous, Duplicate, ReturnRace, DoubleClick) if harsh else ():
            for it in kind.sweep(story):
                place = it.place.like(kind.kind)
                yield replace(it, fault=cls(it.fault.step), place=place, helpers=(it.fault,), harsh=True)

    def arm(self, trial: TrialControls) -> None:
        async def switch(step: Step) -> None:
            if step.name == self.step and await trial.use_other_instance(step.name):
                trial.strike(self, "The next events go to a second instance of the app")

        trial.hooks.before_step.append(switch)
