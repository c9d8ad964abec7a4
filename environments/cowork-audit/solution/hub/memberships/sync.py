"""Brings a member's membership, credits and payment reminders up to date with Stripe."""

from itertools import takewhile

from hub import db, locks
from hub.db import Row
from hub.mail import outbox
from hub.mail.templates import dollars
from hub.members import accounts
from hub.memberships import grants, schedules, subscriptions
from hub.payments.gateway import Object, api, every


def sync_customer(customer: str) -> None:
    member = accounts.by_customer(customer)
    with locks.held(member["id"]):
        refresh(member)


def refresh(member: Row) -> None:
    found = subscriptions.memberships(member["stripe_customer"])
    if not found:
        return
    ours = {it["id"] for it in found}
    invoices = [it for it in every(api.invoices, customer=member["stripe_customer"]) if _subscription_of(it) in ours]
    current = subscriptions.live_among(found) or found[0]
    issued = [it for it in invoices if _subscription_of(it) == current["id"] and it["status"] != "draft"]
    earned = grants.outstanding([it for it in invoices if it["status"] == "paid"])
    with db.transaction():
        _store(member, current, issued)
        grants.record(member["id"], earned)
        for invoice in filter(_is_overdue, issued):
            if invoice["billing_reason"] == "subscription_cycle":
                outbox.post("renewal_failed", invoice["id"], member["email"], amount=dollars(invoice["amount_due"]))
    schedules.carry_discounts(current)


def _subscription_of(invoice: Object) -> str | None:
    details = (invoice["parent"] or {}).get("subscription_details")
    return details["subscription"] if details else None


def _is_overdue(invoice: Object) -> bool:
    return bool(invoice["status"] == "open" and invoice["attempt_count"])


def _overdue_since(issued: list[Object]) -> int | None:
    """The invoices are newest first. One that was left open before a settled one belongs to earlier arrears."""
    arrears = list(takewhile(lambda it: it["status"] == "open", issued)) or issued[:1]
    return min((it["status_transitions"]["finalized_at"] for it in arrears), default=None)


def _store(member: Row, subscription: Object, issued: list[Object]) -> None:
    db.upsert(
        "memberships",
        "member_id",
        member_id=member["id"],
        subscription=subscription["id"],
        status=subscription["status"],
        price=subscriptions.price_id(subscription),
        next_price=subscriptions.next_price_id(subscription),
        period_end=subscriptions.period_end(subscription),
        cancels=subscriptions.is_ending(subscription),
        overdue_since=_overdue_since(issued) if subscription["status"] == "past_due" else None,
    )
