"""Changing, cancelling and resuming a membership. Each begins from Stripe's state, so it can be asked for again."""

from collections.abc import Iterator
from contextlib import contextmanager

import stripe

from hub import locks
from hub.db import Row
from hub.errors import Conflict, PaymentNeeded
from hub.memberships import plans, schedules, subscriptions, sync
from hub.payments.gateway import Object, api


@contextmanager
def _changing(member: Row) -> Iterator[Object]:
    with locks.held(member["id"]):
        subscription = subscriptions.live(member["stripe_customer"]) if member["stripe_customer"] else None
        if subscription is None:
            raise Conflict("You have no membership.")
        yield subscription
        sync.refresh(member)


def change_plan(member: Row, plan: str) -> None:
    with _changing(member) as subscription:
        wanted = plans.offer(plan)
        if subscription["status"] not in ("active", "trialing"):
            raise Conflict("Please settle your open invoice first.")
        if subscriptions.is_ending(subscription):
            raise Conflict("Please resume your membership first.")
        present = plans.known(subscriptions.price_id(subscription))
        if wanted["plan"] == present["plan"]:
            schedules.drop(subscription)
        elif wanted["rank"] > present["rank"] or subscription["status"] == "trialing":
            _switch_now(subscription, wanted)
            schedules.drop(subscription)
        else:
            schedules.change_at_renewal(subscription, wanted["id"])


def _switch_now(subscription: Object, price: Row) -> None:
    try:
        api.subscriptions.update(
            subscription["id"],
            {
                "items": [{"id": subscriptions.item(subscription)["id"], "price": price["id"]}],
                "proration_behavior": "always_invoice",
                "payment_behavior": "error_if_incomplete",
            },
        )
    except stripe.CardError as error:
        raise PaymentNeeded("The card was declined.") from error


def cancel(member: Row) -> None:
    with _changing(member) as subscription:
        if subscription["status"] not in ("active", "trialing", "past_due"):
            api.subscriptions.cancel(subscription["id"])
        elif not subscriptions.ends_this_period(subscription):
            # Stripe does not let the end of a scheduled subscription be set.
            schedules.drop(subscription)
            api.subscriptions.update(subscription["id"], {"cancel_at_period_end": True})


def resume(member: Row) -> None:
    with _changing(member) as subscription:
        if subscription["cancel_at_period_end"]:
            api.subscriptions.update(subscription["id"], {"cancel_at_period_end": False})
        elif subscription["cancel_at"]:
            api.subscriptions.update(subscription["id"], {"cancel_at": ""})
