"""Changes that wait for the next renewal, which Stripe keeps in a subscription schedule."""

from hub.memberships import subscriptions
from hub.payments.gateway import Object, api, plain


def change_at_renewal(subscription: Object, price_id: str) -> None:
    """Takes the place of any change that was waiting."""
    schedule = subscription["schedule"] or plain(
        api.subscription_schedules.create({"from_subscription": subscription["id"]})
    )
    began = schedule["current_phase"]["start_date"]
    # A phase has only the discounts that it names.
    discounts = [{"discount": it} for it in subscription["discounts"]]
    present = {
        "items": [{"price": subscriptions.price_id(subscription), "quantity": 1}],
        "discounts": discounts,
        "start_date": began,
        "end_date": subscriptions.period_end(subscription),
    }
    coming = {
        "items": [{"price": price_id, "quantity": 1}],
        "discounts": discounts,
        "duration": {"interval": "month", "interval_count": 1},
        "proration_behavior": "none",
    }
    api.subscription_schedules.update(
        schedule["id"],
        {"phases": [present, coming], "end_behavior": "release", "proration_behavior": "none"},
    )


def drop(subscription: Object) -> None:
    if subscription["schedule"]:
        api.subscription_schedules.release(subscription["schedule"]["id"])
