"""Finds what a step left for the customer to pay."""

from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.state import TrialState
from faultlab.engine.trial.steps.asking import Attempt
from faultlab.twin.core import Twin
from faultlab.twin.payable import is_open
from faultlab.twin.truth import ancestors


def find_payable(state: TrialState, customer: Customer, name: str, attempt: Attempt) -> str | None:
    """Only what the customer could really pay: never an object whose creation the app did not hear of."""
    twin, sessions = state.twin, customer.objects["checkout.session"]
    intents = [*customer.objects["setup_intent"], *customer.objects["payment_intent"]]
    alone = [id for id in intents if not set(ancestors(twin, id)) & set(sessions)]
    # In rising order of preference.
    candidates = [id for id in (*alone, *sessions) if is_open(twin, id)]
    shown = [id for id in candidates if id in attempt.shown]
    if shown:
        state.names_payable.add(name)
    elif name not in state.names_payable:
        shown = [id for id in candidates if set(attempt.handed) & {id, *_bills(twin, customer, id)}]
    return shown[-1] if shown else None


def _bills(twin: Twin, customer: Customer, id: str) -> list[str]:
    """The invoice and the subscription that wait on this intent."""
    waiting = [it["id"] for it in customer.owned(twin, "subscription") if it["pending_setup_intent"] == id]
    return [
        *waiting,
        *(parent for parent in ancestors(twin, id) if parent not in customer.objects["customer"]),
    ]
