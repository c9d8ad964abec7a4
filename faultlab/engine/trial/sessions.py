"""A customer's session may end as time is skipped. The manifest's `login` step renews it."""

from faultlab import waits
from faultlab.engine.trial import in_page
from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.state import TrialState
from faultlab.manifest import Unfilled

REFUSALS = (401, 403)


def may_have_ended(state: TrialState, customer: Customer) -> bool:
    return customer.known and state.skipped - customer.signed_in >= waits.SESSION


def may_end_for_good(state: TrialState) -> bool:
    reads = [it for it in state.manifest.facts.values() if it.get]
    has_session = any(it.headers for it in reads) or any(it.cookies.has_any for it in state.customers.values())
    return bool(reads) and has_session and "login" not in state.manifest.steps


async def renew(state: TrialState, customer: Customer) -> None:
    """Before a 401 and not after it, since many apps answer an old session as they answer a stranger."""
    if "login" not in state.manifest.steps or not may_have_ended(state, customer):
        return
    for request in state.manifest.steps["login"]:
        try:
            async with state.exchange("login", None, typical=False):
                page = await state.copy.browser.perform(
                    request, customer.values, customer.cookies, in_page.manner(state)
                )
        except Unfilled:
            return
        if not page.ok:
            return
        customer.saved |= page.saved(request.save)
    customer.signed_in = state.skipped
