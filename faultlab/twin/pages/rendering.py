"""What all the pages share."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any
from urllib.parse import quote

import jinja2

from faultlab.twin.core import Gap, Twin
from faultlab.twin.currencies import price_tag
from faultlab.twin.errors import StripeError, Unsupported, no_such
from faultlab.twin.resources.general import account
from faultlab.twin.resources.payments import cards
from faultlab.twin.resources.pricing import prices
from faultlab.twin.store import Obj

Form = dict[str, str]

_TOKENS = {card.number: token for token, card in cards.TOKENS.items() if token.startswith("pm_card_")}


@dataclass(frozen=True)
class Page:
    status: int
    text: str = ""
    type: str = "text/html"
    headers: dict[str, str] = field(default_factory=dict)


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"money": price_tag, "day": _day, "link": link}
    return environment


def render(template: str, status: int = 200, /, **values: Any) -> Page:
    text = templates().get_template(template).render({"merchant": account.NAME, "error": "", "back": None, **values})
    return Page(status, text, headers={"Cache-Control": "no-store"})


def notice(title: str, text: str, status: int = 200, back: str | None = None) -> Page:
    return render("notice.html", status, title=title, text=text, back=back)


def link(url: str | None) -> str | None:
    """The twin does not check the URLs that it is given, so a `javascript:` one may have been stored."""
    if url and url.lower().startswith(("http://", "https://")):
        return quote(url, safe="%/:?#[]@!$&'()*+,;={}")
    return None


def redirect(url: str | None) -> Page | None:
    target = link(url)
    return Page(303, headers={"Location": target}) if target else None


def find(twin: Twin, id: str, *kinds: str) -> Obj:
    found = twin.world.lookup(id)
    if found is None or found["object"] not in kinds:
        raise no_such(kinds[0], id, None, 404)
    return found


def told(twin: Twin, error: StripeError) -> str:
    """A refusal's words. What the twin lacks is a gap here too."""
    if isinstance(error, Unsupported):
        twin.gaps.append(Gap(error.what))
    return str(error)


def card_token(typed: str) -> str:
    number = typed.replace(" ", "").replace("-", "")
    if not number:
        raise StripeError("Your card number is incomplete.", type="validation_error", code="incomplete_number")
    if number not in _TOKENS:
        message = "Your card number is not a test card that the twin knows. Try 4242 4242 4242 4242."
        raise StripeError(message, type="card_error", code="incorrect_number")
    return _TOKENS[number]


def last_error(intent: Obj | None) -> dict[str, Any] | None:
    return (intent.get("last_payment_error") or intent.get("last_setup_error")) if intent else None


def product_name(twin: Twin, price: Obj) -> str:
    return str(twin.world.of("product", price["product"])["name"])


def rate(price: Obj, quantity: int | None = 1) -> str:
    """Such as "$20.00 per month". Empty for a one-time price."""
    if not price["recurring"]:
        return ""
    count, interval = price["recurring"]["interval_count"], price["recurring"]["interval"]
    period = f"per {interval}" if count == 1 else f"every {count} {interval}s"
    if quantity is None:
        return f"By usage, {period}"
    return f"{price_tag(prices.cost(price, quantity), price['currency'])} {period}"


def _day(moment: int) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()
