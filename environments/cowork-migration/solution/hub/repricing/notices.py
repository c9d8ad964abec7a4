"""Tells a member when their price changes, and remembers the date."""

from calendar import monthrange
from datetime import UTC, datetime
from itertools import count

from hub import clock, db
from hub.db import Row
from hub.mail import templates
from hub.mail.templates import dollars
from hub.memberships import plans, subscriptions
from hub.payments.gateway import Object, api, plain

NOTICE = 14 * clock.DAY


def date_of(subscription: Object) -> int | None:
    """None until the notice has been mailed."""
    query = "select moves_at from price_notices join outbox on outbox.id = mail where subscription = ? and sent_at"
    moves_at: int | None = db.value(query, subscription["id"])
    return moves_at


def price_at(subscription: Object, renewal: int, price_id: str, *, founding: bool) -> str:
    """What that renewal bills a membership that is on this price."""
    moves_at = date_of(subscription)
    moving = moves_at is not None and moves_at <= renewal and not founding
    return str((moving and plans.known(price_id)["successor"]) or price_id)


def is_due(member: Row, subscription: Object) -> bool:
    if date_of(subscription) or not plans.known(subscriptions.price_id(subscription))["successor"]:
        return False
    if member["founding"] or subscriptions.is_ending(subscription):
        return False
    return subscription["status"] in ("active", "trialing")


def draft(member: Row, subscription: Object) -> str:
    """Takes the place of a draft that could not be sent. Gives its key in the outbox."""
    moves_at = first_renewal(subscription, _earliest(subscription))
    prices = "\n".join(f"{it['name']}: {dollars(it['amount'])}, {it['credits']} room credits" for it in plans.on_sale())
    subject, body = templates.render("price_change", {"day": clock.day_of(moves_at), "prices": prices})
    key = f"price_change:{subscription['id']}"
    with db.transaction():
        db.upsert("outbox", "id", id=key, recipient=member["email"], subject=subject, body=body, created_at=clock.now())
        db.upsert("price_notices", "subscription", subscription=subscription["id"], moves_at=moves_at, mail=key)
    return key


def _earliest(subscription: Object) -> int:
    bounds = [clock.now() + NOTICE, subscriptions.period_end(subscription)]
    if subscription["status"] == "trialing":
        bounds.append(subscription["trial_end"] + 1)
    if subscription["discounts"] or subscriptions.item(subscription)["discounts"]:
        whole = plain(api.subscriptions.retrieve(subscription["id"], {"expand": ["discounts", "items.data.discounts"]}))
        discounts = whole["discounts"] + subscriptions.item(whole)["discounts"]
        bounds += [it["end"] for it in discounts if it["end"]]
    return max(bounds)


def first_renewal(subscription: Object, earliest: int) -> int:
    renewals = (_months_after(subscription["billing_cycle_anchor"], months) for months in count())
    return next(it for it in renewals if it >= earliest)


def _months_after(anchor: int, months: int) -> int:
    """A month that lacks the anchor's day renews on its last."""
    start = datetime.fromtimestamp(anchor, UTC)
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    day = min(start.day, monthrange(year, month + 1)[1])
    return int(start.replace(year=year, month=month + 1, day=day).timestamp())
