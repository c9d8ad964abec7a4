"""The customer opens the return page without paying."""

from collections.abc import Iterator
from dataclasses import dataclass

from faultlab.faults.controls import Move, TrialControls, Visit
from faultlab.faults.fault import Candidate, Fault, at_step
from faultlab.faults.points import Place, StoryPoints


@dataclass(frozen=True)
class UnpaidReturn(Fault):
    kind = "unpaid_return"
    axis = "authenticity"
    title = "Opening the return page without paying"
    fix = "Retrieve the session or intent, and check its status, amount and owner before you fulfil."
    needs_return = True
    per_point = False
    reaches_by = "return page"

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        if (opened := story.first_unpaid()) and opened.return_page and story.can.facts:
            yield Candidate(cls(opened.step), Place(story.steps[1].do), ends=True)

    def arm(self, trial: TrialControls) -> None:
        def visit(moves: list[Move]) -> list[Move] | None:
            unpaid = trial.unpaid()
            if unpaid is None or unpaid.return_path is None:
                return None
            trial.strike(self, "The customer opens the return page without paying")
            return [*moves, Visit(self.step, unpaid.who, unpaid.return_path)]

        at_step(self, trial, visit)
