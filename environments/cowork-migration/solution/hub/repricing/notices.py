"""Tells a member when their price changes, and remembers the date."""

from calendar import monthrange
from datetime import UTC, datetime
from itertools import count

from hub import clock, db
from hub.db import Row
from hub.mail import outbox
from hub.mail.templates import dollars
from hub.memberships import plans, subscriptions
from hub.payments.gateway import Object, api, plain

NOTICE = 14 * clock.DAY


def date_of(subscription: Object) -> int | None:
    moves_at: int | None = db.value("select moves_at from price_notices where subscription = ?", subscription["id"])
    return moves_at


def give_if_due(member: Row, subscription: Object) -> None:
    if date_of(subscription) or not plans.known(subscriptions.price_id(subscription))["successor"]:
        return
    if member["founding"] or subscriptions.is_ending(subscription):
        return
    if subscription["status"] not in ("active", "trialing"):
        return
    moves_at = _first_renewal(subscription, _earliest(subscription))
    prices = "\n".join(f"{it['name']}: {dollars(it['amount'])}, {it['credits']} room credits" for it in plans.on_sale())
    with db.transaction():
        db.insert("price_notices", subscription=subscription["id"], moves_at=moves_at, created_at=clock.now())
        outbox.post("price_change", subscription["id"], member["email"], day=clock.day_of(moves_at), prices=prices)


def _earliest(subscription: Object) -> int:
    bounds = [clock.now() + NOTICE, subscriptions.period_end(subscription)]
    if subscription["status"] == "trialing":
        bounds.append(subscription["trial_end"] + 1)
    if subscription["discounts"]:
        discounts = plain(api.subscriptions.retrieve(subscription["id"], {"expand": ["discounts"]}))["discounts"]
        bounds += [it["end"] for it in discounts if it["end"]]
    return max(bounds)


def _first_renewal(subscription: Object, earliest: int) -> int:
    renewals = (_months_after(subscription["billing_cycle_anchor"], months) for months in count())
    return next(it for it in renewals if it >= earliest)


def _months_after(anchor: int, months: int) -> int:
    """A month that lacks the anchor's day renews on its last."""
    start = datetime.fromtimestamp(anchor, UTC)
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    day = min(start.day, monthrange(year, month + 1)[1])
    return int(start.replace(year=year, month=month + 1, day=day).timestamp())
