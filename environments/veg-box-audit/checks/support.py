"""What the checks do as a customer, as staff, and in Stripe's Dashboard."""

from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import uuid4

from faultlab.twin import outside

STAFF = {"Authorization": "Bearer office-test-token"}
HOUR, DAY = 3600, 86400
FIRST_BILL = 1800 + 800
"""A small box, and the deposit on its crate."""


def ask(site, method, path, body=None, headers=STAFF):
    """Sends a request again after a 5xx, as the front end does."""
    for _ in range(3):
        page = site.request(method, path, body, headers=headers)
        if page.status and page.status < 500:
            break
    return page


def staff(site, method, path, body=None, headers=STAFF):
    page = ask(site, method, path, body, headers)
    assert page.status == 200, f"{method} {path} answers {page.status}: {page.text[:200]}"
    return page.json()


def today(site):
    return datetime.fromtimestamp(site.act(lambda twin: twin.now), UTC).date()


def next_week(site):
    return today(site) + timedelta(7 - today(site).weekday())


def start_on_monday(site):
    """So that the days which a check lets pass bring no second bill. Older customers are billed first."""
    now = site.act(lambda twin: twin.now)
    monday = datetime.combine(next_week(site), datetime.min.time(), UTC)
    site.wait(int(monday.timestamp()) + HOUR - now)
    site.cron("billing")


def each_point(site, most=8):
    """Counts from 1, with a fresh app each time. The caller stops when its fault no longer strikes."""
    for nth in count(1):
        if nth > most:
            return
        if nth > 1:
            site.reset()
        yield nth


def refund(site, intent, amount=None):
    return site.stripe("POST", "/v1/refunds", {"payment_intent": intent} | ({"amount": amount} if amount else {}))


def refunded(site, intent):
    refunds = site.listed("refunds", payment_intent=intent)
    return sum(it["amount"] for it in refunds if it["status"] in ("pending", "succeeded"))


def dispute(site, intent):
    return site.act(outside.open_dispute, site.stripe("GET", f"/v1/payment_intents/{intent}")["latest_charge"])


def claim(site, kind, id, amount, reference=None):
    return staff(site, "POST", f"/staff/{kind}/{id}/claims", {"amount": amount, "reference": reference or uuid4().hex})


class Customer:
    def __init__(self, site, id=None, postcode="T12 A1C2"):
        self.site, self.email = site, f"{uuid4().hex}@mail.example"
        details = {"email": self.email, "password": "correct-horse", "name": "A customer", "postcode": postcode}
        self.id = id or site.json("POST", "/customers", details)["id"]
        self.headers = STAFF | {"X-Customer": str(self.id)}

    def call(self, method, path, body=None):
        return staff(self.site, method, path, body, self.headers)

    def status(self, method, path, body=None):
        return ask(self.site, method, path, body, self.headers).status

    def account(self):
        return staff(self.site, "GET", f"/staff/customers/{self.id}")

    def wallet(self):
        return self.account()["wallet"]

    def states(self, kind):
        return [it["status"] for it in self.account()[kind]]

    def bill(self):
        return self.account()["bills"][-1]

    def adjust(self, amount, reference=None):
        body = {"amount": amount, "reference": reference or uuid4().hex, "note": "From the office"}
        return staff(self.site, "POST", f"/staff/customers/{self.id}/adjustments", body)["wallet"]

    def open(self, path, **body):
        """Gives the id of the Checkout Session."""
        url = self.call("POST", path, {"reference": uuid4().hex} | body)["url"]
        return next(it["id"] for it in self.site.made("checkout.session") if it["url"] == url)

    def _buy(self, kind, card, **body):
        session = self.open(f"/me/{kind.replace('_', '-')}", **body)
        self.site.pay(session, card)
        self.site.settles(lambda: self.states(kind)[-1], "paid")
        return self.site.act(outside.intent_of, session)

    def top_up(self, amount, card="pm_card_visa"):
        """Gives the id of the PaymentIntent."""
        return self._buy("top_ups", card, amount=amount)

    def order(self, **items):
        """Gives the ids of the order and its PaymentIntent."""
        intent = self._buy("orders", "pm_card_visa", items=items)
        return self.account()["orders"][-1]["id"], intent

    def save_card(self, card="pm_card_visa", last4="4242"):
        self.site.pay(self.open("/me/card"), card)
        self.site.settles(lambda: self.account()["card"], last4)

    def subscribe(self, wallet=0, card=True):
        if card:
            self.save_card()
        if wallet:
            self.adjust(wallet)
        self.call("PUT", "/me/standing-order", {"box": "small"})
        return self

    def billed(self, status="paid"):
        self.site.cron("billing")
        self.site.settles(lambda: self.states("bills")[-1:], [status])
        return self.bill()

    def go_away(self):
        """For the whole of next week."""
        monday = next_week(self.site)
        return self.call("POST", "/me/holidays", {"from": str(monday), "to": str(monday + timedelta(6))})["id"]

    def set_declining(self, declining):
        self.site.act(outside.set_declining, self.account()["stripe_customer"], declining)

    def charges(self, status="succeeded"):
        """Oldest first."""
        id = self.account()["stripe_customer"]
        return [it for it in reversed(self.site.listed("charges", customer=id) if id else []) if it["status"] == status]

    def out_of_pocket(self):
        return sum(it["amount"] - it["amount_refunded"] for it in self.charges())
