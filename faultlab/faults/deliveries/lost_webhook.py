"""A step's events never arrive. Harsh, unless the app has a reconcile job to make up for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from faultlab.faults.fault import Candidate, Fault, at_step, split
from faultlab.faults.stage import Move, Stage
from faultlab.faults.survey import Place, Survey
from graders.scoring import Axis


@dataclass(frozen=True)
class LostWebhook(Fault):
    kind = "lost_webhook"
    axis: ClassVar[Axis] = "recovery"
    title = "Losing the events of the {step} step"
    fix = "Reconcile from time to time against Stripe's lists, and ask Stripe before you expire an order."
    restarts = True

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for step in survey.bursts:
            place = Place(survey.action(step), rank=int(step == "signup"))
            yield Candidate(cls(step), place, ends=True, harsh=not survey.can.reconcile)

    def arm(self, stage: Stage) -> None:
        def lose(moves: list[Move]) -> list[Move] | None:
            sends, rest = split(moves)
            if not sends:
                return None
            self.strike(stage)
            stage.lose_events()
            return rest

        at_step(self, stage, lose)

    def strike(self, stage: Stage) -> None:
        stage.strike(self, "These events never arrive")
