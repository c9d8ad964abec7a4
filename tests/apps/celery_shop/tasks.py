"""Issues tickets, with Celery. Correct unless BUG is `acknowledged_early` or `no_retry`."""

import os

import stripe
from celery import Celery
from store import read, transaction

BUG = os.environ.get("BUG")

stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
app = Celery("shop", broker=os.environ["REDIS_URL"])
app.conf.task_acks_late = app.conf.task_reject_on_worker_lost = BUG != "acknowledged_early"


def enqueue(event_id):
    # With this head start the commit nearly always comes first, which hides the bug.
    fulfil.apply_async([event_id], countdown=0.3 if BUG == "enqueued_before_commit" else None)


@app.task(autoretry_for=() if BUG == "no_retry" else (Exception,), retry_backoff=60, max_retries=10)
def fulfil(event_id):
    if not (event := read("select session_id from events where id = ? and not done", event_id)):
        return
    session = stripe.checkout.Session.retrieve(event[0]).to_dict()
    with transaction() as db:
        if session["payment_status"] == "paid" and (user := session["metadata"].get("ticket_for")):
            db.execute("insert or ignore into tickets values (?, ?)", [session["id"], user])
        db.execute("update events set done = 1 where id = ?", [event_id])
