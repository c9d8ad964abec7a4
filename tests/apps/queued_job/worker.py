"""Charges what the job has queued, and backs off for a minute after an error. With KEYLESS, a retry charges again."""

import os
import time
from pathlib import Path

import stripe

stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
stripe.max_network_retries = 0
TERMS = {"currency": "usd", "confirm": True, "payment_method": "pm_card_visa", "return_url": "https://example.com/"}

while True:
    time.sleep(0.1)
    for due in Path(os.environ["DATA"]).glob("*.due"):
        key = None if "KEYLESS" in os.environ else due.stem
        try:
            stripe.PaymentIntent.create(amount=int(due.stem), idempotency_key=key, **TERMS)
            due.unlink()
        except stripe.StripeError:
            time.sleep(60)
