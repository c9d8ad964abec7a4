"""Notes what money stood moved before a step, where an earlier step of the manifest's own might excuse its repeat."""

import asyncio

from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.state import TrialState
from graders.history import Moved, Requested, Wish, entries


async def note_movements(state: TrialState, customer: Customer, name: str, wish: Wish) -> None:
    earlier = {it.name for it in entries(state.history, Requested) if it.who == customer.who}
    if wish in ("account", "change") or earlier.isdisjoint(state.manifest.own_steps):
        return
    if state.care.looks_ahead:
        # No fact need show an earlier step's background work, which would then pass for this step's.
        await asyncio.sleep(state.profile.settle)
    usual = state.profile.usual_for(state.done, customer.who, name)
    state.record(Moved(state.step, customer.who, name, state.truth(customer).movements(by_payer=False), usual))
