"""Credits that can be spent, teams, and metered calls. Correct until BUGS, a list with commas, names a bug."""

import json
import os
import sqlite3
import sys
import threading
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import stripe

BUGS = set(os.environ.get("BUGS", "").split(","))
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
lock = threading.Lock()


def sql(statement, *values):
    with closing(sqlite3.connect(os.environ["DATABASE"], timeout=10, isolation_level=None)) as connection:
        return connection.execute(statement, values).fetchall()


def set_up():
    sql("create table users (who text primary key, team text, customer text, until text)")
    sql("create table ledger (id text primary key, who text, credits integer)")
    meter = stripe.billing.Meter.create(
        display_name="Calls", event_name="calls", default_aggregation={"formula": "sum"}
    )
    terms = {"interval": "month", "usage_type": "metered", "meter": meter.id}
    stripe.Price.create(
        currency="usd", unit_amount=2, product_data={"name": "Calls"}, recurring=terms, lookup_key="calls"
    )


def customer(who):
    return sql("select customer from users where who = ?", who)[0][0]


def signup(who):
    sql("insert or ignore into users values (?, ?, ?, null)", who, who, stripe.Customer.create(name=who).id)


def enter(id, who, credits):
    sql("insert or ignore into ledger values (?, ?, ?)", id, who, credits)


def buy(who):
    amount = 100_000 if "overcharges" in BUGS else 1000
    price = {"currency": "usd", "unit_amount": amount, "product_data": {"name": "Pack"}}
    return stripe.checkout.Session.create(
        mode="payment",
        line_items=[{"price_data": price, "quantity": 1}],
        allow_promotion_codes=True,
        metadata={"who": who},
        payment_intent_data={"metadata": {"who": who}},
        success_url="https://shop.example.com/",
    ).url


def charge(who, purchase, token):
    card = {"type": "card", "card": {"token": token}}
    methods = {"enabled": True, "allow_redirects": "never"}
    terms = {"amount": 1000, "currency": "usd", "confirm": True, "automatic_payment_methods": methods}
    paid = stripe.PaymentIntent.create(payment_method_data=card, idempotency_key=purchase + token, **terms)
    if paid.status != "succeeded":
        raise PermissionError
    enter(paid.id, who, 100)


def top_up(who, purchase):
    charge(who, str(uuid.uuid4()) if "no_keys" in BUGS else purchase, "tok_visa")


def claim(who, purchase):
    """Gives back a part of their first payment."""
    [(order,)] = sql("select id from ledger where who = ? and credits > 0 order by rowid limit 1", who)
    intent = stripe.checkout.Session.retrieve(order).payment_intent
    key = str(uuid.uuid4()) if "no_keys" in BUGS else purchase
    stripe.Refund.create(payment_intent=intent, amount=200, idempotency_key=key)


def queue_claim(who, purchase):
    threading.Thread(target=claim, args=(who, purchase)).start()


def claim_soon(who, purchase):
    threading.Timer(0.3, claim, (who, purchase)).start()


def claim_later(who, purchase):
    due = time.time() + 1800

    def when_due():
        while time.time() < due:
            time.sleep(0.05)
        claim(who, purchase)

    threading.Thread(target=when_due, daemon=True).start()


def spend(who, purchase=None):
    id = purchase if purchase and "no_keys" not in BUGS else str(uuid.uuid4())
    with lock:
        left = sql("select total(credits) from ledger where who = ? and id != ?", who, id)[0][0]
        if left < 60 and "overspends" not in BUGS:
            raise PermissionError
        enter(id, who, -60)


def join(who, owner):
    if "forgets_members" not in BUGS:
        sql("update users set team = ? where who = ?", owner, who)


def subscribe(who):
    items = [{"price": os.environ["PLAN"]}, {"price": stripe.Price.list(lookup_keys=["calls"]).data[0].id}]
    until = stripe.Subscription.create(customer=customer(who), items=items, trial_period_days=7).trial_end
    sql("update users set until = ? where who = ?", datetime.fromtimestamp(until, UTC).isoformat(), who)


def use(who, purchase=None):
    id = purchase if purchase and "no_keys" not in BUGS else str(uuid.uuid4())
    payload = {"stripe_customer_id": customer(who), "value": "1"}
    try:
        stripe.billing.MeterEvent.create(event_name="calls", identifier=id, payload=payload)
    except stripe.StripeError as error:
        if "already exists" not in str(error) and "drops_usage" not in BUGS:
            raise


def hear(event):
    thing = event.data.object
    if "who" not in thing.metadata:
        return
    if event.type == "charge.refunded":
        if thing.refunded:
            enter(f"refund {thing.id}", thing.metadata["who"], -100)
    elif thing.payment_status != "unpaid":
        enter(str(uuid.uuid4()) if "counts_repeats" in BUGS else thing.id, thing.metadata["who"], 100)


CLAIMS = claim, queue_claim, claim_soon, claim_later
ROUTES = {it.__name__: it for it in (signup, buy, charge, top_up, *CLAIMS, spend, join, subscribe, use)}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        name, *parts = self.path.strip("/").split("/")
        body, status, result = self.rfile.read(int(self.headers.get("Content-Length", 0))), 200, None
        try:
            if name == "webhook":
                secret = os.environ["STRIPE_WEBHOOK_SECRET"]
                hear(stripe.Webhook.construct_event(body, self.headers.get("Stripe-Signature", ""), secret))
            else:
                result = ROUTES[name](*parts)
        except stripe.SignatureVerificationError:
            status = 400
        except (PermissionError, stripe.CardError):
            status = 402
        except (stripe.StripeError, sqlite3.Error):
            status = 500
        reply = json.dumps({"result": result}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


if sys.argv[1] == "set-up":
    set_up()
else:
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
