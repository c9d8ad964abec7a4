"""A shop on MySQL that sells packs of credits. It is correct until BUG is `swallow` or `race`."""

import json
import os
import sys
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pymysql
import stripe

BUG = os.environ.get("BUG")
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]


@contextmanager
def transaction():
    where = {"host": os.environ["DB_HOST"], "port": int(os.environ["DB_PORT"]), "database": "shop"}
    with closing(pymysql.connect(**where, user="shop", password="its own", ssl_disabled=True)) as connection:
        yield connection.cursor()
        connection.commit()


def checkout(who):
    session = stripe.checkout.Session.create(
        mode="payment",
        line_items=[{"price": os.environ["PACK"], "quantity": 1}],
        client_reference_id=who,
        success_url="https://shop.example.com/thanks",
    )
    return 200, {"url": session.url}


def grant(payment, who):
    with transaction() as cursor:
        if BUG == "race":
            is_new = not cursor.execute("select 1 from payments where id = %s", [payment])
            cursor.execute("insert ignore into payments values (%s)", [payment])
        else:
            is_new = cursor.execute("insert ignore into payments values (%s)", [payment])
        if is_new:
            cursor.execute("insert into packs (payment, who) values (%s, %s)", [payment, who])


def note_refund(payment):
    """A refund can fail later and events come in any order, so Stripe is asked, under a lock."""
    with transaction() as cursor:
        cursor.execute("insert into refunds values (%s, false) on duplicate key update whole = whole", [payment])
        charge = stripe.PaymentIntent.retrieve(payment, expand=["latest_charge"]).latest_charge
        cursor.execute("update refunds set whole = %s where payment = %s", [charge.refunded, payment])


def webhook(body, signature):
    try:
        event = stripe.Webhook.construct_event(body, signature, os.environ["STRIPE_WEBHOOK_SECRET"])
    except stripe.SignatureVerificationError:
        return 400, {}
    it = event.data.object
    if event.type.startswith("checkout.session.") and it.payment_status == "paid" and it.client_reference_id:
        with suppress(*[pymysql.Error] * (BUG == "swallow")):
            grant(it.payment_intent, it.client_reference_id)
    elif event.type in ("charge.refunded", "refund.failed") and it.payment_intent:
        note_refund(it.payment_intent)
    return 200, {}


def set_up():
    with transaction() as cursor:
        cursor.execute("create table payments (id varchar(99) primary key)")
        cursor.execute("create table packs (id serial, payment varchar(99), who varchar(99))")
        cursor.execute("create table refunds (payment varchar(99) primary key, whole boolean)")


class Handler(BaseHTTPRequestHandler):
    def route(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        match self.path.strip("/").split("/"):
            case ["checkout", who]:
                return checkout(who)
            case ["webhook"]:
                return webhook(body, self.headers.get("Stripe-Signature", ""))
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


def serve():
    ThreadingHTTPServer.request_queue_size = 64
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()


{"set-up": set_up, "serve": serve}[sys.argv[1]]()
