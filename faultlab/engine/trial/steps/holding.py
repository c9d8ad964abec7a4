"""Notes what a subscriber has as they ask for more, so that what they end up with can be compared."""

from typing import Any, Literal

from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.state import TrialState
from faultlab.manifest import evaluate
from graders.history import Had, Observed, entries


def note_holding(state: TrialState, customer: Customer, asks: Literal["again", "plan"]) -> None:
    truth = state.truth(customer)
    live = truth.values["subscriptions"]
    facts: dict[str, list[Any]] = {}
    for seen in entries(state.history, Observed):
        if seen.who == customer.who and seen.truth["subscriptions"] == live:
            for reading in (it for it in seen.readings if it.error is None):
                facts.setdefault(reading.fact, []).append(reading.actual)
    if live and not (asks == "plan" and _counts_subscriptions(state, truth.readings[0])):
        billing = tuple(it for it in truth.movements(by_payer=False) if it.kind == "subscription")
        state.record(Had(state.step, customer.who, asks, live, billing, facts))


def _counts_subscriptions(state: TrialState, truth: dict[str, Any]) -> bool:
    """A manifest that expects another value for one more subscription is of an app that sells several."""
    more = {**truth, "subscriptions": truth["subscriptions"] + 1}
    expects = (fact.expect for fact in state.manifest.facts.values() if fact.expect)
    try:
        return any(evaluate(expect, truth) != evaluate(expect, more) for expect in expects)
    except ValueError:
        return True
