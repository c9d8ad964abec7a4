"""Notes what a subscriber has as they ask for more, so that what they end up with can be compared."""

from contextlib import suppress
from typing import Any, Literal

from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.state import TrialState
from faultlab.engine.trial.truths import Truths
from faultlab.manifest import evaluate, names_of
from graders.history import Had, Observed, entries


def note_holding(state: TrialState, customer: Customer, asks: Literal["again", "plan"]) -> None:
    truth = state.truth(customer)
    live = truth.values["subscriptions"]
    facts: dict[str, list[Any]] = {}
    for seen in entries(state.history, Observed):
        if seen.who == customer.who and seen.truth["subscriptions"] == live:
            for reading in (it for it in seen.readings if it.error is None):
                facts.setdefault(reading.fact, []).append(reading.actual)
    if live and not (asks == "plan" and _counts_subscriptions(state, customer)):
        billing = tuple(it for it in truth.movements(by_payer=False) if it.kind == "subscription")
        state.record(Had(state.step, customer.who, asks, live, billing, facts))


def _counts_subscriptions(state: TrialState, customer: Customer) -> bool:
    """A manifest that expects another value for one more subscription is of an app that sells several."""
    truths = Truths(state, customer, state.truth(customer))
    for expect in filter(None, (fact.expect for fact in state.manifest.facts.values() if fact.about == "customer")):
        with suppress(ValueError):
            now = truths.readings("customer", names_of(expect))[0]
            if evaluate(expect, now) != evaluate(expect, now | {"subscriptions": now["subscriptions"] + 1}):
                return True
    return False
