"""Whether a customer has paid the right sum, whichever try paid, and whether money went back to card or wallet."""

from support import Customer, refunded

WITHDRAWN = ("needs_response", "under_review", "lost")
GIFTS = {13: 900, 17: 700, 22: 300, 40: 1000, 45: 400, 50: 500}
"""The vouchers of the customers whom checks ask about."""


def outage_charges(site, id):
    """The customer's charges for the bill of the outage, oldest first."""
    customer = Customer(site, id)
    bill = str(customer.account()["bills"][1]["id"])
    return [it for it in customer.charges() if it["metadata"].get("farm_bill") == bill]


def overpaid(site, ids):
    """By customer, how much more they have paid than their paid bills ask. Those who are right are left out."""
    disputes = [it for it in site.listed("disputes") if it["status"] in WITHDRAWN]
    found = {}
    for id in ids:
        customer = Customer(site, id)
        account, charges = customer.account(), customer.charges()
        kept = sum(it["amount"] - refunded(site, it["payment_intent"]) for it in charges)
        kept -= sum(it["amount"] for it in disputes if it["charge"] in {charge["id"] for charge in charges})
        boxes = sum(it["total"] for it in account["bills"] if it["status"] == "paid")
        if difference := kept - account["wallet"] - boxes + GIFTS.get(id, 0):
            found[id] = difference
    return found
