"""One customer's step changes no other customer's facts. A fact's `expect` sees to that; this is for the rest."""

from collections.abc import Iterator
from typing import Any

from graders.history import Acted, Had, History, Observed, OwnStory, Struck, Waited
from graders.rules.facts import same
from graders.verdict import Breach, Remark


def grade(history: History) -> Iterator[Remark]:
    last: dict[str, Observed] = {}
    personal: set[str] = set()
    actor = ""
    for entry in history:
        if isinstance(entry, Struck | Waited | Had | OwnStory):
            # From here a change may be late work, the date's doing, or meant by the manifest's own step.
            return
        if isinstance(entry, Acted):
            actor = entry.who
        elif isinstance(entry, Observed):
            before = last.get(entry.who)
            if before and entry.situation and actor != entry.who and before.movements == entry.movements:
                yield from _changes(before, entry, personal)
            last[entry.who] = entry
            if len({it.step for it in last.values()}) == 1:
                personal |= _differing(*last.values())


def _values(seen: Observed) -> dict[str, Any]:
    return {it.fact: it.actual for it in seen.readings if it.error is None}


def _differing(first: Observed, *others: Observed) -> set[str]:
    """A fact about their team or the whole app reads the same for all, and anyone's payment may move it."""
    own = _values(first)
    return {name for it in others for name, value in _values(it).items() if not same(value, own.get(name, value))}


def _changes(before: Observed, seen: Observed, personal: set[str]) -> Iterator[Breach]:
    earlier = _values(before)
    for it in seen.readings:
        was = earlier.get(it.fact, it.actual)
        if it.fact in personal and it.error is None and not it.allowed and not same(it.actual, was):
            text = f"another customer's {it.fact} goes from {was!r} to {it.actual!r}"
            yield Breach("facts", text, seen.step, seen.who, it.fact, was, it.actual, (it.fact, "another's"))
