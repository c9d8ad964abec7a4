"""A ticket shop whose webhook stores the event and leaves the work to tasks.py.

Correct unless BUG is `enqueued_before_commit`, `seen_before_enqueue`, or one of those in tasks.py.
"""

import os
from typing import Annotated

import stripe
from fastapi import Depends, FastAPI, HTTPException, Request
from store import transaction
from tasks import BUG, enqueue

FULFILLING = ("checkout.session.completed", "checkout.session.async_payment_succeeded")

app = FastAPI()


async def raw_body(request: Request):
    return await request.body()


@app.post("/buy/{user}")
def buy(request: Request, user: str):
    session = stripe.checkout.Session.create(
        mode="payment",
        line_items=[{"price": os.environ["PRICE_ID"], "quantity": 1}],
        metadata={"ticket_for": user},
        success_url=f"{request.base_url}thanks",
    )
    return {"url": session.url}


@app.get("/thanks")
def thanks():
    return "Your ticket is on its way."


@app.post("/webhook")
def webhook(request: Request, body: Annotated[bytes, Depends(raw_body)]):
    signature = request.headers.get("stripe-signature", "")
    try:
        event = stripe.Webhook.construct_event(body, signature, os.environ["STRIPE_WEBHOOK_SECRET"])
    except (ValueError, stripe.SignatureVerificationError) as error:
        raise HTTPException(400, "Bad signature") from error
    if event.type in FULFILLING:
        accept(event.id, event.data.object.id)


def accept(event_id, session_id):
    with transaction() as db:
        is_new = db.execute("insert or ignore into events values (?, ?, 0)", [event_id, session_id]).rowcount
        if BUG == "enqueued_before_commit":
            enqueue(event_id)
            return
    # Also for an event seen before, which may have been stored and never queued.
    if is_new or BUG != "seen_before_enqueue":
        enqueue(event_id)
