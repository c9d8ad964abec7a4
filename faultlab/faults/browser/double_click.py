"""The customer sends the same request twice at once."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

from faultlab.faults.controls import A, TrialControls
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.points import Place, StoryPoints
from graders.history import Requested, entries


@dataclass(frozen=True)
class DoubleClick(Fault):
    kind = "double_click"
    axis = "idempotence"
    title = "A double click on {on}"
    fix = "Take a lock per purchase, and derive Stripe's idempotency key from the purchase, not from the request."
    disrupts = True

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        for asked in entries(story.history, Requested):
            if asked.asks_for != "account" and story.has(asked.step):
                yield Candidate(cls(asked.step, asked.name), Place(story.action(asked.step)))

    def arm(self, trial: TrialControls) -> None:
        async def twice(step: str, send: Callable[[], Awaitable[A]]) -> A:
            if step != self.step or trial.struck(self):
                return await send()
            trial.strike(self, "The customer double-clicks")
            first, second = await trial.together(self, send, send)
            return second if second.ok else first

        trial.hooks.request.append(twice)
