"""Finds what a step left for the customer to pay, and where Stripe sends them afterwards."""

from typing import Any
from urllib.parse import urlsplit

from faultlab.engine.actions.asking import Attempt
from faultlab.engine.customer import Customer, ancestors
from faultlab.engine.scene import Scene
from faultlab.twin.core import Twin

_OPEN = ("open", "requires_payment_method", "requires_confirmation", "requires_action")


def is_open(twin: Twin, id: str | None) -> bool:
    return (twin.get(id or "") or {}).get("status") in _OPEN


def find_payable(scene: Scene, customer: Customer, name: str, attempt: Attempt) -> str | None:
    """Only what the customer could really pay: never an object whose creation the app did not hear of."""
    twin, sessions = scene.twin, customer.objects["checkout.session"]
    intents = [*customer.objects["setup_intent"], *customer.objects["payment_intent"]]
    alone = [id for id in intents if not set(ancestors(twin, id)) & set(sessions)]
    # In rising order of preference.
    candidates = [id for id in (*alone, *sessions) if is_open(twin, id)]
    shown = [id for id in candidates if id in attempt.shown]
    if shown:
        scene.lab.habits.names_payable.add(name)
    elif name not in scene.lab.habits.names_payable:
        shown = [id for id in candidates if set(attempt.handed) & {id, *_bills(twin, customer, id)}]
    return shown[-1] if shown else None


def _bills(twin: Twin, customer: Customer, id: str) -> list[str]:
    """The invoice and the subscription that wait on this intent."""
    waiting = [it["id"] for it in customer.owned(twin, "subscription") if it["pending_setup_intent"] == id]
    return [
        *waiting,
        *(parent for parent in ancestors(twin, id) if parent not in customer.objects["customer"]),
    ]


def return_path(thing: dict[str, Any]) -> str | None:
    """The page after a checkout or the portal. Its host is dropped: apps often name their public address."""
    url = thing.get("success_url") or thing.get("return_url")
    if not url:
        return None
    parts = urlsplit(url.replace("{CHECKOUT_SESSION_ID}", thing["id"]))
    return f"/{parts.path.lstrip('/')}" + (f"?{parts.query}" if parts.query else "")
