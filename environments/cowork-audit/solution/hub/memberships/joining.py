"""Starting a membership, through Checkout."""

from hub import locks, settings
from hub.db import Row
from hub.errors import Conflict
from hub.members import accounts
from hub.memberships import plans, subscriptions, sync
from hub.payments import customers
from hub.payments.gateway import api, every

TRIAL_DAYS = 14


def start(member: Row, plan: str) -> str:
    """Gives the address of the Checkout page."""
    with locks.held(member["id"]):
        price = plans.offer(plan)
        customer = customers.ensure(member)
        close_checkouts(customer)
        earlier = subscriptions.memberships(customer)
        if subscriptions.live_among(earlier):
            raise Conflict("You already have a membership.")
        trial = member["trial_offered"] and not any(it["trial_start"] for it in earlier)
        session = api.checkout.sessions.create(
            {
                "mode": "subscription",
                "customer": customer,
                "client_reference_id": member["id"],
                "line_items": [{"price": price["id"], "quantity": 1}],
                "allowed_payment_method_types": ["card"],
                "allow_promotion_codes": True,
                "subscription_data": {"trial_period_days": TRIAL_DAYS} if trial else {},
                "metadata": {"purpose": "membership"},
                "success_url": f"{settings.PUBLIC_URL}/membership/welcome/{member['id']}",
                "cancel_url": f"{settings.PUBLIC_URL}/plans",
            }
        )
        return str(session.url)


def close_checkouts(customer: str) -> None:
    for session in every(api.checkout.sessions, customer=customer, status="open"):
        if (session["metadata"] or {}).get("purpose") == "membership":
            api.checkout.sessions.expire(session["id"])


def welcome(member_id: str) -> None:
    """The member is back from Checkout, perhaps before Stripe's events."""
    member = accounts.get(member_id)
    if member["stripe_customer"]:
        with locks.held(member["id"]):
            sync.refresh(member)
