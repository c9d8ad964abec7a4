"""A step's events never arrive. Harsh, unless the app has a reconcile job to make up for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from faultlab.faults.controls import Move, TrialControls
from faultlab.faults.fault import Candidate, Fault, at_step, split
from faultlab.faults.points import Place, StoryPoints
from graders.scoring import Axis


@dataclass(frozen=True)
class LostWebhook(Fault):
    kind = "lost_webhook"
    axis: ClassVar[Axis] = "recovery"
    title = "Losing the events of the {step} step"
    fix = "Reconcile from time to time against Stripe's lists, and ask Stripe before you expire an order."
    restarts = True
    needs_reconcile = True

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        for step in story.bursts:
            place = Place(story.action(step), rank=int(story.kind(step).signs_up))
            yield Candidate(cls(step), place, ends=True, harsh=not story.can.reconcile)

    def arm(self, trial: TrialControls) -> None:
        def lose(moves: list[Move]) -> list[Move] | None:
            sends, rest = split(moves)
            if not sends:
                return None
            self.strike(trial)
            trial.lose_events()
            return rest

        at_step(self, trial, lose)

    def strike(self, trial: TrialControls) -> None:
        trial.strike(self, "These events never arrive")
