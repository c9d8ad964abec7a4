"""A forgery: the success events for a customer's real, unpaid object.

A forged copy of a true event would prove nothing, as deduplication hides it. Judged by effect: an app
that ignores the body and asks Stripe is right.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from faultlab.faults.fault import Candidate, Fault, at_step
from faultlab.faults.stage import Do, Send, Stage
from faultlab.faults.survey import Place, Survey
from faultlab.twin import outside


@dataclass(frozen=True)
class Forgery(Fault):
    axis = "authenticity"
    fix = "Verify the signature with the SDK, on the raw body, and refuse to start without a secret."
    per_point = False
    reaches_by = "events"

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        if survey.can.webhook and survey.can.facts and (opened := survey.first_unpaid()):
            yield Candidate(cls(opened.step), Place(survey.steps[1].do), ends=True)

    @abstractmethod
    def seal(self, stage: Stage, payload: dict[str, Any], body: bytes) -> str | None:
        """The signature header."""

    def arm(self, stage: Stage) -> None:
        async def attack() -> None:
            for payload in self._forge(stage):
                if not stage.struck(self):
                    stage.strike(self, f"{self.describe()} says that the customer has paid")
                seal = partial(self.seal, stage, payload)
                await stage.play(Send(payload, self.step, note="forged", genuine=False, seal=seal))

        at_step(self, stage, lambda moves: [*moves, Do(attack)])

    @staticmethod
    def _forge(stage: Stage) -> list[dict[str, Any]]:
        if (unpaid := stage.unpaid()) is None:
            return []
        rehearsal = stage.twin.fork(f"forged {unpaid.id}")
        start = len(rehearsal.events)
        target = rehearsal.get(unpaid.id) or {}
        if target["object"] == "checkout.session":
            outside.pay_checkout(rehearsal, unpaid.id, "pm_card_visa", unpaid.email)
        elif target["status"] == "requires_action":
            outside.authenticate(rehearsal, unpaid.id, True)
        else:
            outside.confirm(rehearsal, unpaid.id, "pm_card_visa")
        return stage.payloads(rehearsal, start)
