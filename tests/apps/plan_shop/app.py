"""Monthly plans. Correct until TRAITS, a list with commas, gives it a bug or an unusual design."""

import json
import os
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import stripe

TRAITS = set(os.environ.get("TRAITS", "").split(","))
SMALL, LARGE, EXTRA = (os.environ[name] for name in ("SMALL", "LARGE", "EXTRA"))
LIVE = {"active", "trialing", "past_due", *(["unpaid"] if "never-unpaid" in TRAITS else [])}
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
syncing = threading.Lock()


def sql(statement, *values):
    with closing(sqlite3.connect(os.environ["DATABASE"], timeout=10, isolation_level=None)) as connection:
        return next(iter(connection.execute(statement, values).fetchall()), [None])[0]


def item(subscription):
    return subscription["items"].data[0]


def live(customer):
    found = stripe.Subscription.list(customer=customer).data if customer else []
    ours = [it for it in found if item(it).price.id in (SMALL, LARGE, EXTRA) or "any-product" in TRAITS]
    return [it for it in ours if it.status in LIVE and not (it.pause_collection and "pause-ends-access" in TRAITS)]


def customer_of(email):
    return sql("select customer from members where email = ?", email)


def signup(email):
    sql("insert or ignore into members (email) values (?)", email)
    return 200, {}


def checkout(email, price):
    whose = {} if "by-address" in TRAITS else {"client_reference_id": email}
    if not (customer_of(email) or TRAITS & {"by-address", "by-typed-address"}):
        made = stripe.Customer.create(email=email).id
        condition = "" if "last-customer-wins" in TRAITS else " and customer is null"
        sql(f"update members set customer = ? where email = ?{condition}", made, email)
        whose["customer"] = made if "last-customer-wins" in TRAITS else customer_of(email)
    session = stripe.checkout.Session.create(
        mode="subscription",
        line_items=[{"price": price, "quantity": 1}],
        allow_promotion_codes=True,
        success_url="https://shop.example.com/",
        **{"customer": customer_of(email), **whose},
    )
    return 200, {"url": session.url}


def subscribe(email):
    current = [it for it in live(customer_of(email)) if it.status != "past_due" or "rejoins" not in TRAITS]
    if not current or TRAITS & {"several-teams", "replaces"}:
        return checkout(email, SMALL)
    if "sends-to-portal" in TRAITS:
        return 200, {"url": stripe.billing_portal.Session.create(customer=customer_of(email)).url}
    return 409, {}


def upgrade(email):
    old = live(customer_of(email))[0]
    if "adds-plan" in TRAITS:
        return checkout(email, LARGE)
    if "add-on" in TRAITS:
        return checkout(email, EXTRA)
    if "old-plan-runs-out" in TRAITS:
        stripe.Subscription.modify(old.id, cancel_at_period_end=True)
        terms = {"trial_end": item(old).current_period_end, "default_payment_method": old.default_payment_method}
        stripe.Subscription.create(customer=old.customer, items=[{"price": LARGE}], **terms)
        return 200, {}
    terms = {"proration_behavior": "always_invoice", "payment_behavior": "pending_if_incomplete"}
    stripe.Subscription.modify(old.id, items=[{"id": item(old).id, "price": LARGE}], **terms)
    if "trusts-the-request" in TRAITS:
        sql("update members set plan = 'large', pinned = 1 where email = ?", email)
    return 200, {}


def charge(email, card):
    intent = stripe.PaymentIntent.create(
        amount=700,
        currency="usd",
        payment_method=card,
        confirm=True,
        return_url=f"https://shop.example.com/back/{email}",
    )
    if intent.status == "requires_action":
        return 200, {"url": intent.next_action.redirect_to_url.url}
    return back(email, intent.id)


def back(email, intent):
    if stripe.PaymentIntent.retrieve(intent).status == "succeeded":
        sql("insert or ignore into orders values (?, ?)", intent, email)
    return 200, {}


def sync(customer):
    with syncing:
        current = live(customer)
        for older in current[1:] if "replaces" in TRAITS else ():
            stripe.Subscription.cancel(older.id)
        plan = {SMALL: "small", LARGE: "large"}.get(item(current[0]).price.id) if current else "none"
        sql("update members set live = ? where customer = ?", len(current), customer)
        whose = "1 or ?" if "one-plan-for-all" in TRAITS and not current else "customer = ?"
        sql(f"update members set plan = ? where not pinned and ({whose})", plan, customer)


def completed(session):
    if "crashes-when-free" in TRAITS and not session.amount_total:
        raise ZeroDivisionError
    if TRAITS & {"by-address", "by-typed-address"} or ("any-product" in TRAITS and not session.client_reference_id):
        email = session.customer_details.email
        if "any-product" in TRAITS or live(session.customer):
            signup(email)
            sql("update members set customer = ? where email = ?", session.customer, email)


def paid(invoice):
    if invoice.amount_paid and (invoice.billing_reason != "subscription_update" or "proration-renews" in TRAITS):
        sql("insert or ignore into periods values (?, ?)", invoice.id, invoice.customer)


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        name, *values = map(unquote, url.path.strip("/").split("/"))
        if name == "webhook":
            secret = os.environ["STRIPE_WEBHOOK_SECRET"]
            event = stripe.Webhook.construct_event(body, self.headers["Stripe-Signature"], secret)
            if event.type == "checkout.session.completed":
                completed(event.data.object)
            if event.type == "invoice.paid":
                paid(event.data.object)
            sync(event.data.object.customer)
            return 200, {}
        views = {view.__name__: view for view in (signup, subscribe, upgrade, charge, back)}
        return views[name](*values, *parse_qs(url.query).get("payment_intent", ())) if name else (200, {})

    def do_GET(self):
        try:
            status, reply = self.answer()
        except stripe.CardError:
            status, reply = 402, {}
        except Exception as error:
            status, reply = 500, {"error": repr(error)}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_POST = do_GET


sql("create table if not exists periods (invoice primary key, customer)")
sql("create table if not exists orders (intent primary key, email)")
sql(
    "create table if not exists members"
    " (email primary key, customer, live default 0, plan default 'none', pinned default 0)"
)
ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
