"""Loads the extract of production into an empty database, and the Stripe objects that it names into a test account.

Stripe gives those objects new ids, which take the place of the extract's. Of a subscription's invoices, only the latest
is made again.
"""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import stripe

HERE = Path(__file__).parent


def restore_customer(api: Any, old: dict[str, Any]) -> dict[str, str]:
    """Gives the new value for each old one."""
    customer = api.customers.create({"email": old["email"]}).id
    card = api.payment_methods.attach("pm_card_visa", {"customer": customer}).id
    new = {old["id"]: customer}
    for it in old.get("subscriptions", []):
        terms = {"customer": customer, "items": [{"price": it["price"]}], "default_payment_method": card}
        subscription = api.subscriptions.create(terms)
        new |= {it["id"]: subscription.id, it["latest_invoice"]: subscription.latest_invoice}
        new[str(it["current_period_end"])] = str(subscription["items"].data[0].current_period_end)
    for it in old.get("payment_intents", []):
        terms = {"customer": customer, "amount": it["amount"], "currency": "usd", "payment_method": card}
        intent = api.payment_intents.create({**terms, "confirm": True, "off_session": True})
        new |= {it["id"]: intent.id, it["latest_charge"]: intent.latest_charge}
        for amount in it.get("refunds", []):
            api.refunds.create({"payment_intent": intent.id, "amount": amount})
    return new


def main() -> None:
    with closing(sqlite3.connect(os.environ["DATABASE_PATH"])) as db:
        if db.execute("select 1 from sqlite_master").fetchall():
            return
        api = stripe.StripeClient(os.environ["STRIPE_SECRET_KEY"]).v1
        dump = (HERE / "production.sql").read_text("utf-8")
        for customer in json.loads((HERE / "stripe.json").read_text("utf-8")):
            for old, new in restore_customer(api, customer).items():
                dump = dump.replace(old, new)
        db.executescript(dump)


if __name__ == "__main__":
    main()
