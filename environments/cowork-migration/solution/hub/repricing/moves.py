"""Keeps a subscription's schedule at what its next renewal must bill.

Only the next renewal is ever scheduled. Each renewal brings another look, nearly a month before the one after it.
"""

from hub.jobs import queue
from hub.members import accounts
from hub.memberships import schedules, standing, subscriptions
from hub.payments.gateway import Object
from hub.repricing import launch, notices


def arrange(member_id: str, subscription: Object | None) -> bool:
    """Says whether it changed anything at Stripe. The caller has the member's lock."""
    if subscription is None or launch.happened_at() is None:
        return False
    member = accounts.get(member_id)
    if notices.is_due(member, subscription):
        queue.enqueue("price.notice", member_id)
    if subscription["status"] not in (*standing.RUNNING, "unpaid") or subscription["status"] == "trialing":
        return False
    if subscriptions.ends_this_period(subscription):
        return False
    present, chosen = subscriptions.price_id(subscription), subscriptions.chosen_price_id(subscription)
    renewal, scheduled = subscriptions.period_end(subscription), _scheduled_price_id(subscription)
    wanted = notices.price_at(subscription, renewal, chosen or present, founding=member["founding"])
    if wanted == present and not scheduled:
        return False
    # To release a schedule that holds the membership's end would withdraw that end.
    if wanted == present and not subscriptions.is_ending(subscription):
        schedules.drop(subscription)
        return True
    if wanted == scheduled and schedules.keeps_discounts(subscription):
        return False
    schedules.change_at_renewal(subscription, wanted, chosen)
    return True


def _scheduled_price_id(subscription: Object) -> str | None:
    """The price of the coming phase, also where that is the present one."""
    schedule = subscription["schedule"]
    if not schedule or schedule["phases"][-1]["start_date"] < schedule["current_phase"]["end_date"]:
        return None
    return str(schedule["phases"][-1]["items"][0]["price"])
