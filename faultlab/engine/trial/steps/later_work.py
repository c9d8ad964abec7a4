"""Tells what a job's worker does later by design from what a fault makes it repeat."""

from collections.abc import Mapping

Tally = Mapping[str, int]


def without_later_work(actual: Tally, soon: Tally, later: Tally) -> Tally:
    """`soon` and `later` are a clean run's. Objects that time changed there may stand anywhere between the two."""
    tally = dict(actual)
    for name in {_in_any_status(it) for it in {*soon, *later} if soon.get(it) != later.get(it)}:
        found, first, last = (_of(it, name) for it in (actual, soon, later))
        least, most = sorted((sum(first.values()), sum(last.values())))
        if least <= sum(found.values()) <= most:
            tally = {it: count for it, count in tally.items() if it not in found} | first
    return tally


def _of(tally: Tally, name: str) -> dict[str, int]:
    return {it: count for it, count in tally.items() if _in_any_status(it) == name}


def _in_any_status(name: str) -> str:
    """`draft invoice for 500 usd` is an `invoice for 500 usd`."""
    what, joint, amount = name.partition(" for ")
    return what.split()[-1] + joint + amount
