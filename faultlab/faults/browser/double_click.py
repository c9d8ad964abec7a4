"""The customer sends the same request twice at once."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.stage import A, Stage
from faultlab.faults.survey import Place, Survey
from graders.history import Requested, entries


@dataclass(frozen=True)
class DoubleClick(Fault):
    kind = "double_click"
    axis = "idempotence"
    title = "A double click on {on}"
    fix = "Take a lock per purchase, and derive Stripe's idempotency key from the purchase, not from the request."
    disrupts = True

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for asked in entries(survey.history, Requested):
            if asked.name != "signup" and survey.has(asked.step):
                yield Candidate(cls(asked.step, asked.name), Place(survey.action(asked.step)))

    def arm(self, stage: Stage) -> None:
        async def twice(step: str, send: Callable[[], Awaitable[A]]) -> A:
            if step != self.step or stage.struck(self):
                return await send()
            stage.strike(self, "The customer double-clicks")
            first, second = await stage.together(self, send, send)
            return second if second.ok else first

        stage.hooks.request.append(twice)
