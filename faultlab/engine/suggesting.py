"""For a manifest with no facts: makes one purchase, and looks at what it changes in the database."""

import asyncio
from typing import Any

from faultlab.app import DatabaseError
from faultlab.engine.outcome import STORY
from faultlab.engine.plan import Plan
from faultlab.engine.session import Session
from faultlab.engine.trial.customer import Customer
from faultlab.scaffold import proposing
from faultlab.stories import Step
from graders.history import Observed, entries


async def suggest_facts(session: Session, plan: Plan) -> str:
    database = session.copy.app.database
    if database is None:
        return proposing.without_a_database(recurring=plan.flow.wish == "subscription")
    dumps: list[proposing.Tables] = []
    values: dict[str, Any] = {}

    async def dump(step: Step, customer: Customer) -> None:
        if step == plan.steps[-1]:
            # With no fact to wait for, work in the background gets a whole quiet period.
            await asyncio.sleep(session.pool.profile.long_quiet)
        dumps.append(await database.newest_rows(proposing.MOST_ROWS))
        values.update(customer.values)

    try:
        outcome = await session.pool.run(plan, STORY, after_step=dump)
    except DatabaseError as error:
        return f"# No facts can be proposed, since the database could not be read: {error}"
    if len(dumps) < len(plan.steps):
        return ""
    del values["purchase"]
    truth = list(entries(outcome.history, Observed))[-1].truth
    return proposing.propose([dumps[0], *dumps[-2:]], values, truth, database.kind)
