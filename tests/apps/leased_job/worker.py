"""Leases what the job has queued, bills it, and then acknowledges it. With KEYLESS, a second try adds a second fee."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import stripe

stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
stripe.max_network_retries = 0
QUEUE, LEASE = Path(os.environ["DATA"]), 300


def bill(amount, key):
    owner = stripe.Customer.create(name="Tenant", idempotency_key="tenant").id
    stripe.InvoiceItem.create(customer=owner, amount=amount, currency="usd", idempotency_key="item")
    invoice = stripe.Invoice.create(customer=owner, pending_invoice_items_behavior="include", idempotency_key="invoice")
    stripe.InvoiceItem.create(customer=owner, amount=50, currency="usd", description="Fee", idempotency_key=key)
    threading.Timer(1800, follow_up, (owner, invoice.id)).start()


def follow_up(owner, invoice):
    """Later work, which bills somebody else as much."""
    stripe.Invoice.finalize_invoice(invoice, idempotency_key="finalize")
    other = stripe.Customer.create(name="Next tenant", idempotency_key="next").id
    stripe.InvoiceItem.create(customer=other, amount=500, currency="usd", idempotency_key="next item")


while True:
    time.sleep(0.1)
    for due in QUEUE.glob("*.due"):
        if float(due.read_text() or 0) < time.time():
            due.write_text(str(time.time() + LEASE))
            with suppress(stripe.StripeError):
                bill(int(due.stem), None if "KEYLESS" in os.environ else "fee")
                due.unlink()
