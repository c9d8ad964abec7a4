"""Chooses the left-out entries that an axis needs before it can pass, once faults of another axis have failed.

One crash stands for others only while a late or repeated event does no harm, and likewise for the rest of the pruning.
"""

from collections.abc import Iterable, Sequence

from faultlab.engine.planning.entry import Entry

# One bug may fail in every handler, and each brings back dozens of trials.
_MOST_HANDLERS = 3


def near_failures(left_out: Iterable[Entry], failed: Sequence[Entry]) -> list[Entry]:
    """Those that strike a handler which has failed, on the axes where nothing has."""
    axes = {it.fault.axis for it in failed}
    by_cause: dict[str, Entry] = {}
    for entry in sorted(failed, key=lambda it: (not it.cause, len(it.plan.steps))):
        by_cause.setdefault(entry.cause, entry)
    weak = list(by_cause.values())[:_MOST_HANDLERS]
    needed = (it for it in left_out if it.fault.axis not in axes and not it.likeness.unless_acted_on)
    return [it for it in needed if any(_meet(it, failure) for failure in weak)]


def _meet(one: Entry, other: Entry) -> bool:
    steps, causes = {(it.plan.flow, it.plan.action(it.fault.step)) for it in (one, other)}, {one.cause, other.cause}
    return len(steps) == 1 and len(causes - {""}) <= 1
