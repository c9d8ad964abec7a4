"""Reading a customer's subscriptions from Stripe."""

from hub.memberships import plans
from hub.payments.gateway import Object, api, every

ENDED = ("canceled", "incomplete_expired")


def item(subscription: Object) -> Object:
    first: Object = subscription["items"]["data"][0]
    return first


def price_id(subscription: Object) -> str:
    return str(item(subscription)["price"]["id"])


def period_end(subscription: Object) -> int:
    return int(item(subscription)["current_period_end"])


def is_ending(subscription: Object) -> bool:
    return bool(subscription["cancel_at_period_end"] or subscription["cancel_at"])


def ends_this_period(subscription: Object) -> bool:
    return is_ending(subscription) and (subscription["cancel_at"] or 0) <= period_end(subscription)


def memberships(customer: str) -> list[Object]:
    """Newest first, with those that have ended."""
    found = every(api.subscriptions, customer=customer, status="all", expand=["data.schedule"])
    return [it for it in found if plans.price(price_id(it))]


def live_among(found: list[Object]) -> Object | None:
    return next((it for it in found if it["status"] not in ENDED), None)


def live(customer: str) -> Object | None:
    return live_among(memberships(customer))


def next_price_id(subscription: Object) -> str | None:
    """The price to which a schedule will move it."""
    schedule = subscription["schedule"]
    if not schedule or not schedule["current_phase"]:
        return None
    for phase in schedule["phases"]:
        coming = phase["items"][0]["price"]
        if phase["start_date"] >= schedule["current_phase"]["end_date"] and coming != price_id(subscription):
            return str(coming)
    return None
