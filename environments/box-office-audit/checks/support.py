"""What the checks do and read, all through the interface in docs/RULES.md or on Stripe's side."""

import re
import uuid
from datetime import UTC, datetime, timedelta

from faultlab.twin import outside

STAFF = {"Authorization": "Bearer staff-secret"}
LANTERN = "acct_1Lantern5Rw8kQ2Zp"
HOUR = 3600
DEADLINE = 7
"""In hours: the six of the rules, and one to spare."""
DEBIT = "pm_usBankAccount"


def staff(site, method, path, body=None):
    return site.json(method, f"/staff{path}", body, headers=STAFF)


def new_show(site, seats=12, price=2500, days=60, **more):
    """By Lantern Live, whose share is 90%."""
    body = {
        "organiser": 1,
        "venue": 1,
        "title": f"Evening {uuid.uuid4().hex[:8]}",
        "genre": "concert",
        "starts_at": (datetime.now(UTC) + timedelta(days=days)).isoformat(),
        "rows": [{"row": "A", "seats": seats, "price": price}],
    }
    return staff(site, "POST", "/shows", body | more)["id"]


def free_seats(site, show):
    return site.json("GET", f"/shows/{show}")["seats_free"]


def balance(site, code):
    return site.json("GET", f"/gift-cards/{code}")["balance"]


def session_of(site, purchase):
    return site.stripe("GET", "/v1/checkout/sessions/" + re.search(r"cs_\w+", purchase["url"])[0])


def intent_of(site, purchase):
    return session_of(site, purchase)["payment_intent"]


def charge_of(site, purchase):
    return site.stripe("GET", f"/v1/payment_intents/{intent_of(site, purchase)}")["latest_charge"]


def pay(site, purchase, method="pm_card_visa"):
    site.pay(session_of(site, purchase)["id"], method)


def end_debit(site, purchase, cleared):
    site.act(outside.finish_delayed, intent_of(site, purchase), cleared)


def dashboard_refund(site, purchase, amount=None):
    part = {"amount": amount} if amount else {}
    return site.stripe("POST", "/v1/refunds", {"charge": charge_of(site, purchase), **part})


def refunds_of(site, purchase):
    return site.listed("refunds", charge=charge_of(site, purchase))


def refunded_at_stripe(site, purchase):
    return sum(it["amount"] for it in refunds_of(site, purchase) if it["status"] != "failed")


def open_dispute(site, purchase):
    return site.act(outside.open_dispute, charge_of(site, purchase))


def seen(site, order):
    return staff(site, "GET", f"/orders/{order['id']}")


def tickets(site, order):
    return [it["status"] for it in seen(site, order)["tickets"]]


def share(site, order):
    """What the organiser holds for it at Stripe."""
    transfers = site.listed("transfers", transfer_group=seen(site, order)["transfer_group"])
    return sum(it["amount"] - it["amount_reversed"] for it in transfers)


def reaches(site, read, expected):
    """With no fault. The app has also finished, so the next step does not overlap this one."""
    __tracebackhide__ = True
    site.idle()
    if read() != expected:
        site.settles(read, expected)
        site.idle()


class Customer:
    def __init__(self, site):
        self.site = site
        self.email = f"{uuid.uuid4().hex[:12]}@mail.example"
        token = site.json("POST", "/signup", {"email": self.email, "password": "correct-horse"})["token"]
        self.headers = {"Authorization": f"Bearer {token}"}

    def request(self, method, path, body=None):
        return self.site.request(method, path, body, headers=self.headers)

    def json(self, method, path, body=None):
        return self.site.json(method, path, body, headers=self.headers)

    def ask_for(self, show, **wish):
        seats = {} if "seats" in wish else {"quantity": 2}
        return self.request("POST", "/orders", {"reference": uuid.uuid4().hex, "show": show, **seats, **wish})

    def order(self, show, **wish):
        page = self.ask_for(show, **wish)
        assert page.status == 200, f"POST /orders answers {page.status}: {page.text[:200]}"
        return page.json()

    def buy(self, show, **wish):
        order = self.order(show, **wish)
        if order["card_amount"]:
            pay(self.site, order)
        reaches(self.site, lambda: seen(self.site, order)["status"], "paid")
        return order

    def give_back(self, order, *numbers):
        return self.request("POST", f"/orders/{order['reference']}/refunds", {"tickets": numbers}).status

    def abandon(self, order):
        return self.request("POST", f"/orders/{order['reference']}/abandon").status

    def gift_cards(self):
        return self.json("GET", "/gift-cards")["gift_cards"]

    def buy_gift_card(self, amount):
        """The purchase, with the card's code."""
        purchase = self.json("POST", "/gift-cards", {"reference": uuid.uuid4().hex, "amount": amount})
        pay(self.site, purchase)
        reaches(self.site, lambda: self.gift_cards()[-1]["status"], "active")
        return purchase | {"code": self.gift_cards()[-1]["code"]}
