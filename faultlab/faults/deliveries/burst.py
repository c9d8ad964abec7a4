"""All of a step's events are inside the app at the same time."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial

from faultlab.faults.controls import Do, Move, Send, TrialControls
from faultlab.faults.deliveries.late import each_late
from faultlab.faults.fault import Candidate, Fault, at_step, split
from faultlab.faults.points import Place, StoryPoints


@dataclass(frozen=True)
class Burst(Fault):
    kind = "burst"
    axis = "idempotence"
    title = "Sending the events of the {step} step at once"
    races = orders_by_chance = True
    stays_in_step = True
    fix = "Sibling events race. Upsert atomically on the Stripe id, or take a lock per object."
    per_point = False
    reaches_by = "events"

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        for step, burst in story.bursts.items():
            if len(burst) > 1:
                yield Candidate(cls(step), Place(story.action(step)))

    def site(self, place: Place, story: StoryPoints) -> Hashable:
        return self.kind, self.on, self.nth, story.same_step(self.step)

    def arm(self, trial: TrialControls) -> None:
        async def release(sends: list[Send]) -> None:
            trial.strike(self, f"Stripe sends these {len(sends)} events at once")
            await trial.together(self, *(partial(trial.play, send) for send in sends))

        def gather(moves: list[Move]) -> list[Move] | None:
            sends, rest = split(moves)
            return [Do(partial(release, sends)), *rest] if len(sends) > 1 else None

        at_step(self, trial, gather)

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        return each_late(story, self.step)
