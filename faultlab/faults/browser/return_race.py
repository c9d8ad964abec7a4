"""The return page loads at the same time as one event, or with none named before them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from faultlab.faults.fault import Candidate, Fault, at_step
from faultlab.faults.stage import Do, Move, Send, Stage, Visit
from faultlab.faults.survey import Place, Survey


@dataclass(frozen=True)
class ReturnRace(Fault):
    kind = "return_race"
    axis = "idempotence"
    title = "The return page racing {on}"
    fix = "Let the page and the webhook call one fulfil function that is locked and idempotent."
    needs_return = True
    per_point = False
    reaches_by = "return page"

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for step in survey.visits():
            if step in survey.bursts:
                yield Candidate(cls(step), Place(survey.action(step)))
        for sent, place in survey.events():
            if sent.step in survey.visits():
                yield Candidate(cls(sent.step, sent.type, sent.nth), place)

    def arm(self, stage: Stage) -> None:
        async def race(send: Send, visit: Visit) -> None:
            stage.strike(self, f"The return page and {self.on} arrive at once")
            await stage.together(self, partial(stage.play, send), partial(stage.play, visit))

        def rearrange(moves: list[Move]) -> list[Move] | None:
            visit = next((move for move in moves if isinstance(move, Visit)), None)
            if visit is None:
                return None
            rest = [move for move in moves if move is not visit]
            if not self.on:
                stage.strike(self, "The return page loads before any event arrives")
                return [visit, *rest]
            for place, move in enumerate(rest):
                if isinstance(move, Send) and (move.type, move.nth) == (self.on, self.nth):
                    return [*rest[:place], Do(partial(race, move, visit)), *rest[place + 1 :]]
            return None

        at_step(self, stage, rearrange)

    def simpler(self, survey: Survey) -> Iterator[Fault]:
        if self.on:
            yield ReturnRace(self.step)

    def describe(self) -> str:
        return super().describe() if self.on else "The return page loading before the webhook"
