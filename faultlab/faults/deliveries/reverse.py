"""A step's events, or with no step the whole story's, arrive in reverse order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from faultlab.faults.deliveries.late import ORDER_FIX, Late, each_late
from faultlab.faults.fault import Candidate, Fault, at_step, split
from faultlab.faults.stage import Move, Stage
from faultlab.faults.survey import Place, Survey


@dataclass(frozen=True)
class Reverse(Fault):
    kind = "reverse"
    axis = "reconciliation"
    title = "Reversing the events of the {step} step"
    fix = ORDER_FIX
    reaches_by = "events"

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for step, burst in survey.bursts.items():
            if len(burst) > 1:
                yield Candidate(cls(step), Place(survey.action(step)))
        if len(survey.bursts) > 1:
            yield Candidate(cls(""), Place(tuple(step.action for step in survey.steps)))

    def arm(self, stage: Stage) -> None:
        def one_step(moves: list[Move]) -> list[Move] | None:
            sends, rest = split(moves)
            if len(sends) < 2:
                return None
            stage.strike(self, "These events arrive in reverse order")
            return [*reversed(sends), *rest]

        def whole_story(_: str, moves: list[Move]) -> list[Move]:
            sends, rest = split(moves)
            if sends and not stage.struck(self):
                stage.strike(self, "From here on, events are delayed and then arrive in reverse order")
            for send in sends:
                stage.defer(replace(send, note="late"), first=True)
            return rest

        if self.step:
            at_step(self, stage, one_step)
        else:
            stage.hooks.arrange.append(whole_story)

    def simpler(self, survey: Survey) -> Iterator[Fault]:
        steps = [self.step] if self.step else list(survey.bursts)
        for step in steps:
            yield from each_late(survey, step)
        if not self.step:
            yield from (kind(step) for kind in (Late, Reverse) for step in steps)

    def describe(self) -> str:
        return super().describe() if self.step else "Reversing all events"
