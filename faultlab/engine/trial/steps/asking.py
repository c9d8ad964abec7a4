"""The customer takes one of the manifest's steps, and tries again as a person would."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from faultlab import waits
from faultlab.engine.trial import in_page, sessions
from faultlab.engine.trial.browser import Page
from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.deliveries import CUSTOMER_ATTEMPTS, wait_if_limited
from faultlab.engine.trial.state import Stop, TrialState
from faultlab.engine.trial.steps.moving import note_movements
from faultlab.engine.trial.wording import brief
from faultlab.manifest import Unfilled
from graders.history import Called, Requested, SignedOut, Wish, entries, stored_error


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


async def ask(state: TrialState, customer: Customer, name: str, wish: Wish, **values: str) -> Attempt:
    """After a 5xx or no answer they try again at once, with the same values. A 4xx is final."""
    await note_movements(state, customer, name, wish)
    attempt, tries = Attempt(done=in_page.place_to_go_on(state, customer, name)), 0
    await sessions.renew(state, customer)
    # Asking whether the app has recovered, they keep trying: a pool may hold several dead connections.
    patient_until = time.monotonic() + (state.profile.settle if state.probing or state.insists else 0)
    while True:
        send: Callable[[], Awaitable[Attempt]] = partial(_attempt, state, customer, name, wish, values, attempt)
        for hook in state.hooks.request:
            send = partial(hook, state.step, send)
        attempt, tries = await state.in_turns(send, lambda it: it.page.worth_retrying), tries + 1
        if tries < CUSTOMER_ATTEMPTS and await wait_if_limited(state, attempt.page):
            continue
        declined = any(call.status == 402 for call in attempt.calls)
        if not (attempt.page.worth_retrying or (state.insists and not attempt.ok and not declined)):
            break
        if state.dead or state.hung:
            break
        if tries >= CUSTOMER_ATTEMPTS:
            if time.monotonic() >= patient_until or stored_error(attempt.calls):
                break
            await asyncio.sleep(waits.CUSTOMER_PAUSE)
    refused = attempt.page.status in sessions.REFUSALS
    if refused and "login" not in state.manifest.steps and sessions.may_have_ended(state, customer):
        state.record(SignedOut(state.step, customer.who))
    customer.saved |= attempt.saved
    customer.known |= wish != "account"
    return attempt


async def _attempt(
    state: TrialState, customer: Customer, name: str, wish: Wish, values: dict[str, str], earlier: Attempt
) -> Attempt:
    copy, step = state.copy, state.step
    attempt = Attempt(earlier.page, earlier.done, dict(earlier.saved), earlier.shown if earlier.done else "")
    first_handed, first_entry = len(state.handed), len(state.history)
    manner, only_clicked_again = in_page.manner(state, name, values.get("card_token")), True
    for request in copy.manifest.steps[name][attempt.done :]:
        try:
            async with state.exchange(name, customer, typical=wish != "account") as instance:
                known, began = {**customer.values, **attempt.saved, **values}, time.monotonic()
                attempt.page = await copy.browsers[instance].perform(request, known, customer.cookies, manner)
        except Unfilled as error:
            raise Stop("no value", detail=f"steps.{name} uses {{{error.name}}}") from None
        if attempt.page.status is None:
            state.note_hang(name, began)
        only_clicked_again &= attempt.page.is_second_click
        if in_page.wants_card(state, customer, name):
            # They have not asked for anything yet. The step goes on when the story pays.
            return attempt
        if not attempt.ok:
            break
        attempt.done += 1
        attempt.saved |= attempt.page.saved(request.save)
        attempt.shown += f" {attempt.page.url} {attempt.page.text}"
    attempt.handed = state.handed[first_handed:]
    attempt.calls = list(entries(state.history[first_entry:], Called))
    purchase = customer.purchase if copy.manifest.mentions(name, "purchase") else None
    page = attempt.page
    detail = "" if page.ok else brief(page.text, 400 if page.blocked else 120)
    if not only_clicked_again:
        state.record(Requested(step, customer.who, name, page.status, purchase, detail, wish, page.blocked))
    return attempt
