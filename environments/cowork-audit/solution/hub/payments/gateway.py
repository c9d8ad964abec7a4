"""The Stripe client. The rest of the app works with its replies as plain dictionaries."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import stripe

from hub import db, settings

Object = dict[str, Any]

api: Any = stripe.StripeClient(settings.STRIPE_SECRET_KEY, max_network_retries=1).v1


def plain(reply: Any) -> Object:
    found: Object = reply.to_dict()
    return found


def every(service: Any, **filters: object) -> list[Object]:
    """All pages of a list, newest first."""
    return [plain(it) for it in service.list({**filters, "limit": 100}).auto_paging_iter()]


def naming(payment: str) -> dict[str, str]:
    """The parameter by which Stripe knows a payment."""
    return {"charge" if payment.startswith("ch_") else "payment_intent": payment}


@contextmanager
def new_key_after_error(table: str, id: str) -> Iterator[None]:
    """Stripe answers a key that met a server error with that error again, so the row's next try gets another."""
    try:
        yield
    except stripe.APIError as error:
        if (error.http_status or 0) >= 500:
            db.execute(f"update {table} set attempt = attempt + 1 where id = ?", id)
        raise
