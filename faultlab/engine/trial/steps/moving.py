"""Notes what money a step's requests move, where an earlier step of the manifest's own might be taken to have."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.state import TrialState
from graders.history import Moved, Requested, Wish, entries


@asynccontextmanager
async def noting_movements(state: TrialState, customer: Customer, name: str, wish: Wish) -> AsyncIterator[None]:
    earlier = {it.name for it in entries(state.history, Requested) if it.who == customer.who}
    if wish in ("account", "change") or earlier.isdisjoint(state.manifest.own_steps):
        yield
        return
    if state.care.learns and not state.care.probes:
        # No fact need show an earlier step's background work. Unseen now, it could later pass for this step's.
        await asyncio.sleep(state.profile.settle)
    step, usual = state.step, state.profile.usual_for(state.done, customer.who, name)
    before = state.truth(customer).movements(by_payer=False)
    yield
    state.record(Moved(step, customer.who, name, before, state.truth(customer).movements(by_payer=False), usual))
