"""A fact without `expect` is compared with what it read when there was no fault."""

from collections.abc import Iterable, Sequence
from typing import Any

from graders.history import History, JobEnded, Observed, entries, has
from graders.rules.facts import same

References = dict[str, dict[str, Any]]
"""By situation, and then by fact."""


def references(histories: Iterable[History]) -> References:
    return {
        seen.situation: {it.fact: it.actual for it in seen.readings if it.error is None and not it.allowed}
        for history in histories
        for seen in entries(history, Observed)
        if seen.situation
    }


def unjudgeable(facts: Iterable[str], stories: Sequence[History], second_runs: Sequence[History]) -> dict[str, str]:
    """Such a fact can be judged only if it changes, and reads the same in two clean runs. Says why not, for each."""
    known, why = references(stories), {}
    readings = [it for history in (*stories, *second_runs) for it in references([history]).items()]
    for name in facts:
        values = [seen[name] for history in stories for seen in references([history]).values() if name in seen]
        pairs = [
            (seen[name], known[key][name]) for key, seen in readings if name in seen and name in known.get(key, ())
        ]
        if differing := next((pair for pair in pairs if not same(*pair)), None):
            why[name] = f"It has no expect, and two clean runs read {differing[0]!r} and {differing[1]!r}."
        elif all(same(value, values[0]) for value in values) and not any(has(it, JobEnded) for it in stories):
            why[name] = "It has no expect, and no story changes it."
    return {name: f"{text} Give it an expect." for name, text in why.items()}
