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
    on_item = [{"discount": it} for it in subscriptions.item(subscription)["discounts"]]
    present = {
        "items": [{"price": subscriptions.price_id(subscription), "quantity": 1, "discounts": on_item}],
        "discounts": discounts,
        "start_date": began,
        "end_date": subscriptions.period_end(subscription),
    }
    coming = {
        "items": [{"price": price_id, "quantity": 1, "discounts": on_item}],
        "discounts": discounts,
        "duration": {"interval": "month", "interval_count": 1},
        "proration_behavior": "none",
    }
    api.subscription_schedules.update(
        schedule["id"],
        {"phases": [present, coming], "end_behavior": "release", "proration_behavior": "none"},
    )


def keeps_discounts(subscription: Object) -> bool:
    """Staff may have given or withdrawn one since the change was scheduled."""
    coming = subscription["schedule"]["phases"][-1]
    named = {it["discount"] for it in coming["discounts"] + coming["items"][0]["discounts"]}
    # An entry without an id is yet to be redeemed, and stays as it was planned.
    return None in named or named == {*subscription["discounts"], *subscriptions.item(subscription)["discounts"]}


def carry_discounts(subscription: Object) -> None:
    """A change to the subscription's discounts reaches only the present phase of its schedule."""
    price_id = subscriptions.next_price_id(subscription)
    if not price_id or subscription["status"] == "trialing" or subscriptions.is_ending(subscription):
        return
    at_renewal = subscription["schedule"]["phases"][-1]["start_date"] == subscriptions.period_end(subscription)
    if at_renewal and not keeps_discounts(subscription):
        change_at_renewal(subscription, price_id)


def drop(subscription: Object) -> None:
    if subscription["schedule"]:
        api.subscription_schedules.release(subscription["schedule"]["id"])
