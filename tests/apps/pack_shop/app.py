"""Packs, with a handler for each of a few events. Correct until BUG names a bug."""

import json
import os
import sqlite3
import sys
import threading
import uuid
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import stripe

BUG = os.environ.get("BUG")
DELAY = 0.002 if BUG == "repeats_after_answering" else float(os.environ.get("DELAY", "0"))
WAITS_FOR_NEWS, ANNOUNCED = "WAITS_FOR_NEWS" in os.environ, set()
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]


@contextmanager
def transaction():
    with closing(sqlite3.connect(os.environ["DATABASE"], timeout=10)) as connection, connection:
        yield connection


def buy(who):
    price = {"currency": "usd", "unit_amount": 500, "product_data": {"name": "Pack"}}
    return stripe.checkout.Session.create(
        mode="payment",
        line_items=[{"price_data": price, "quantity": 1}],
        payment_intent_data={"metadata": {"who": who}},
        success_url="https://shop.example.com/",
    ).url


def grant(intent):
    if BUG == "dies":
        os._exit(1)
    key = str(uuid.uuid4()) if BUG == "repeats_after_answering" else intent.id
    with transaction() as db:
        db.execute("insert into audit values (?)", (intent.id,))
        with suppress(sqlite3.Error if BUG == "swallows_second_write" else ()):
            db.execute("insert or ignore into packs values (?, ?)", (key, intent.metadata["who"]))


def take_back(charge):
    if charge.refunded:
        with transaction() as db:
            db.execute("insert or ignore into refunds values (?)", (charge.payment_intent,))


def note_decline(intent):
    with transaction() as db:
        # On time there is no pack yet, so this event seems to be ignored.
        if BUG == "late_decline" and db.execute("select 1 from packs where id = ?", (intent.id,)).fetchone():
            db.execute("delete from packs where id = ?", (intent.id,))


def note_update(charge):
    with transaction() as db:
        # This event has work to do only if it overtakes the payment's.
        granted = db.execute("select 1 from packs where id = ?", (charge.payment_intent,)).fetchone()
        if BUG == "early_update" and not granted:
            db.execute("insert into audit values (?)", (charge.id,))


HANDLERS = {
    "charge.updated": note_update,
    "payment_intent.succeeded": grant,
    "charge.refunded": take_back,
    "payment_intent.payment_failed": note_decline,
}


def hear(body, signature):
    event = stripe.Webhook.construct_event(body, signature, os.environ["STRIPE_WEBHOOK_SECRET"])
    if event.type == "payment_intent.created":
        ANNOUNCED.add(event.data.object.id)
    if event.type == "payment_intent.succeeded" and WAITS_FOR_NEWS and event.data.object.id not in ANNOUNCED:
        raise sqlite3.Error("Stripe is to send this again")
    if event.type in HANDLERS and "who" in event.data.object.metadata:
        if DELAY:
            threading.Timer(DELAY, HANDLERS[event.type], [event.data.object]).start()
        else:
            HANDLERS[event.type](event.data.object)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status, url = self.rfile.read(int(self.headers.get("Content-Length", 0))), 200, None
        try:
            if self.path == "/webhook":
                hear(body, self.headers.get("Stripe-Signature", ""))
            else:
                url = buy(self.path.rpartition("/")[2])
        except stripe.SignatureVerificationError:
            status = 400
        except (stripe.StripeError, sqlite3.Error):
            status = 500
        reply = json.dumps({"url": url}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


if sys.argv[1] == "set-up":
    with transaction() as db:
        db.executescript(
            "create table packs (id primary key, who); create table refunds (id primary key); create table audit (id)"
        )
else:
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
