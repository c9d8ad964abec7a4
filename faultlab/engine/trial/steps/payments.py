"""What banks and the Dashboard do to a payment."""

from typing import Any

from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.state import Promise, Stop, TrialState
from faultlab.engine.trial.steps.purchases import finish, tell
from faultlab.stories import Step
from faultlab.twin import outside
from faultlab.twin.currencies import format_amount
from faultlab.twin.payable import is_open

# A fifth divides most prices and most grants evenly, so that rounding rules do not come into it.
_PARTS = 5


def newest(state: TrialState, customer: Customer, kind: str, *statuses: str) -> dict[str, Any]:
    fitting = [it for it in customer.owned(state.twin, kind) if it["status"] in statuses]
    if not fitting:
        raise Stop
    return fitting[-1]


def _intent(state: TrialState, id: str | None, status: str) -> str:
    intent = outside.intent_of(state.twin, id) if id else None
    if intent is None or (state.twin.get(intent) or {}).get("status") != status:
        raise Stop
    return intent


async def authenticate(state: TrialState, customer: Customer, step: Step) -> None:
    if state.manifest.mentions(customer.wish, "payment_method"):
        # Nothing is finished for an app that charges directly: the challenge stays open.
        return
    intent = _intent(state, customer.unpaid, "requires_action")
    tell(state, customer, "passes 3-D Secure")
    state.promise = Promise(customer, state.truth(customer).gains)
    outside.authenticate(state.twin, intent, True)
    finish(state, customer)


async def abandon(state: TrialState, customer: Customer, step: Step) -> None:
    if not is_open(state.twin, customer.unpaid):
        raise Stop
    if customer.unpaid in customer.objects["checkout.session"]:
        tell(state, customer, "walks away, and the checkout expires")
        state.twin.call("POST", f"/v1/checkout/sessions/{customer.unpaid}/expire")
    else:
        tell(state, customer, "walks away, and the payment is cancelled")
        state.twin.call("POST", f"/v1/payment_intents/{customer.unpaid}/cancel")
    customer.unpaid = None


async def settle_debit(state: TrialState, customer: Customer, step: Step) -> None:
    intent = _intent(state, customer.paid, "processing")
    tell(state, customer, "The bank debit " + ("clears" if step.do == "clear" else "fails"), of=True)
    outside.finish_delayed(state.twin, intent, step.do == "clear")


async def refund(state: TrialState, customer: Customer, step: Step) -> None:
    charge = newest(state, customer, "charge", "succeeded")
    left = charge["amount_captured"] - charge["amount_refunded"]
    parts = state.profile.refund_parts or _PARTS
    amount = left if step.do == "refund" else min(left, max(1, charge["amount"] // parts))
    if amount <= 0:
        raise Stop
    tell(
        state,
        customer,
        f"{format_amount(amount, charge['currency'])} is refunded from the Dashboard",
        of=True,
    )
    made = state.twin.call("POST", "/v1/refunds", {"charge": charge["id"], "amount": amount})
    customer.objects["dashboard_refund"].append(made["id"])


async def fail_refund(state: TrialState, customer: Customer, step: Step) -> None:
    failing = newest(state, customer, "refund", "succeeded")
    tell(state, customer, "The refund fails at the bank, and the money returns to the account", of=True)
    outside.fail_refund(state.twin, failing["id"])


async def dispute(state: TrialState, customer: Customer, step: Step) -> None:
    charge = newest(state, customer, "charge", "succeeded")
    if charge["amount_refunded"] or not charge["captured"]:
        raise Stop
    tell(state, customer, "disputes the payment")
    outside.open_dispute(state.twin, charge["id"])


async def close_dispute(state: TrialState, customer: Customer, step: Step) -> None:
    closing = newest(state, customer, "dispute", "needs_response", "under_review")
    tell(state, customer, f"The dispute is {step.how}", of=True)
    outside.close_dispute(state.twin, closing["id"], step.how == "won")
