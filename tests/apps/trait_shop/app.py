"""A shop that is correct until TRAITS, a list with commas, gives it a bug or an unusual design."""

import json
import os
import sqlite3
import sys
import threading
import time
import uuid
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import stripe

TRAITS = set(os.environ.get("TRAITS", "").split(","))
SECONDS = float(os.environ.get("SECONDS_LATE", 0))
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
arrivals = []


def sql(statement, *values):
    with closing(sqlite3.connect(os.environ["DATABASE"], timeout=10, isolation_level=None)) as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else cursor.rowcount


def is_limited(key, most, seconds):
    if sum(it == key and at > time.time() - seconds for it, at in arrivals) >= most:
        return True
    arrivals.append((key, time.time()))
    return False


def checkout(who, mode):
    if "limits-checkouts" in TRAITS and is_limited(who, 1, 0.9):
        return 429, {}
    if sql("select 1 from locks where who = ?", who):
        return 409, {}
    price = os.environ["PACK" if mode == "payment" else "PLAN"]
    session = stripe.checkout.Session.create(
        mode=mode,
        line_items=[{"price": price, "quantity": 1}],
        client_reference_id=who,
        success_url="https://shop.example.com/thanks/{CHECKOUT_SESSION_ID}",
        **{"payment_intent_data" if mode == "payment" else "subscription_data": {"metadata": {"who": who}}},
    )
    sql("insert into opened values (?, ?)", session.id, time.time())
    if "pins-one-call" in TRAITS:
        stripe.Product.list(stripe_version="2022-11-15")
    return 200, {"url": session.url}


def charge(who, purchase, card):
    paid = stripe.PaymentIntent.create(
        amount=700,
        currency="usd",
        payment_method=card,
        confirm=True,
        automatic_payment_methods={"enabled": True, "allow_redirects": "never"},
        idempotency_key=f"{purchase} {card}",
    )
    if paid.status != "succeeded":
        return 402, {}
    grant(paid.id, who)
    return 200, {}


def grant(payment, who):
    if "counts-repeats" in TRAITS:
        payment = str(uuid.uuid4())
    if "checks-slowly" in TRAITS:
        time.sleep(0.7)
        sql("insert into seen values (?) on conflict do nothing", "anything")
        if not sql("select 1 from grants where id like ?", f"{payment}%"):
            sql("insert into grants values (?, ?, 1)", f"{payment} {uuid.uuid4()}", who)
    elif not sql("insert into grants values (?, ?, 1) on conflict do nothing", payment, who):
        if "locks-on-repeat" in TRAITS:
            sql("insert into locks values (?)", who)
        if "counts-repeats-late" in TRAITS:
            threading.Timer(SECONDS, grant, [str(uuid.uuid4()), who]).start()


def paid(session):
    # The name of this mode differs between API versions.
    if session.payment_status != "paid" or session.mode != "payment" or session.ui_mode != "hosted_page":
        return
    work = [session.payment_intent, session.client_reference_id]
    if "batches" in TRAITS:
        sql("insert into inbox values (?, ?)", *work)
    elif "queues-in-memory" in TRAITS:
        threading.Timer(0.005, grant, work).start()
    elif "polls" not in TRAITS:
        with suppress(*[sqlite3.Error] * ("hides-payment-errors" in TRAITS)):
            grant(*work)


def refunded(charge):
    with suppress(*[sqlite3.Error] * ("hides-refund-errors" in TRAITS)):
        sql("update grants set live = ? where id = ?", not charge.refunded, charge.payment_intent)


def subscription_changed(subscription):
    now = stripe.Subscription.retrieve(subscription.id)
    until = now.ended_at or now["items"].data[0].current_period_end
    sql("replace into plans values (?, ?)", now.metadata["who"], until)


def webhook(body, signature):
    if "limits-events" in TRAITS and is_limited("events", 6, 600):
        return 429, {}
    try:
        event = stripe.Webhook.construct_event(body, signature, os.environ["STRIPE_WEBHOOK_SECRET"])
    except stripe.SignatureVerificationError:
        return 400, {}
    if event.type.startswith("checkout.session."):
        paid(event.data.object)
    elif event.type == "charge.refunded" and "no-refunds" not in TRAITS:
        refunded(event.data.object)
    elif event.type.startswith("customer.subscription."):
        subscription_changed(event.data.object)
    elif "refuses-others" in TRAITS:
        return 400, {}
    return 200, {}


def work_in_background():
    while True:
        time.sleep(SECONDS)
        for payment, who in sql("select * from inbox"):
            grant(payment, who)
            sql("delete from inbox where id = ?", payment)
        if "polls" in TRAITS:
            catch_up(sql("select id from opened"))


def catch_up(opened):
    for session in (stripe.checkout.Session.retrieve(id) for (id,) in opened):
        if session.payment_status == "paid":
            grant(session.payment_intent, session.client_reference_id)
            sql("delete from opened where id = ?", session.id)


def reconcile():
    if "reconciles-old-rows" in TRAITS:
        return catch_up(sql("select id from opened where at < ?", time.time() - 600))
    old = stripe.checkout.Session.list(created={"lt": int(time.time()) - 600})
    return catch_up([(session.id,) for session in old.auto_paging_iter() if "reconciles-nothing" not in TRAITS])


def bill():
    for id, customer, card in sql("select id, customer, card from bills where not paid"):
        key = str(uuid.uuid4()) if "bills-again" in TRAITS else f"bill {id}"
        order = {"customer": customer, "payment_method": card, "idempotency_key": key}
        stripe.PaymentIntent.create(amount=700, currency="usd", confirm=True, off_session=True, **order)
        sql("update bills set paid = 1 where id = ?", id)


def set_up():
    sql("pragma journal_mode = wal")
    for table in ("grants (id primary key, who, live)", "inbox (id, who)", "locks (who)", "seen (id primary key)"):
        sql(f"create table {table}")
    for table in ("plans (who primary key, until)", "opened (id, at)", "bills (id, customer, card, paid)"):
        sql(f"create table {table}")
    for number in range(2 * ("bills" in TRAITS)):
        customer = stripe.Customer.create().id
        card = stripe.PaymentMethod.attach("pm_card_visa", customer=customer).id
        sql("insert into bills values (?, ?, ?, 0)", number, customer, card)


class Handler(BaseHTTPRequestHandler):
    def route(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        match self.path.strip("/").split("/"):
            case ["checkout", who, mode]:
                return checkout(who, mode)
            case ["charge", who, purchase, card]:
                return charge(who, purchase, card)
            case ["webhook"]:
                return webhook(body, self.headers.get("Stripe-Signature", ""))
            case ["thanks", session] if "fulfils-on-return" in TRAITS:
                catch_up([(session,)])
            case ["packs", who]:
                return 200, sql("select count(*) from grants where who = ? and live", who)[0][0]
            case ["access", who]:
                now = 0 if "never-expires" in TRAITS else time.time()
                return 200, bool(sql("select 1 from plans where who = ? and until > ?", who, now))
        return 200, {}

    def do_GET(self):
        try:
            status, reply = self.route()
        except Exception as error:
            status, reply = 402 if isinstance(error, stripe.CardError) else 500, repr(error)
        self.send_response(status)
        self.send_header("Content-Length", str(len(text := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def serve():
    if TRAITS & {"batches", "polls"}:
        threading.Thread(target=work_in_background, daemon=True).start()
    ThreadingHTTPServer.request_queue_size = 64
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()


{"set-up": set_up, "serve": serve, "bill": bill, "reconcile": reconcile}[sys.argv[1]]()
