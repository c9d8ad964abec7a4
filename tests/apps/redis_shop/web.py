"""A ticket shop whose only state is in Redis. Correct unless BUG is `swallowed` or `check_then_insert`."""

import logging
import os
from typing import Annotated

import redis
import stripe
from fastapi import Depends, FastAPI, HTTPException, Request

BUG = os.environ.get("BUG")
FULFILLING = ("checkout.session.completed", "checkout.session.async_payment_succeeded")

stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
app = FastAPI()
store = redis.Redis.from_url(os.environ["REDIS_URL"])
issue_once = store.register_script(
    "if redis.call('set', KEYS[1], 1, 'NX') then redis.call('hincrby', KEYS[2], 'tickets', 1) end"
)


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
    session = event.data.object.to_dict()
    if event.type in FULFILLING and session["payment_status"] == "paid" and "ticket_for" in session["metadata"]:
        issue(f"issued:{session['id']}", f"user:{session['metadata']['ticket_for']}")


def issue(mark, user):
    if BUG == "check_then_insert":
        if not store.exists(mark):
            store.pipeline().set(mark, 1).hincrby(user, "tickets", 1).execute()
        return
    try:
        issue_once([mark, user])
    except redis.RedisError:
        if BUG != "swallowed":
            raise
        logging.exception("No ticket was issued")
