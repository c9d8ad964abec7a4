"""A member, as the checks act for one."""

import time
from itertools import count
from uuid import uuid4

from faultlab.twin import outside

HOUR, DAY = 3600, 86400
STAFF = {"Authorization": "Bearer staff-token-for-testing"}
DOOR = {"Authorization": "Bearer door-token-for-testing"}
PASSWORD = "correct-horse"

# Checks share the rooms, so each booking has hours of its own.
_slots = count()


def now(site):
    return site.act(lambda twin: twin.now)


def hours_ahead(site, hours):
    return (now(site) // HOUR + 1 + hours) * HOUR


def free_slot(site):
    return hours_ahead(site, 72 + 14 * next(_slots))


def quarter_hour(site):
    """Lets the time pass that the rules allow after an event. Yields whenever the app is idle."""
    site.lift()
    site.idle()
    yield
    for seconds in (60, 240, 600):
        site.wait(seconds)
        site.idle()
        yield


def soon(site, read, expected):
    __tracebackhide__ = True
    if not any(read() == expected for _ in quarter_hour(site)):
        site.settles(read, expected)


def stays(site, read, expected):
    """Right at the deadline, whatever it was before."""
    __tracebackhide__ = True
    for _ in quarter_hour(site):
        pass
    site.settles(read, expected)


def wait_until(site, moment):
    site.wait(moment - now(site))


def within(seconds, condition):
    """Gives an app that is not waiting for a lock the time to get ahead. Proves nothing."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)


def promotion(site, **terms):
    coupon = site.stripe("POST", "/v1/coupons", terms)
    return site.stripe("POST", "/v1/promotion_codes", {"promotion": {"type": "coupon", "coupon": coupon["id"]}})["id"]


def refunded(site, charge):
    return sum(it["amount"] for it in site.listed("refunds", charge=charge) if it["status"] != "failed")


class Member:
    def __init__(self, site, email=None):
        """A new member, or with `email` one from production."""
        self.site, self.email = site, email or f"{uuid4().hex[:12]}@members.example"
        details = {"email": self.email, "name": "New Member", "password": PASSWORD}
        reply = site.json("POST", "/sessions" if email else "/members", details)
        self.id, self.headers = reply["id"], {"Authorization": f"Bearer {reply['token']}"}

    def request(self, method, path, body=None):
        return self.site.request(method, path, body, headers=self.headers)

    def json(self, method, path, body=None):
        return self.site.json(method, path, body, headers=self.headers)

    def staff(self, method, path="", body=None):
        return self.site.json(method, f"/staff/members/{self.id}{path}", body, headers=STAFF)

    @property
    def customer(self):
        return self.staff("GET")["stripe_customer"]

    def credits(self):
        return self.json("GET", "/me")["credits"]

    def passes(self):
        return self.json("GET", "/me")["passes"]

    def membership(self):
        return self.json("GET", "/me")["membership"]

    def status(self):
        return self.membership()["status"]

    def session_at(self, url):
        return next(it for it in self.site.listed("checkout/sessions", customer=self.customer) if it["url"] == url)

    def pay(self, session, card="pm_card_visa", code=None):
        if code:
            self.site.act(outside.enter_code, session["id"], code)
        self.site.pay(session["id"], card, self.email)

    def is_open(self, session):
        return self.site.stripe("GET", f"/v1/checkout/sessions/{session['id']}")["status"] == "open"

    def checkout(self, plan):
        return self.session_at(self.json("POST", "/membership", {"plan": plan})["url"])

    def join(self, plan, code=None):
        self.pay(session := self.checkout(plan), code=code)
        soon(self.site, lambda: self.membership()["plan"], plan)
        return session

    def change(self, plan):
        return self.json("POST", "/membership/plan", {"plan": plan})

    def subscriptions(self):
        """Those that have not ended."""
        found = self.site.listed("subscriptions", customer=self.customer, status="all")
        return [it for it in found if it["status"] not in ("canceled", "incomplete_expired")]

    def subscription(self):
        [only] = self.subscriptions()
        return only

    def period_end(self):
        return self.subscription()["items"]["data"][0]["current_period_end"]

    def in_dashboard(self, **changes):
        return self.site.stripe("POST", f"/v1/subscriptions/{self.subscription()['id']}", changes)

    def set_price(self, price, proration):
        item = self.subscription()["items"]["data"][0]["id"]
        self.in_dashboard(items=[{"id": item, "price": price}], proration_behavior=proration)

    def renew(self):
        """Until the next renewal has been charged."""
        wait_until(self.site, self.period_end() + 2 * HOUR)

    def invoiced(self):
        """The totals of the invoices, oldest first."""
        invoices = reversed(self.site.listed("invoices", customer=self.customer))
        return [it["total"] for it in invoices if it["status"] != "void"]

    def declining(self, declining=True):
        self.site.act(outside.set_declining, self.customer, declining)

    def charges(self):
        """Those that succeeded, oldest first."""
        return [it for it in reversed(self.site.listed("charges", customer=self.customer)) if it["paid"]]

    def order(self, bundle, reference="first"):
        return self.session_at(self.json("POST", "/passes/orders", {"bundle": bundle, "reference": reference})["url"])

    def buy(self, bundle, reference="first", code=None):
        """Gives the charge's id."""
        expected = self.passes() + {"single": 1, "three": 3, "ten": 10}[bundle]
        self.pay(self.order(bundle, reference), code=code)
        soon(self.site, self.passes, expected)
        return self.charges()[-1]["id"]

    def hand_back(self, passes, reference, order="first"):
        return self.request("POST", f"/passes/orders/{order}/returns", {"passes": passes, "reference": reference})

    def save_card(self, token="pm_card_visa"):
        return self.json("PUT", "/me/card", {"payment_method": self.site.act(outside.enter_card, token)})

    def give_credits(self, credits):
        self.staff("POST", "/credits", {"credits": credits, "note": "A gift", "reference": uuid4().hex})

    def book(self, room, starts_at, hours, reference="meeting"):
        wish = {"reference": reference, "room": room, "starts_at": starts_at, "hours": hours}
        return self.request("POST", "/bookings", wish)
