"""Shows all the money that a story moves in the end, by giving it as much time as a fault's trial could get."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from faultlab.engine.trial.deliveries import Deliveries
from faultlab.engine.trial.state import TrialState
from faultlab.engine.trial.waiting import wait_until_right
from graders.history import Moved, Observed, entries
from graders.rules.once import usual_after


async def look_ahead(
    state: TrialState, deliveries: Deliveries, reconcile: Callable[[], Awaitable[None]] | None
) -> tuple[Moved, ...]:
    """Gives the last step's entries, with what is usual after them. Reads no fact, since time may change those."""
    last = [it for it in entries(state.history, Moved) if it.step == state.step]
    seen = [it for it in entries(state.history, Observed) if it.step == state.step]

    async def look(after: float = 0) -> tuple[list[Observed], bool]:
        await deliveries.pump()
        await asyncio.sleep(after)
        await deliveries.pump()
        for who, customer in state.customers.items():
            seen.append(Observed(state.step, who, movements=state.truth(customer).movements(by_payer=False)))
        return [], False

    await look(state.profile.settle)
    await wait_until_right(state, look, reconcile)
    await look(state.profile.settle)
    return tuple(replace(it, usual=tuple(usual_after(it, seen))) for it in last)
