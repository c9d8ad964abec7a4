"""A step's events, or with no step the whole story's, arrive in reverse order."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from faultlab.faults.controls import Move, TrialControls
from faultlab.faults.deliveries.late import ORDER_FIX, Late, each_late
from faultlab.faults.fault import Candidate, Fault, at_step, split
from faultlab.faults.points import Place, StoryPoints


@dataclass(frozen=True)
class Reverse(Fault):
    kind = "reverse"
    axis = "reconciliation"
    title = "Reversing the events of the {step} step"
    fix = ORDER_FIX
    reaches_by = "events"
    needs_every_event = True

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        for step in story.bursts:
            # Ignored events too. One that comes first for once may turn out to have work to do.
            if len(story.whole_bursts[step]) > 1:
                yield Candidate(cls(step), Place(story.action(step)))
        if len(story.bursts) > 1:
            yield Candidate(cls(""), Place(tuple(step.action for step in story.steps)))

    def site(self, place: Place, story: StoryPoints) -> Hashable:
        if not self.step:
            return self.kind, tuple(map(story.news, story.bursts)), story.truth_after()
        return self.kind, tuple(it.type for it in story.whole_bursts[self.step]), story.same_step(self.step)

    def span(self, steps: Sequence[str]) -> Sequence[str] | None:
        return [self.step] if self.step else None

    def arm(self, trial: TrialControls) -> None:
        def one_step(moves: list[Move]) -> list[Move] | None:
            sends, rest = split(moves)
            if len(sends) < 2:
                return None
            trial.strike(self, "These events arrive in reverse order")
            return [*reversed(sends), *rest]

        def whole_story(_: str, moves: list[Move]) -> list[Move]:
            sends, rest = split(moves)
            if sends and not trial.struck(self):
                trial.strike(self, "From here on, events are delayed and then arrive in reverse order")
            for send in sends:
                trial.defer(replace(send, note="late"), first=True)
            return rest

        if self.step:
            at_step(self, trial, one_step)
        else:
            trial.hooks.arrange.append(whole_story)

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        steps = [self.step] if self.step else list(story.bursts)
        for step in steps:
            yield from each_late(story, step)
        if not self.step:
            yield from (kind(step) for kind in (Late, Reverse) for step in steps)

    def describe(self) -> str:
        return super().describe() if self.step else "Reversing all events"
