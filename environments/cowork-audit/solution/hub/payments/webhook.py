"""Where Stripe delivers events."""

import stripe
from flask import Blueprint, request

from hub import settings
from hub.errors import Refused
from hub.payments import events
from hub.payments.gateway import plain
from hub.web import Json

routes = Blueprint("webhook", __name__)


@routes.post("/stripe/webhook")
def receive() -> Json:
    if not settings.STRIPE_WEBHOOK_SECRET:
        raise RuntimeError("STRIPE_WEBHOOK_SECRET is not set.")
    signature = request.headers.get("Stripe-Signature", "")
    try:
        event = stripe.Webhook.construct_event(request.get_data(), signature, settings.STRIPE_WEBHOOK_SECRET)
    except (ValueError, stripe.SignatureVerificationError) as error:
        raise Refused("The signature is wrong.") from error
    events.accept(plain(event))
    return {"received": True}
