"""The same event arrives twice in a row."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from faultlab.faults.fault import Candidate, Fault, at_event
from faultlab.faults.stage import Do, Send, Stage
from faultlab.faults.survey import Survey


@dataclass(frozen=True)
class Duplicate(Fault):
    kind = "duplicate"
    axis = "idempotence"
    title = "A repeated {on}"
    fix = (
        "Put a unique constraint on the business key (the payment, refund or invoice id), "
        "and write it in the same transaction as the effect."
    )
    reaches_by = "events"
    repeats = True

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for sent, place in survey.events():
            yield Candidate(cls(sent.step, sent.type, sent.nth), place)

    def arm(self, stage: Stage) -> None:
        at_event(self, stage, lambda send: [send, Do(partial(self.repeat, stage, send))])

    async def repeat(self, stage: Stage, send: Send) -> None:
        stage.strike(self, f"Stripe sends {self.on} again")
        await stage.play(send)

    def simpler(self, survey: Survey) -> Iterator[Fault]:
        if type(self) is not Duplicate:
            yield Duplicate(self.step, self.on, self.nth)
