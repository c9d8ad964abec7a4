"""The customer opens one purchase in two tabs and pays in both.

Harsh: Stripe does not ask an app to prevent this, and the customer did pay twice.
"""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

from faultlab.faults.controls import A, Do, TrialControls
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.points import Place, StoryPoints
from faultlab.twin import outside
from graders.history import Requested, entries


@dataclass(frozen=True)
class BothPaid(Fault):
    kind = "both_paid"
    axis = "idempotence"
    title = "Paying one purchase in two tabs"
    fix = "Reuse the open Checkout Session, or expire it before you create another."

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        opened = story.first_unpaid()
        if opened and [(it.kind.pays, it.how) for it in story.after(opened.step)] == [(True, "")]:
            for asked in entries(story.history, Requested):
                if asked.step == opened.step:
                    yield Candidate(cls(asked.step, asked.name), Place(asked.name), harsh=True)

    def arm(self, trial: TrialControls) -> None:
        start = len(trial.twin.created)

        async def twice(step: str, send: Callable[[], Awaitable[A]]) -> A:
            if step == self.step and not trial.struck(self):
                trial.strike(self, "The customer opens the same purchase in a second tab, and pays in both")
                await send()
            return await send()

        async def pay_the_rest() -> None:
            for made in map(trial.twin.get, trial.twin.created[start:]):
                if made and made["object"] == "checkout.session" and made["status"] == "open":
                    outside.pay_checkout(trial.twin, made["id"], "pm_card_visa", "second.tab@example.com")

        trial.hooks.request.append(twice)
        trial.defer(Do(pay_the_rest))
