"""All of a step's events are inside the app at the same time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from faultlab.faults.deliveries.late import each_late
from faultlab.faults.fault import Candidate, Fault, at_step, split
from faultlab.faults.stage import Do, Move, Send, Stage
from faultlab.faults.survey import Place, Survey


@dataclass(frozen=True)
class Burst(Fault):
    kind = "burst"
    axis = "idempotence"
    title = "Sending the events of the {step} step at once"
    fix = "Sibling events race. Upsert atomically on the Stripe id, or take a lock per object."
    per_point = False
    reaches_by = "events"

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for step, burst in survey.bursts.items():
            if len(burst) > 1:
                yield Candidate(cls(step), Place(survey.action(step)))

    def arm(self, stage: Stage) -> None:
        async def release(sends: list[Send]) -> None:
            stage.strike(self, f"Stripe sends these {len(sends)} events at once")
            await stage.together(self, *(partial(stage.play, send) for send in sends))

        def gather(moves: list[Move]) -> list[Move] | None:
            sends, rest = split(moves)
            return [Do(partial(release, sends)), *rest] if len(sends) > 1 else None

        at_step(self, stage, gather)

    def simpler(self, survey: Survey) -> Iterator[Fault]:
        return each_late(survey, self.step)
