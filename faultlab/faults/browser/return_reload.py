"""The customer loads the return page again, at once and after the rest of the story."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from faultlab.faults.controls import Do, Move, TrialControls, Visit
from faultlab.faults.fault import Candidate, Fault, at_step
from faultlab.faults.points import Place, StoryPoints


@dataclass(frozen=True)
class ReturnReload(Fault):
    kind = "return_reload"
    axis = "idempotence"
    title = "Reloading the return page"
    fix = "Record fulfilment against the session id, and do nothing when it is already there."
    needs_return = True
    per_point = False
    reaches_by = "return page"
    repeats = True

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        for step in story.visits():
            yield Candidate(cls(step), Place((story.action(step), story.tail(step))))

    def arm(self, trial: TrialControls) -> None:
        async def reload(visit: Visit) -> None:
            trial.strike(self, "The customer reloads the return page")
            await trial.play(visit)

        def twice(moves: list[Move]) -> list[Move] | None:
            for move in moves:
                if isinstance(move, Visit):
                    trial.defer(Do(partial(reload, move)))
                    return [*moves, Do(partial(reload, move))]
            return None

        at_step(self, trial, twice)
