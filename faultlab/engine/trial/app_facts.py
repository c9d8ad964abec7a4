"""Facts about the whole app, on a copy that serves many trials.

Such a fact is a number, and only its change since the trial's first step counts. It is shown as it would stand had
there been nobody before, and once another trial has begun it is not read again.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from faultlab.engine.trial.state import TrialState
from faultlab.engine.trial.truths import Truths
from faultlab.manifest import Fact, evaluate, names_of
from faultlab.stories import flow_of, mirrors


class NotANumber(Exception):
    pass


@dataclass
class _Memory:
    first_object: int
    epoch: int = 0
    """Of the twin's clock, which each trial starts afresh."""
    from_others: dict[str, float] = field(default_factory=dict)
    last: dict[str, Any] = field(default_factory=dict)


_MEMORIES: WeakKeyDictionary[TrialState, _Memory] = WeakKeyDictionary()


def for_this_trial(state: TrialState, values: Mapping[str, Any], truths: Truths) -> dict[str, Any]:
    """The first customer's facts, with those about the app cleared of what other trials left."""
    facts = {name: fact for name, fact in state.manifest.facts.items() if fact.about == "app"}
    # A job has a fresh app to itself.
    if not facts or not flow_of(tuple(state.done)).has_customers:
        return dict(values)
    memory, epoch = _MEMORIES.setdefault(state, _Memory(len(state.twin.created))), state.twin.world.clock.epoch
    if state.copy.listener is state or memory.epoch == epoch:
        memory.epoch, memory.last = epoch, {}
        for name in (it for it in facts if it in values and not _mirrors_strangers(state, memory)):
            number = _number(values[name])
            if all(it.name == state.step for it in state.done) and not isinstance(number, Exception):
                memory.from_others[name] = number - _at_first(facts[name], truths)
            if isinstance(number, Exception):
                memory.last[name] = number
            elif name in memory.from_others:
                memory.last[name] = round(number - memory.from_others[name], 6)
    return {name: value for name, value in values.items() if name not in facts} | memory.last


def _number(value: Any) -> float | Exception:
    if isinstance(value, Exception | int | float):
        return value
    try:
        # A sum over no rows is null.
        return float(value) if value is not None else 0
    except (TypeError, ValueError):
        return NotANumber(f"it is about the whole app, so it must be a count or a sum, but it is {value!r:.60}")


def _at_first(fact: Fact, truths: Truths) -> float:
    try:
        expect = fact.expect or "0"
        value: float = evaluate(expect, truths.readings("app", names_of(expect))[0])
        return value + 0
    except (TypeError, ValueError):
        # The comparison reports what is wrong with it.
        return 0


def _mirrors_strangers(state: TrialState, memory: _Memory) -> bool:
    """An app that mirrors Stripe rightly counts people who are no part of the trial's truth."""
    made = state.twin.created[memory.first_object :] if mirrors(state.manifest) else []
    paid = (id for id in made if state.twin.world[id]["object"] in ("customer", "charge", "subscription"))
    return any(state.copy.owners.of(id) not in state.customers.values() for id in paid)
