"""The customer loads the return page again, at once and after the rest of the story."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from faultlab.faults.fault import Candidate, Fault, at_step
from faultlab.faults.stage import Do, Move, Stage, Visit
from faultlab.faults.survey import Place, Survey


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
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for step in survey.visits():
            yield Candidate(cls(step), Place((survey.action(step), survey.tail(step))))

    def arm(self, stage: Stage) -> None:
        async def reload(visit: Visit) -> None:
            stage.strike(self, "The customer reloads the return page")
            await stage.play(visit)

        def twice(moves: list[Move]) -> list[Move] | None:
            for move in moves:
                if isinstance(move, Visit):
                    stage.defer(Do(partial(reload, move)))
                    return [*moves, Do(partial(reload, move))]
            return None

        at_step(self, stage, twice)
