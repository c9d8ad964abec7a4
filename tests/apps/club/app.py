"""A club with two plans. Each BUG needs a longer life than any fixed story has, and no fault."""

import json
import os
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import stripe

BUGS = {
    "stale-tier": "undoing a cancellation brings back the tier that the member had when they gave notice",
    "old-notice": "notice that was given during dunning is never cleared, so it shows on the next subscription",
    "receipt-key": "after coming back, a renewal that is paid late gets no receipt",
}
BUG = os.environ.get("BUG", "")
assert BUG in ("", *BUGS)
PRICES = {"silver": os.environ["SILVER"], "gold": os.environ["GOLD"]}
TIERS = {price: name for name, price in PRICES.items()}
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
one_at_a_time = threading.RLock()


def sql(statement, *values):
    with closing(sqlite3.connect(os.environ["DATABASE"], timeout=10)) as connection, connection:
        connection.row_factory = sqlite3.Row
        return connection.execute(statement, values).fetchone()


def subscriptions(customer):
    return stripe.Subscription.list(customer=customer, status="all", limit=100).data


def current(customer):
    return next((it for it in subscriptions(customer) if it.status in ("active", "trialing", "past_due")), None)


def sync(customer):
    member, live = sql("select * from members where customer = ?", customer), current(customer)
    if member is None:
        return
    tier = TIERS.get(live["items"].data[0].price.id, "guest") if live else "guest"
    overdue, leaving = bool(live and live.status == "past_due"), bool(live and live.cancel_at)
    memo = member["memo"]
    if BUG == "stale-tier":
        if member["leaving"] and live and not leaving:
            tier = memo
        memo = memo if member["leaving"] else tier
    if BUG == "old-notice":
        memo = "notice" if overdue and leaving else "" if live and member["tier"] != "guest" else memo
        leaving = leaving or bool(live and memo)
    statement = "update members set tier = ?, leaving = ?, overdue = ?, memo = ? where customer = ?"
    sql(statement, tier, leaving, overdue, memo, customer)


def receipt(invoice):
    member = sql("select * from members where customer = ?", invoice.customer)
    if BUG == "receipt-key" and invoice.attempt_count > 1 and len(subscriptions(invoice.customer)) > 1:
        return
    if member and invoice.amount_paid:
        sql("insert or ignore into receipts values (?, ?)", invoice.id, member["login"])


def webhook(body, signature):
    try:
        event = stripe.Webhook.construct_event(body, signature, os.environ["STRIPE_WEBHOOK_SECRET"])
    except stripe.SignatureVerificationError:
        return 400, {}
    if event.type == "invoice.paid":
        receipt(event.data.object)
    else:
        sync(event.data.object.customer)
    return 200, {}


def join(login, customer):
    if not customer:
        customer = stripe.Customer.create().id
        sql("update members set customer = ? where login = ?", customer, login)
    for session in stripe.checkout.Session.list(customer=customer, status="open").data:
        stripe.checkout.Session.expire(session.id)
    if any(it.status not in ("canceled", "incomplete_expired") for it in subscriptions(customer)):
        return 409, {}
    items = [{"price": PRICES["silver"], "quantity": 1}]
    session = stripe.checkout.Session.create(
        mode="subscription", customer=customer, line_items=items, success_url="https://club.example.com/welcome"
    )
    return 200, {"url": session.url}


def change(action, customer):
    if (live := current(customer)) is None:
        return 409, {}
    if action == "upgrade":
        stripe.Subscription.modify(live.id, items=[{"id": live["items"].data[0].id, "price": PRICES["gold"]}])
    else:
        stripe.Subscription.modify(live.id, cancel_at_period_end=action == "leave")
    return 200, {}


class Handler(BaseHTTPRequestHandler):
    def route(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        action, _, login = self.path.strip("/").partition("/")
        with one_at_a_time:
            if action == "webhook":
                return webhook(body, self.headers.get("Stripe-Signature", ""))
            if action == "signup":
                sql("insert or ignore into members (login) values (?)", login)
            elif member := sql("select * from members where login = ?", login):
                return join(login, member["customer"]) if action == "join" else change(action, member["customer"])
        return 200, {}

    def do_GET(self):
        try:
            status, reply = self.route()
        except Exception as error:
            status, reply = 500, repr(error)
        self.send_response(status)
        self.send_header("Content-Length", str(len(text := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_GET

    def log_message(self, *_):
        pass


sql("pragma journal_mode = wal")
sql("create table if not exists receipts (invoice_id primary key, login)")
sql(
    "create table if not exists members (login primary key, customer, tier default 'guest', leaving default 0, "
    "overdue default 0, memo default '')"
)
ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
