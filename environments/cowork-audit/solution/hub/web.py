"""What all routes share: reading a request's fields, and knowing who sent it."""

import hmac
import re
from collections.abc import Collection
from datetime import date
from typing import Any

from flask import request

from hub import settings
from hub.db import Row
from hub.errors import NotSignedIn, Refused
from hub.members import accounts

Json = dict[str, Any]

_EMAIL = re.compile(r"[^@\s<>,;]+@[^@\s<>,;]+\.[^@\s<>,;]+")
_REFERENCE = re.compile(r"[\w.:-]{1,80}")


def bearer() -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ").strip()


def member() -> Row:
    return accounts.by_token(bearer())


def _require(token: str) -> None:
    if not token or not hmac.compare_digest(bearer().encode(), token.encode()):
        raise NotSignedIn("This needs another token.")


def require_staff() -> None:
    _require(settings.STAFF_TOKEN)


def require_door() -> None:
    _require(settings.DOOR_TOKEN)


def body() -> Json:
    sent = request.get_json(silent=True)
    return sent if isinstance(sent, dict) else {}


def text(name: str, longest: int = 200, default: str | None = None) -> str:
    sent = body().get(name, default)
    if not isinstance(sent, str) or len(sent) > longest or not (sent.strip() or default is not None):
        raise Refused(f"{name} must be text of up to {longest} characters.")
    return sent.strip()


def line(name: str, longest: int = 120, default: str | None = None) -> str:
    """Text that may go into the subject of a mail."""
    return " ".join(text(name, longest, default).split())


def email(name: str = "email") -> str:
    sent = text(name).lower()
    if not _EMAIL.fullmatch(sent):
        raise Refused(f"{name} must be an email address.")
    return sent


def reference() -> str:
    sent = text("reference")
    if not _REFERENCE.fullmatch(sent):
        raise Refused("reference must be up to 80 letters, digits, dots, colons, dashes and underscores.")
    return sent


def integer(name: str, least: int, most: int) -> int:
    sent = body().get(name)
    if not isinstance(sent, int) or isinstance(sent, bool) or not least <= sent <= most:
        raise Refused(f"{name} must be a whole number from {least} to {most}.")
    return sent


def moment(name: str) -> int:
    return integer(name, 0, 2**33)


def flag(name: str) -> bool:
    sent = body().get(name)
    if not isinstance(sent, bool):
        raise Refused(f"{name} must be true or false.")
    return sent


def choice(name: str, allowed: Collection[str]) -> str:
    sent = text(name)
    if sent not in allowed:
        raise Refused(f"{name} must be one of {', '.join(allowed)}.")
    return sent


def day(sent: str) -> str:
    try:
        return date.fromisoformat(sent).isoformat()
    except ValueError:
        raise Refused("A day is written as YYYY-MM-DD.") from None
