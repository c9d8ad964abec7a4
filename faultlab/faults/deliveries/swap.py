"""An event changes places with the next one."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from faultlab.faults.controls import Move, Send, TrialControls
from faultlab.faults.deliveries.late import ORDER_FIX, Late
from faultlab.faults.fault import Candidate, Fault, at_step, split
from faultlab.faults.points import Place, StoryPoints


@dataclass(frozen=True)
class Swap(Fault):
    kind = "swap"
    axis = "reconciliation"
    title = "{on}, overtaken by the next event,"
    stays_in_step = True
    fix = ORDER_FIX
    reaches_by = "events"
    needs_every_event = True

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        for sent, place in story.events():
            if sent != story.bursts[sent.step][-1]:
                yield Candidate(cls(sent.step, sent.type, sent.nth), place)

    def site(self, place: Place, story: StoryPoints) -> Hashable:
        return self.kind, self.on, self.nth, story.same_step(self.step)

    def arm(self, trial: TrialControls) -> None:
        def swap(moves: list[Move]) -> list[Move] | None:
            for place, first in enumerate(moves):
                if not (isinstance(first, Send) and (first.type, first.nth) == (self.on, self.nth)):
                    continue
                if later := split(list(takewhile(lambda move: isinstance(move, Send), moves[place + 1 :])))[0]:
                    # The very next delivery may be only the same event on its way to another endpoint.
                    count = next((at for at, it in enumerate(later, 1) if it.endpoint == first.endpoint), len(later))
                    trial.strike(self, f"{later[count - 1].type} overtakes {first.type}")
                    return [*moves[:place], *later[:count], first, *moves[place + count + 1 :]]
            return None

        at_step(self, trial, swap)

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        yield Late(self.step, self.on, self.nth)
