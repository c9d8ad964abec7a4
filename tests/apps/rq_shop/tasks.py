"""Issues tickets, with RQ. Correct unless BUG is `acknowledged_early` or `no_retry`."""

import os

import stripe
from redis import Redis
from rq import Queue, Retry
from store import read, transaction

BUG = os.environ.get("BUG")

stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
queue = Queue(connection=Redis.from_url(os.environ["REDIS_URL"]))


def enqueue(event_id):
    queue.enqueue(fulfil, event_id, retry=None if BUG == "no_retry" else Retry(max=10, interval=60))


def fulfil(event_id):
    if not (event := read("select session_id from events where id = ? and not done", event_id)):
        return
    if BUG == "acknowledged_early":
        # RQ has no such setting, but a job can do the same to itself.
        with transaction() as db:
            db.execute("update events set done = 1 where id = ?", [event_id])
    session = stripe.checkout.Session.retrieve(event[0]).to_dict()
    with transaction() as db:
        if session["payment_status"] == "paid" and (user := session["metadata"].get("ticket_for")):
            db.execute("insert or ignore into tickets values (?, ?)", [session["id"], user])
        db.execute("update events set done = 1 where id = ?", [event_id])
