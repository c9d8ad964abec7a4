"""An event, or all of a step's events, arrives after the rest of the story."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from faultlab.faults.browser.return_race import ReturnRace
from faultlab.faults.controls import Move, Send, TrialControls
from faultlab.faults.fault import THE_END, Candidate, Fault, at_event, at_step, split
from faultlab.faults.points import Place, StoryPoints

ORDER_FIX = (
    "Events come in any order. Fetch the object under a lock, or let states move only forward. "
    "If an event's parent is not there yet, fetch it or answer non-2xx."
)


@dataclass(frozen=True)
class Late(Fault):
    kind = "late"
    axis = "reconciliation"
    title = "A late {on}"
    fix = ORDER_FIX
    reaches_by = "events"

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        bursts = list(story.bursts.items())
        for step, burst in bursts[:-1]:
            if len(burst) > 1:
                yield Candidate(cls(step), Place((story.action(step), story.tail(step))))
        for sent, place in story.events(by_tail=True):
            if sent != bursts[-1][1][-1]:
                yield Candidate(cls(sent.step, sent.type, sent.nth), place)

    def site(self, place: Place, story: StoryPoints) -> Hashable:
        """All of a step's events are late in every story. One alone shows more only if a sibling could cover for it."""
        siblings = [it for it in story.news(self.step) if it != self.on]
        if not (self.on and siblings and place.work):
            return None
        tables = story.work.tables(self.step, self.on)
        may_be_covered = any(tables & story.work.tables(self.step, it) for it in siblings) or not tables
        return self.kind, self.on, story.same_step(self.step), may_be_covered and story.truth_after()

    def span(self, steps: Sequence[str]) -> Sequence[str] | None:
        return [*steps[steps.index(self.step) :], THE_END]

    def arm(self, trial: TrialControls) -> None:
        def one(send: Send) -> list[Move]:
            trial.strike(self, f"{self.on} is delayed")
            trial.defer(replace(send, note="late"))
            return []

        def every(moves: list[Move]) -> list[Move] | None:
            sends, rest = split(moves)
            if not sends:
                return None
            trial.strike(self, "These events are delayed")
            for send in sends:
                trial.defer(replace(send, note="late"))
            return rest

        if self.on:
            at_event(self, trial, one)
        else:
            at_step(self, trial, every)

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        if self.step in story.visits():
            # The return page now comes first, and that alone may be the cause.
            yield ReturnRace(self.step)
        if not self.on:
            yield from each_late(story, self.step)

    def describe(self) -> str:
        return super().describe() if self.on else f"Delaying the events of the {self.step} step"


def each_late(story: StoryPoints, step: str) -> Iterator[Fault]:
    return (Late(step, sent.type, sent.nth) for sent in story.bursts.get(step, ()))


def sent_again(story: StoryPoints, step: str, cause: str) -> Iterator[Fault]:
    """An event that got no answer comes again after its siblings, and that alone may be the cause."""
    return (it for it in each_late(story, step) if it.on == cause)
