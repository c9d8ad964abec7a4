"""One look at the app: the customers' facts, with their leeway, and those of a stranger."""

from contextlib import suppress
from typing import Any

from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.facts import observe, read_all
from faultlab.engine.trial.leeway import with_leeway
from faultlab.engine.trial.state import TrialState
from faultlab.engine.trial.truths import Truths
from faultlab.manifest import evaluate, names_of
from faultlab.stories import mirrors
from graders.history import STRANGER, Observed, Reading


async def look(state: TrialState) -> list[Observed]:
    seen = [with_leeway(state, it) for it in await observe(state)]
    if state.stranger is None:
        return seen
    stranger, before = state.stranger
    nothing, readings = state.truth(stranger), []
    for name, value in (await _read(state, stranger)).items():
        with suppress(ValueError):
            expect = state.manifest.facts[name].expect or ""
            due = evaluate(expect, Truths(state, stranger, nothing).readings("customer", names_of(expect))[0])
            readings.append(Reading(name, value, (due, before.get(name), None, 0, "", [])))
    return [*seen, Observed(state.step, STRANGER, tuple(readings), nothing.values)]


async def watch_stranger(state: TrialState) -> str:
    """Gives a new address, whose facts must stay those of someone who bought nothing from the app."""
    stranger = Customer(STRANGER, [])
    # An app that mirrors the account is meant to keep everyone's purchases.
    if not mirrors(state.manifest):
        state.stranger = stranger, await _read(state, stranger)
    return stranger.email


async def _read(state: TrialState, stranger: Customer) -> dict[str, Any]:
    """The app can know a stranger only by their address, and need not answer for them at all."""
    personal = {name: it for name, it in state.manifest.facts.items() if it.about == "customer"}
    facts = {name: it for name, it in personal.items() if it.expect and "email" in it.names}
    state.reading_facts = any(fact.get or fact.run for fact in facts.values())
    values = await read_all(state, stranger, facts)
    state.reading_facts = False
    return {name: value for name, value in values.items() if not isinstance(value, Exception)}
