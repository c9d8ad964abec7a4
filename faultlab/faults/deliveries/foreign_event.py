"""Somebody else buys something else from the same Stripe account."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from faultlab.faults.controls import Do, TrialControls, Unpaid
from faultlab.faults.fault import Candidate, Fault, at_step
from faultlab.faults.points import Place, StoryPoints
from faultlab.twin import outside
from faultlab.twin.core import Twin


@dataclass(frozen=True)
class ForeignEvent(Fault):
    kind = "foreign_event"
    axis = "reconciliation"
    title = "Another person's purchase on the same Stripe account"
    fix = (
        "Act only on objects that the app made: match the id that you stored, never an amount or "
        "the latest order, and check the price. Answer 2xx to the rest."
    )
    per_point = False
    reaches_by = "events"

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        if story.bursts and (opened := story.first_unpaid()):
            yield Candidate(cls(opened.step), Place(story.steps[1].do))

    def arm(self, trial: TrialControls) -> None:
        async def intrude() -> None:
            if unpaid := trial.unpaid():
                trial.strike(self, self.describe())
                email = await trial.watch_stranger()
                with trial.as_stranger():
                    self.purchase(trial.twin, unpaid, email)

        at_step(self, trial, lambda moves: [*moves, Do(intrude)])

    def purchase(self, twin: Twin, unpaid: Unpaid, email: str) -> None:
        like = twin.get(unpaid.id)
        session = buy_elsewhere(twin, like, email)
        if session["subscription"]:
            # That one stays live, for an app that asks Stripe how it stands. Another shows the events of an end.
            twin.call("DELETE", f"/v1/subscriptions/{buy_elsewhere(twin, like)['subscription']}")
        else:
            twin.call("POST", "/v1/refunds", {"payment_intent": session["payment_intent"], "amount": 1})


def buy_elsewhere(
    twin: Twin, like: dict[str, Any] | None = None, email: str = "stranger@example.net", **more: Any
) -> dict[str, Any]:
    """Pay, as through a Payment Link, for an unrelated product that costs as much as `like`."""
    like = like or {}
    mode = "subscription" if like.get("mode") == "subscription" else "payment"
    price = {
        "currency": like.get("currency") or "usd",
        "unit_amount": like.get("amount_total") or like.get("amount") or 1900,
        "product_data": {"name": "Something else"},
        **({"recurring": {"interval": "month"}} if mode == "subscription" else {}),
    }
    order = {"mode": mode, "line_items": [{"price_data": price, "quantity": 1}], **more}
    session = twin.call("POST", "/v1/checkout/sessions", {"success_url": "https://example.net/", **order})
    outside.pay_checkout(twin, session["id"], "pm_card_visa", email)
    return twin.call("GET", f"/v1/checkout/sessions/{session['id']}")
