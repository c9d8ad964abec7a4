"""Two changes happen in one second, so `created` cannot order their events."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from faultlab.faults.deliveries.late import Late
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.stage import Stage
from faultlab.faults.survey import Place, Survey
from faultlab.stories import Step


@dataclass(frozen=True)
class Tie(Fault):
    kind = "tie"
    axis = "reconciliation"
    title = "The {step} step, in the same second as the one before,"
    fix = "event.created is in whole seconds, and neither < nor <= is right in both orders. On a tie, fetch the object."
    reaches_by = "events"

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for first, second in pairwise(survey.steps):
            if first.who == second.who and not second.jumps and {first.name, second.name} <= survey.bursts.keys():
                pair = (first.action, second.action)
                yield Candidate(cls(second.name), Place(pair), ends=True)
                yield Candidate(cls(second.name), Place((*pair, "reversed")), (Late(first.name),), ends=True)

    def arm(self, stage: Stage) -> None:
        def tie(step: Step) -> None:
            if step.name == self.step:
                stage.strike(self, "The next step happens within the same second")
                stage.tie(step.name)

        stage.hooks.before_step.append(tie)
