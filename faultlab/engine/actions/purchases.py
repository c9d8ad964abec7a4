"""Signing up, starting a purchase or a subscription, and paying."""

import asyncio
import time
from typing import Any

from faultlab.engine.actions.asking import Attempt, answer, ask, give_up
from faultlab.engine.actions.payable import find_payable, is_open, return_path
from faultlab.engine.customer import Customer
from faultlab.engine.scene import Inapplicable, Promise, Scene
from faultlab.faults.stage import Visit
from faultlab.manifest import Manifest
from faultlab.stories import Step
from faultlab.twin import outside
from faultlab.twin.currencies import units_of
from graders.history import Acted, Called, Opened, Requested, Stalled, entries

_CARDS = {"": "visa", "free": "visa", "declined": "chargeDeclined", "challenged": "authenticationRequired"}
_PAYS = {
    "": "pays",
    "free": "completes a free order",
    "declined": "tries a card that is declined",
    "challenged": "tries a card that needs 3-D Secure",
    "delayed": "pays by a bank debit, which takes days",
}


def mirrors(manifest: Manifest) -> bool:
    """Whether everything starts on Stripe's side."""
    return not {"buy", "subscribe"} & manifest.steps.keys()


def tell(scene: Scene, customer: Customer, text: str, *, of: bool = False) -> None:
    """Put a step into the history: what the customer does, or with `of` what happens to them."""
    person = "the customer" if customer.who == "a" else "a second customer"
    whole = text + ("" if customer.who == "a" else f" for {person}") if of else f"{person} {text}"
    scene.record(Acted(scene.step, customer.who, whole[0].upper() + whole[1:]))


async def signup(scene: Scene, customer: Customer, step: Step) -> None:
    manifest = scene.lab.manifest
    if "signup" in manifest.steps:
        tell(scene, customer, "signs up")
        attempt = await ask(scene, customer, "signup")
        if not attempt.ok:
            raise give_up(scene, customer, "signup", attempt, may_refuse=False)
    customer.known = "signup" in manifest.steps or mirrors(manifest)
    if mirrors(manifest) and not customer.objects["customer"]:
        tell(scene, customer, "is created in Stripe")
        scene.twin.call("POST", "/v1/customers", {"email": customer.email, "name": "Zoë Example"})


async def start(scene: Scene, customer: Customer, step: Step) -> None:
    """`buy` or `subscribe`. In an app that charges directly, the request waits for the card."""
    manifest = scene.lab.manifest
    if not mirrors(manifest) and (step.how or step.do not in manifest.steps):
        raise Inapplicable
    scene.lab.owners.begin_purchase(customer)
    customer.older = customer.unpaid if is_open(scene.twin, customer.unpaid) and not scene.probing else None
    customer.unpaid, customer.wish = None, step.do
    if manifest.mentions(step.do, "payment_method"):
        return
    tell(scene, customer, "starts a purchase" if step.do == "buy" else "starts a subscription")
    if mirrors(manifest):
        _start_at_stripe(scene, customer, step)
    else:
        await _start_in_app(scene, customer)
    _note_unpaid(scene, customer)


def _note_unpaid(scene: Scene, customer: Customer) -> None:
    if thing := scene.twin.get(customer.unpaid or ""):
        at_stripe = customer.wish if mirrors(scene.lab.manifest) else ""
        scene.record(Opened(scene.step, customer.who, return_path(thing) is not None, at_stripe))


def _start_at_stripe(scene: Scene, customer: Customer, step: Step) -> None:
    twin, lab = scene.twin, scene.lab
    fitting = [
        lab.prices[name]
        for name, price in lab.manifest.prices.items()
        if bool(price.interval) == (step.do == "subscribe") and price.amount
        if step.how in ("", units_of(price.currency))
    ]
    if not fitting:
        raise Inapplicable
    order = {"customer": customer.values["customer"]}
    if step.do == "buy":
        order |= {
            "mode": "payment",
            "line_items": [{"price": fitting[0], "quantity": 1}],
            "ui_mode": "elements",
        }
        customer.unpaid = twin.call("POST", "/v1/checkout/sessions", order)["id"]
    else:
        order |= {"items": [{"price": fitting[0]}], "payment_behavior": "default_incomplete"}
        order |= {"payment_settings": {"save_default_payment_method": "on_subscription"}}
        customer.unpaid = outside.intent_of(twin, twin.call("POST", "/v1/subscriptions", order)["id"])


async def _start_in_app(scene: Scene, customer: Customer) -> None:
    name, gains = customer.wish, scene.truth(customer).gains
    again = _has_asked_before(scene, customer)
    attempt = await ask(scene, customer, name)
    if not attempt.ok and customer.older:
        # An app may allow one open checkout at a time, and say so with any status.
        raise Inapplicable
    if not attempt.ok:
        raise give_up(scene, customer, name, attempt, may_refuse=again)
    customer.unpaid = find_payable(scene, customer, name, attempt)
    if customer.unpaid is None and scene.calm and not again:
        await _await_background_work(scene, customer, attempt, gains)
    if customer.unpaid is not None or scene.truth(customer).gains > gains:
        return
    replayed = any(call.replayed for call in attempt.calls) and scene.lab.manifest.mentions(name, "purchase")
    if scene.calm and (not again or replayed):
        scene.record(Stalled(scene.step, customer.who, _nothing_to_pay(scene, name, attempt, replayed)))
    raise Inapplicable


def _has_asked_before(scene: Scene, customer: Customer) -> bool:
    """An app may turn down a second purchase, but not a first."""
    asked = entries(scene.history, Requested)
    return any(it.who == customer.who and it.name == customer.wish for it in asked)


async def _await_background_work(scene: Scene, customer: Customer, attempt: Attempt, gains: int) -> None:
    deadline, first = time.monotonic() + scene.patience * scene.lab.habits.settle, len(scene.handed)
    while customer.unpaid is None and scene.truth(customer).gains <= gains and time.monotonic() < deadline:
        await asyncio.sleep(0.01)
        attempt.handed = scene.handed[first:]
        customer.unpaid = find_payable(scene, customer, customer.wish, attempt)


def _nothing_to_pay(scene: Scene, name: str, attempt: Attempt, replayed: bool) -> str:
    if replayed:
        return "a new purchase reuses an earlier one's idempotency key, so there is nothing to pay"
    if any(entries(scene.history, Called)):
        return f"{answer(name, attempt)} but leaves nothing to pay in Stripe"
    return f"{answer(name, attempt)} but no call reached the twin"


async def go_back(scene: Scene, customer: Customer, step: Step) -> None:
    """There is nothing to go back to if the app has closed the older checkout, or handed it out again."""
    if mirrors(scene.lab.manifest) or not is_open(scene.twin, customer.older) or customer.older == customer.unpaid:
        raise Inapplicable
    tell(scene, customer, "goes back to the older checkout, which is still open")
    customer.unpaid = customer.older


async def pay(scene: Scene, customer: Customer, step: Step) -> None:
    if not customer.wish:
        raise Inapplicable
    if scene.lab.manifest.mentions(customer.wish, "payment_method"):
        return await _pay_directly(scene, customer, step)
    if customer.unpaid is None:
        # The step was enough: a trial with no card, or a charge to a saved one.
        if step.how:
            raise Inapplicable
        return None
    if not is_open(scene.twin, customer.unpaid):
        # The app closed the checkout after a decline, so the customer starts it again.
        await _start_in_app(scene, customer)
    thing = scene.twin.get(customer.unpaid or "")
    token = outside.delayed_token(scene.twin, customer.unpaid) if step.how == "delayed" else _token(step.how)
    if thing is None or token is None:
        raise Inapplicable
    if step.how == "free":
        _make_free(scene, customer, thing)
    elif not step.how and thing.get("amount_total") != 0 and thing["id"] != customer.older:
        # An older checkout promises nothing: the app may release the card and not capture it.
        scene.promise = Promise(customer, scene.truth(customer).gains - _already_live(scene, customer, thing))
    tell(scene, customer, _PAYS[step.how])
    if thing["object"] == "checkout.session":
        outside.pay_checkout(scene.twin, thing["id"], token, customer.email)
    else:
        outside.confirm(scene.twin, thing["id"], token)
    return finish(scene, customer)


def _token(how: str) -> str:
    return f"pm_card_{_CARDS[how]}"


def _already_live(scene: Scene, customer: Customer, thing: dict[str, Any]) -> bool:
    """Saving a card for a trial that has begun gains nothing more."""
    return thing["object"] == "setup_intent" and bool(scene.truth(customer).values["subscriptions"])


def _make_free(scene: Scene, customer: Customer, thing: dict[str, Any]) -> None:
    # Before 2022-08-01 a session makes its PaymentIntent at once, and cannot be free.
    if not thing.get("allow_promotion_codes") or thing["payment_intent"]:
        raise Inapplicable
    twin = scene.twin
    coupon = twin.call("POST", "/v1/coupons", {"percent_off": 100, "duration": "forever"})
    code = twin.call("POST", "/v1/promotion_codes", {"promotion": {"type": "coupon", "coupon": coupon["id"]}})
    outside.enter_code(twin, thing["id"], code["id"])
    customer.ordered_free = True


def finish(scene: Scene, customer: Customer) -> None:
    """If the checkout is over, Stripe sends the customer to the return page."""
    thing = scene.twin.get(customer.unpaid or "")
    if thing is not None and not is_open(scene.twin, thing["id"]):
        customer.unpaid, customer.paid = None, thing["id"]
        if path := return_path(thing):
            scene.visit = Visit(scene.step, customer.who, path)


async def _pay_directly(scene: Scene, customer: Customer, step: Step) -> None:
    if step.how not in ("", "declined", "challenged"):
        raise Inapplicable
    name, gains = customer.wish, scene.truth(customer).gains
    # A purchase whose card was declined must go through with a good one. Only a further one may be refused.
    may_refuse = _has_asked_before(scene, customer) and (gains > 0 or scene.probing or not _declined(scene))
    method = outside.enter_card(scene.twin, _token(step.how))
    tell(scene, customer, _PAYS[step.how])
    attempt = await ask(scene, customer, name, payment_method=method)
    if step.how:
        waiting = [id for id in customer.objects["payment_intent"] if is_open(scene.twin, id)]
        customer.unpaid = waiting[-1] if waiting else None
        _note_unpaid(scene, customer)
    elif not attempt.ok:
        raise give_up(scene, customer, name, attempt, may_refuse=may_refuse)
    elif scene.lab.manifest.mentions(name, "purchase") or not may_refuse:
        customer.unpaid, scene.promise = None, Promise(customer, gains)


def _declined(scene: Scene) -> bool:
    return any(call.status == 402 for call in entries(scene.history, Called)) or any(entries(scene.history, Opened))
