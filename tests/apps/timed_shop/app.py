"""A shop that goes by the clock, may have a worker, and may call a licence service. TRAITS chooses what and how."""

import json
import os
import sqlite3
import sys
import threading
import time
import urllib.request
import uuid
from contextlib import closing, contextmanager, nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import stripe

TRAITS = set(os.environ.get("TRAITS", "").split(","))
HOUR, DAY = 3600, 86_400
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
in_this_process, open_orders = threading.Lock(), set()


@contextmanager
def transaction():
    with closing(sqlite3.connect(os.environ["DATABASE"], timeout=10)) as connection, connection:
        yield connection


def sql(statement, *values):
    with transaction() as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else cursor.rowcount


def checkout(who, mode):
    session = stripe.checkout.Session.create(
        mode=mode,
        line_items=[{"price": os.environ["PACK" if mode == "payment" else "PLAN"], "quantity": 1}],
        client_reference_id=who,
        success_url="https://shop.example.com/thanks",
        **({"subscription_data": {"metadata": {"who": who}}} if mode == "subscription" else {}),
    )
    open_orders.add(session.id)
    return 200, {"url": session.url}


def call(url, key=None, **body):
    headers = {"Content-Type": "application/json", **({"Idempotency-Key": key} if key else {})}
    urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers), timeout=20).close()


def provision(id, who):
    if not sql("select 1 from grants where id = ?", id) or "provisions-each-time" in TRAITS:
        key = id if "keys" in TRAITS else str(uuid.uuid4()) if "new-keys" in TRAITS else None
        with suppress(*[OSError] * ("hides-licence-errors" in TRAITS)):
            call("https://licences.example.com/v1/licences", key, owner=who)


def grant(id):
    who = stripe.checkout.Session.retrieve(id).client_reference_id
    if "provisions" in TRAITS:
        provision(id, who)
    if "tells-chat" in TRAITS:
        with suppress(OSError):
            call("https://chat.example.com/post", text="A sale")
    if "remembers-orders" in TRAITS and id not in open_orders:
        return
    with in_this_process if "locks-in-process" in TRAITS else nullcontext():
        if "locks-in-process" in TRAITS and sql("select 1 from grants where id like ?", f"{id}%"):
            return
        unique = not TRAITS & {"locks-in-process", "counts-each-run"}
        sql("insert into grants values (?, ?) on conflict do nothing", id if unique else f"{id} {uuid.uuid4()}", who)


def purchased(id):
    if "queues" in TRAITS:
        sql("insert into jobs values (?, 0, 0) on conflict do nothing", id)
    elif "leases" in TRAITS:
        claim = "insert into jobs values (?1, ?2 + ?3, 0) on conflict do update set due = ?2 + ?3 where due < ?2"
        if not sql("select 1 from grants where id = ?", id):
            if not sql(claim, id, time.time(), float("inf") if "never-lets-go" in TRAITS else 900):
                return 409
            grant(id)
    else:
        grant(id)
    return 200


def work_once():
    for (id,) in sql("select id from jobs where not done and due <= ?", time.time()):
        lease = "update jobs set due = ?, done = ? where id = ?"
        sql(lease, time.time() + 1800, "acknowledges-first" in TRAITS, id)
        grant(id)
        sql("update jobs set done = 1 where id = ?", id)


def work():
    while True:
        with suppress(sqlite3.Error, stripe.StripeError):
            work_once()
        time.sleep(0.02)


def subscription_changed(id, is_new):
    now = stripe.Subscription.retrieve(id)
    item, who = now["items"].data[0], now.metadata["who"]
    until = now.ended_at or item.current_period_end
    if "only-expires" in TRAITS and now.ended_at:
        return
    if "short-grace" in TRAITS and now.status == "past_due":
        until = item.current_period_start
    if "four-weeks" in TRAITS:
        until = min(until, item.current_period_start + 27 * DAY)
    if "forgets-renewals" in TRAITS and not is_new and not now.ended_at:
        return
    sql("replace into plans values (?, ?, ?)", who, until, "expires-nightly" in TRAITS and not now.ended_at)


def invoice_paid(event):
    """Event ids are kept for a little longer than Stripe goes on sending them."""
    who = event.data.object.parent.subscription_details.metadata["who"]
    with transaction() as connection:
        connection.execute("delete from seen where at < ?", [time.time() - 4 * DAY])
        if connection.execute("insert or ignore into seen values (?, ?)", [event.id, time.time()]).rowcount:
            connection.execute("insert into grants values (?, ?)", [str(uuid.uuid4()), who])


def webhook(body, signature):
    try:
        event = stripe.Webhook.construct_event(body, signature, os.environ["STRIPE_WEBHOOK_SECRET"])
    except stripe.SignatureVerificationError:
        return 400, {}
    thing = event.data.object
    if event.type == "invoice.paid":
        invoice_paid(event)
    elif event.type.startswith("customer.subscription."):
        subscription_changed(thing.id, event.type.endswith("created"))
    elif thing.mode == "payment" and thing.payment_status == "paid":
        return purchased(thing.id), {}
    return 200, {}


def access(token):
    who, _, expiry = token.partition(" ")
    if not who or ("short-sessions" in TRAITS and float(expiry) < time.time()):
        return (200 if "answers-strangers" in TRAITS else 401), False
    if "expires-nightly" in TRAITS:
        return 200, bool(sql("select 1 from plans where who = ? and live", who))
    grace = 2 * DAY if "short-grace" in TRAITS else 0
    return 200, bool(sql("select 1 from plans where who = ? and until > ?", who, time.time() - grace))


def expire():
    sql("update plans set live = 0 where until < ?", time.time() - 5 * DAY)


def set_up():
    sql("pragma journal_mode = wal")
    for table in ("grants (id primary key, who)", "jobs (id primary key, due, done)"):
        sql(f"create table {table}")
    for table in ("plans (who primary key, until, live)", "seen (id primary key, at)"):
        sql(f"create table {table}")


class Handler(BaseHTTPRequestHandler):
    def route(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        match self.path.strip("/").split("/"):
            case ["login", who]:
                return 200, {"token": f"{who} {time.time() + HOUR}"}
            case ["checkout", who, mode]:
                return checkout(who, mode)
            case ["webhook"]:
                return webhook(body, self.headers.get("Stripe-Signature", ""))
            case ["access"]:
                return access(self.headers.get("X-Token", ""))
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
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()


{"set-up": set_up, "serve": serve, "work": work, "work-once": work_once, "expire": expire}[sys.argv[1]]()
