"""Keeps a subscription's schedule at what its next renewal must bill.

Only the next renewal is ever scheduled. Each renewal brings another look, nearly a month before the one after it.
"""

from hub.db import Row
from hub.jobs import queue
from hub.members import accounts
from hub.memberships import plans, schedules, standing, subscriptions
from hub.payments.gateway import Object
from hub.repricing import launch, notices, overwritten


def arrange(member_id: str, subscription: Object | None) -> bool:
    """Says whether it changed anything at Stripe. The caller has the member's lock."""
    if subscription is None or not launch.has_happened():
        return False
    member = accounts.get(member_id)
    if overwritten.restore(subscription):
        return True
    if notices.is_due(member, subscription):
        queue.enqueue("price.notice", member_id)
    if subscription["status"] not in (*standing.RUNNING, "unpaid") or subscription["status"] == "trialing":
        return False
    if subscriptions.is_ending(subscription):
        return False
    chosen = subscriptions.chosen_price_id(subscription)
    wanted = _next_price_id(member, subscription, chosen)
    scheduled = subscriptions.next_price_id(subscription)
    if wanted == subscriptions.price_id(subscription):
        if scheduled:
            schedules.drop(subscription)
        return bool(scheduled)
    if wanted == scheduled and schedules.keeps_discounts(subscription):
        return False
    schedules.change_at_renewal(subscription, wanted, chosen)
    return True


def _next_price_id(member: Row, subscription: Object, chosen: str | None) -> str:
    price = plans.known(chosen or subscriptions.price_id(subscription))
    moves_at = notices.date_of(subscription)
    due = moves_at is not None and moves_at <= subscriptions.period_end(subscription)
    moving = due and price["successor"] and not member["founding"]
    return str(price["successor"] if moving else price["id"])
