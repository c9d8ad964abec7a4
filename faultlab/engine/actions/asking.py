"""The customer takes one of the manifest's steps, and tries again as a person would."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from faultlab.engine.browser import Page
from faultlab.engine.courier import CUSTOMER_ATTEMPTS, wait_if_limited
from faultlab.engine.customer import Customer
from faultlab.engine.facts import brief
from faultlab.engine.scene import Inapplicable, Scene
from faultlab.manifest import Unfilled
from graders.history import Called, Requested, Stalled, entries
from graders.rules.limits import limited


@dataclass
class Attempt:
    page: Page = field(default_factory=lambda: Page(None, ""))
    done: int = 0
    """How many of the step's requests went through. A retry starts at the one that did not."""
    saved: dict[str, Any] = field(default_factory=dict)
    shown: str = ""
    """All that the customer's browser was told."""
    handed: list[str] = field(default_factory=list)
    calls: list[Called] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.page.ok


async def ask(scene: Scene, customer: Customer, name: str, **values: str) -> Attempt:
    """After a 5xx or no answer they try again at once, with the same values. A 4xx is final."""
    attempt, tries = Attempt(), 0
    # Asking whether the app has recovered, they keep trying: a pool may hold several dead connections.
    patient_until = time.monotonic() + (scene.lab.habits.settle if scene.probing or scene.insists else 0)
    while True:
        send: Callable[[], Awaitable[Attempt]] = partial(_attempt, scene, customer, name, values, attempt)
        for hook in scene.hooks.request:
            send = partial(hook, scene.step, send)
        attempt, tries = await send(), tries + 1
        if tries < CUSTOMER_ATTEMPTS and await wait_if_limited(scene, attempt.page):
            continue
        declined = any(call.status == 402 for call in attempt.calls)
        if not (attempt.page.worth_retrying or (scene.insists and not attempt.ok and not declined)):
            break
        if scene.dead or scene.hung:
            break
        if tries >= CUSTOMER_ATTEMPTS:
            if time.monotonic() >= patient_until or stored_error(attempt):
                break
            await asyncio.sleep(0.1)
    customer.saved |= attempt.saved
    customer.known |= name != "signup"
    if limited(scene.history) and not attempt.ok:
        raise Inapplicable
    return attempt


async def _attempt(scene: Scene, customer: Customer, name: str, values: dict[str, str], earlier: Attempt) -> Attempt:
    lab, step = scene.lab, scene.step
    attempt = Attempt(earlier.page, earlier.done, dict(earlier.saved), earlier.shown if earlier.done else "")
    first_handed, first_entry = len(scene.handed), len(scene.history)
    for request in lab.manifest.steps[name][attempt.done :]:
        try:
            async with scene.exchange(name, customer):
                known, began = {**customer.values, **attempt.saved, **values}, time.monotonic()
                attempt.page = await lab.browser.perform(request, known, customer.cookies)
        except Unfilled as error:
            if scene.calm and not scene.probing:
                text = f"steps.{name} uses {{{error.name}}}, and no earlier reply gave it a value"
                scene.record(Stalled(step, customer.who, text))
            raise Inapplicable from None
        if attempt.page.status is None:
            scene.note_hang(name, began)
        if not attempt.ok:
            break
        attempt.done += 1
        attempt.saved |= attempt.page.saved(request.save)
        attempt.shown += f" {attempt.page.url} {attempt.page.text}"
    attempt.handed = scene.handed[first_handed:]
    attempt.calls = list(entries(scene.history[first_entry:], Called))
    purchase = customer.purchase if lab.manifest.mentions(name, "purchase") else None
    detail = "" if attempt.ok else brief(attempt.page.text)
    scene.record(Requested(step, customer.who, name, attempt.page.status, purchase, detail))
    return attempt


def stored_error(attempt: Attempt) -> Called | None:
    """The call at which Stripe repeated a 500 that it keeps under the app's idempotency key."""
    return next((call for call in attempt.calls if call.replayed and call.status == 500), None)


def answer(name: str, attempt: Attempt) -> str:
    page = attempt.page
    told = f" ({brief(page.text, 120)})" if page.text.strip() else ""
    return f"{name} is answered {page.status}{told}" if page.status else f"{name} gets no answer{told}"


def give_up(scene: Scene, customer: Customer, name: str, attempt: Attempt, *, may_refuse: bool) -> Inapplicable:
    """Record why a step that failed should not have, and end the story."""
    stored, refused = stored_error(attempt), not attempt.page.worth_retrying
    text, excuse = answer(name, attempt), ""
    if scene.probing:
        text = f"with the fault lifted, a new {text}"
        per_purchase = scene.lab.manifest.mentions(name, "purchase")
        if stored and (stored.route == "POST /v1/customers" or not per_purchase):
            excuse = (
                f"After a 500 at {stored.route}, the customer's next purchase reuses the idempotency key and "
                "meets the same 500. It stays blocked until the key changes or expires."
            )
        elif refused and may_refuse:
            excuse = f"After a fault spoiled one purchase, the customer's next is refused with {attempt.page.status}."
    if scene.calm and (scene.probing or not (refused and may_refuse)):
        scene.record(Stalled(scene.step, customer.who, text, excuse))
    return Inapplicable()
