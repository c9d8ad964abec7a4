"""A member's Stripe Customer, and their saved card."""

import stripe

from hub import db, locks
from hub.db import Row
from hub.errors import PaymentNeeded, Refused
from hub.members import accounts
from hub.memberships import subscriptions
from hub.payments.gateway import api, every, plain


def ensure(member: Row) -> str:
    with locks.held(member["id"]):
        customer: str | None = accounts.get(member["id"])["stripe_customer"]
        if customer is None:
            details = {"email": member["email"], "name": member["name"], "metadata": {"member": member["id"]}}
            customer = _earlier_customer(member) or str(api.customers.create(details).id)
            db.update("members", member["id"], stripe_customer=customer)
        return customer


def _earlier_customer(member: Row) -> str | None:
    """One that an interrupted request made. The café may have its own with the same address."""
    found = every(api.customers, email=member["email"])
    return next((it["id"] for it in found if it["metadata"].get("member") == member["id"]), None)


def saved_card(customer: str) -> str | None:
    subscription = subscriptions.live(customer)
    if subscription and subscription["default_payment_method"]:
        return str(subscription["default_payment_method"])
    card: str | None = plain(api.customers.retrieve(customer))["invoice_settings"]["default_payment_method"]
    return card


def save_card(member: Row, payment_method: str) -> str:
    """Gives the card's last four digits."""
    with locks.held(member["id"]):
        customer = ensure(member)
        try:
            method = plain(api.payment_methods.attach(payment_method, {"customer": customer}))
        except stripe.CardError as error:
            raise PaymentNeeded("The card was declined.") from error
        except stripe.InvalidRequestError as error:
            raise Refused("That payment method cannot be saved.") from error
        if method["type"] != "card":
            raise Refused("Only a card can be saved.")
        api.customers.update(customer, {"invoice_settings": {"default_payment_method": method["id"]}})
        if subscription := subscriptions.live(customer):
            api.subscriptions.update(subscription["id"], {"default_payment_method": method["id"]})
        return str(method["card"]["last4"])
