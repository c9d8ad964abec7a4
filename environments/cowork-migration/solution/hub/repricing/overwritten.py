"""Puts back what staff changed while we were down, and the scheduled move then overwrote.

The schedule's metadata says what we planned, and Stripe records staff's changes in the phase before the move.
"""

from hub.memberships import plans, schedules, subscriptions
from hub.payments.gateway import Object, api


def restore(subscription: Object) -> bool:
    """Says whether it changed anything at Stripe."""
    schedule = subscription["schedule"]
    noted = (schedule and schedule["metadata"]) or {}
    if "at" not in noted or int(noted["at"]) > schedule["current_phase"]["start_date"]:
        return False
    before = next(it for it in schedule["phases"] if it["end_date"] == int(noted["at"]))
    changes: Object = {}
    price = plans.price(before["items"][0]["price"])
    if price and not noted.get("chosen") and subscriptions.price_id(subscription) == noted["scheduled"]:
        wanted = price["successor"] or price["id"]
        if wanted != noted["scheduled"]:
            changes["items"] = [{"id": subscriptions.item(subscription)["id"], "price": wanted}]
    planned, had = noted.get("discounts", "").split(), [it["discount"] for it in before["discounts"]]
    if set(planned) != set(had):
        kept = [it for it in subscription["discounts"] if it in had or it not in planned]
        kept += [it for it in had if it not in planned and it not in kept]
        changes["discounts"] = [{"discount": it} for it in kept] or ""
    if not changes:
        return False
    api.subscriptions.update(subscription["id"], {**changes, "proration_behavior": "none"})
    schedules.drop(subscription)
    return True
