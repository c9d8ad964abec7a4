"""An event changes places with the next one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from faultlab.faults.controls import Move, Send, TrialControls
from faultlab.faults.deliveries.late import ORDER_FIX, Late
from faultlab.faults.fault import Candidate, Fault, at_step
from faultlab.faults.points import StoryPoints


@dataclass(frozen=True)
class Swap(Fault):
    kind = "swap"
    axis = "reconciliation"
    title = "{on}, overtaken by the next event,"
    fix = ORDER_FIX
    reaches_by = "events"

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        for sent, place in story.events():
            if sent != story.bursts[sent.step][-1]:
                yield Candidate(cls(sent.step, sent.type, sent.nth), place)

    def arm(self, trial: TrialControls) -> None:
        def swap(moves: list[Move]) -> list[Move] | None:
            for place, (first, second) in enumerate(pairwise(moves)):
                if not (isinstance(first, Send) and isinstance(second, Send)):
                    continue
                if (first.type, first.nth) == (self.on, self.nth):
                    trial.strike(self, f"{second.type} overtakes {first.type}")
                    return [*moves[:place], second, first, *moves[place + 2 :]]
            return None

        at_step(self, trial, swap)

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        yield Late(self.step, self.on, self.nth)
