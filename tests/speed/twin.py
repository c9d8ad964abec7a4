"""The twin's speed: over HTTP beside localstripe, and alone as the account grows."""

import asyncio
import gc
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import aiohttp

from faultlab import manifest
from faultlab.app import App
from faultlab.twin import outside
from faultlab.twin.core import Twin
from tests.support.installs import python_env
from tests.twin.shop import START, Shop

LOCALSTRIPE = "localstripe==1.15.10"
KEY = {"authorization": "Bearer sk_test_12345", "content-type": "application/x-www-form-urlencoded"}
CUSTOMERS = 1000


def customer_calls(id, number):
    return {
        "create": ("POST", "/v1/customers", f"email=more{number}@example.com"),
        "retrieve": ("GET", f"/v1/customers/{id}", None),
        "update": ("POST", f"/v1/customers/{id}", f"description={number}"),
        "list": ("GET", "/v1/customers?limit=10", None),
    }


async def seconds_a_call(command):
    """Served as an app is, since localstripe would otherwise listen on every interface."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "faultlab.toml").write_text(f"[app]\nstart = '{command} --port {{port}}'")
        app = await App.open(manifest.load(Path(folder)))
        try:
            assert app.sandbox.isolated, app.sandbox.why_not_isolated
            await app.start()
            async with aiohttp.ClientSession(
                app.values["app_url"], connector=app.sandbox.connector(), headers=KEY
            ) as session:

                async def call(method, path, body):
                    async with session.request(method, path, data=body, raise_for_status=True) as reply:
                        return await reply.json()

                made = [await call("POST", "/v1/customers", f"email=c{n}@example.com") for n in range(CUSTOMERS)]
                times = defaultdict(list)
                for number, customer in enumerate(made[::20]):
                    for name, request in customer_calls(customer["id"], number).items():
                        began = time.perf_counter()
                        reply = await call(*request)
                        times[name].append(time.perf_counter() - began)
                        assert len(reply["data"]) == 10 if name == "list" else reply["object"] == "customer"
                return {name: median(each) for name, each in times.items()}
        finally:
            await app.close()


def against_localstripe():
    """Each call's ratio is shown too: localstripe saves its whole store to /tmp on every write, which dominates."""
    ours = asyncio.run(seconds_a_call(f"{sys.executable} -m faultlab twin"))
    theirs = asyncio.run(seconds_a_call(f"{python_env(LOCALSTRIPE)}/localstripe --from-scratch"))
    our_rate, their_rate = (len(it) / sum(it.values()) for it in (ours, theirs))
    each = ", ".join(f"{name} {theirs[name] / ours[name]:.1f}x" for name in ours)
    return f"{our_rate:.0f} requests a second, and localstripe {their_rate:.0f}: {our_rate / their_rate:.1f}x ({each})"


def as_objects_grow():
    # Nothing built here is garbage, and looking for some would take a third of the time.
    gc.disable()
    accounts = [Account(size) for size in (1000, 100_000)]
    gc.freeze()
    gc.enable()
    for _ in range(25):
        for account in accounts:
            account.time_calls()
    few, many = ({name: median(each) * 1e6 for name, each in it.times.items()} for it in accounts)
    worst = max(few, key=lambda name: many[name] / few[name])
    small, large = (sum(it.values()) / len(it) for it in (few, many))
    forks = [median(seconds(it.twin.fork, "") for _ in range(5)) * 1e3 for it in accounts]
    return (
        f"{len(few)} calls average {small:.0f} µs at 1,000 objects, and {large:.0f} at 100,000: {large / small:.2f}x; "
        f"the worst is '{worst}', {many[worst] / few[worst]:.2f}x; a fork takes {forks[0]:.1f} and {forks[1]:.0f} ms"
    )


def seconds(work, /, *args, **params):
    began = time.perf_counter()
    work(*args, **params)
    return time.perf_counter() - began


class Account(Shop):
    """Calls ask for its oldest objects, or for what little is new, so that a scan would have to pass all the rest."""

    def __init__(self, size):
        super().__init__(Twin(now=START))
        self.times = defaultdict(list)
        self.plan = self.twin.seed_price(name="Plan", amount=900, currency="usd", interval="month", lookup_key="plan")
        self.first = self.sell(0)
        outside.open_dispute(self.twin, self.pay()["latest_charge"])
        while len(self.twin.created) < size:
            self.twin.advance_to(self.twin.now + 1)
            self.sell(len(self.twin.created))

    def sell(self, number):
        """One customer's objects. All but the first cancel, so a list of live subscriptions has to skip them."""
        person = {"email": f"{number}@example.com", "name": f"N{number}", "metadata": {"user": number}}
        customer = self.post("customers", key=f"key {number}", **person)["id"]
        self.twin.seed_price(name="Pack", amount=500, currency="usd", lookup_key=f"pack {number}")
        intent = self.pay(customer=customer)
        self.post("refunds", payment_intent=intent["id"], amount=100)
        session = self.checkout(self.plan, "subscription", customer=customer)["id"]
        outside.pay_checkout(self.twin, session, "pm_card_visa", "")
        subscription = self.twin.get(session)["subscription"]
        if number:
            self.ok("DELETE", f"subscriptions/{subscription}")
        return person, customer, intent, subscription

    def time_calls(self):
        person, customer, intent, subscription = self.first

        def timed(name, work, /, *args, **params):
            self.times[name].append(seconds(work, *args, **params))

        timed("advance the clock", self.twin.advance_to, self.twin.now + 60)
        recent = {"gte": self.twin.now}
        timed("replay a key", self.post, "customers", key="key 0", **person)
        timed("create a customer", self.post, "customers", key=f"key at {self.twin.now}")
        timed("update a customer", self.post, f"customers/{customer}", description=self.twin.now)
        timed("pay", self.pay)
        timed("preview an invoice", self.post, "invoices/create_preview", subscription=subscription)
        timed("retrieve a subscription", self.get, f"subscriptions/{subscription}", expand=["latest_invoice"])
        reads = [
            ("customers", {}),
            ("customers", {"email": person["email"]}),
            ("customers", {"ending_before": customer}),
            ("charges", {"customer": customer}),
            ("charges", {"payment_intent": intent["id"]}),
            ("charges", {"created": recent}),
            ("payment_intents", {"starting_after": intent["id"]}),
            ("payment_methods", {"customer": customer}),
            ("refunds", {"charge": intent["latest_charge"]}),
            ("checkout/sessions", {"customer_details": {"email": person["email"]}}),
            ("checkout/sessions", {"subscription": subscription}),
            ("invoices", {"subscription": subscription}),
            ("subscriptions", {"customer": customer}),
            ("subscriptions", {}),
            ("prices", {"lookup_keys": ["plan", "pack 0"]}),
            ("events", {"type": "charge.dispute.*"}),
            ("events", {"created": recent}),
            ("customers/search", {"query": "metadata['user']:'0' OR name:'N0'"}),
            ("payment_intents/search", {"query": f"status:'succeeded' AND created>={self.twin.now}"}),
        ]
        for path, params in reads:
            timed(f"list {path} by {', '.join(params) or 'nothing'}", self.get, path, **params)
        session = self.checkout(self.plan, "subscription")["id"]
        timed("subscribe on Checkout", outside.pay_checkout, self.twin, session, "pm_card_visa", "new@example.com")
        timed("cancel", self.ok, "DELETE", f"subscriptions/{self.twin.get(session)['subscription']}")
