"""A shop on MongoDB that is correct until BUG names one: `swallows-errors` or `checks-then-inserts`."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import stripe
from pymongo import MongoClient
from pymongo.errors import PyMongoError

BUG = os.environ.get("BUG")
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
client = MongoClient(os.environ["MONGODB_URI"])
db = client.shop


def checkout(email):
    session = stripe.checkout.Session.create(
        mode="payment",
        line_items=[{"price": os.environ["PACK"], "quantity": 1}],
        success_url="https://shop.example.com/thanks",
        metadata={"email": email},
    )
    return 200, {"url": session.url}


def record(payment, news):
    """Nothing that is recorded is ever taken back, so the order of events does not matter."""

    def work(session):
        before = db.payments.find_one_and_update({"_id": payment}, {"$set": news}, upsert=True, session=session) or {}
        after = db.payments.find_one(payment, session=session)
        if change := worth(after) - worth(before):
            db.users.update_one({"email": after["email"]}, {"$inc": {"credits": change}}, session=session)

    with client.start_session() as session:
        session.with_transaction(work)


def worth(payment):
    refunded = sum(it["amount"] for it in payment.get("refunds", {}).values() if not it.get("failed"))
    return 100 if payment.get("paid", 0) > refunded else 0


def paid(session):
    payment, email = session.payment_intent, session.metadata["email"]
    if BUG != "checks-then-inserts":
        record(payment, {"email": email, "paid": session.amount_total})
    elif not db.grants.find_one({"payment": payment}):
        db.grants.insert_one({"payment": payment})
        db.users.update_one({"email": email}, {"$inc": {"credits": 100}})


def refund_changed(refund):
    failure = {f"refunds.{refund.id}.failed": True} if refund.status in ("failed", "canceled") else {}
    record(refund.payment_intent, {f"refunds.{refund.id}.amount": refund.amount, **failure})


def webhook(body, signature):
    try:
        event = stripe.Webhook.construct_event(body, signature, os.environ["STRIPE_WEBHOOK_SECRET"])
    except stripe.SignatureVerificationError:
        return 400, {}
    it = event.data.object
    try:
        if event.type.startswith("checkout.session.") and it.payment_status == "paid" and "email" in it.metadata:
            paid(it)
        elif event.type in ("refund.created", "refund.failed") and it.payment_intent:
            refund_changed(it)
    except PyMongoError:
        if BUG != "swallows-errors":
            raise
    return 200, {}


class Handler(BaseHTTPRequestHandler):
    def route(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/signup":
            db.users.update_one({"email": json.loads(body)["email"]}, {"$setOnInsert": {"credits": 0}}, upsert=True)
        elif self.path == "/checkout":
            return checkout(json.loads(body)["email"])
        elif self.path == "/webhook":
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


def set_up():
    db.users.create_index("email", unique=True)
    db.create_collection("payments")


def serve():
    ThreadingHTTPServer.request_queue_size = 64
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()


{"set-up": set_up, "serve": serve}[sys.argv[1]]()
