"""A checkout or an intent, as its payer meets it."""

from typing import Any
from urllib.parse import urlsplit

from faultlab.twin.core import Twin

_OPEN = ("open", "requires_payment_method", "requires_confirmation", "requires_action")


def is_open(twin: Twin, id: str | None) -> bool:
    return (twin.get(id or "") or {}).get("status") in _OPEN


def return_path(thing: dict[str, Any]) -> str | None:
    """The page after a checkout or the portal. Its host is dropped: apps often name their public address."""
    url = thing.get("success_url") or thing.get("return_url")
    if not url:
        return None
    parts = urlsplit(url.replace("{CHECKOUT_SESSION_ID}", thing["id"]))
    return f"/{parts.path.lstrip('/')}" + (f"?{parts.query}" if parts.query else "")
