"""The customer pays and closes the tab."""

from collections.abc import Iterator
from dataclasses import dataclass

from faultlab.faults.controls import Move, TrialControls, Visit
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.points import Place, StoryPoints


@dataclass(frozen=True)
class NoReturn(Fault):
    """Holds for the whole story, so it names no step."""

    step: str = ""

    kind = "no_return"
    axis = "reconciliation"
    title = "Paying and never loading the return page"
    fix = "The webhook alone must be able to fulfil."
    uncovers = True
    needs_return = True
    per_point = False

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        if story.visits():
            yield Candidate(cls(), Place(tuple(step.action for step in story.steps)))

    def arm(self, trial: TrialControls) -> None:
        def skip(_: str, moves: list[Move]) -> list[Move]:
            kept: list[Move] = [move for move in moves if not isinstance(move, Visit)]
            if len(kept) < len(moves):
                trial.strike(self, "The customer never loads the return page")
            return kept

        trial.hooks.arrange.append(skip)
