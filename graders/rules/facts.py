"""What the app believes must match what is true in Stripe, at every point where all was delivered."""

import math
from collections.abc import Iterator
from typing import Any

from graders.history import CalledOut, History, Observed, Reading, entries, was_abrupt
from graders.verdict import Breach, Doubt, Remark


def grade(history: History) -> Iterator[Remark]:
    for seen in entries(history, Observed):
        for reading in seen.readings:
            if reading.error is not None:
                yield Doubt(f"The fact {reading.fact} could not be read: {reading.error}", voids=False)
            elif reading.allowed and not _right(reading, history):
                expected = reading.allowed[0]
                text = f"{reading.fact} is {reading.actual!r} and should be {expected!r}"
                kind = (reading.fact, _direction(reading.actual, expected))
                yield Breach("facts", text, seen.step, seen.who, reading.fact, expected, reading.actual, kind)


def _direction(actual: Any, expected: Any) -> str:
    """Goods given twice and goods never given are two kinds of wrong, as are access kept and access lost."""
    if expected is None or isinstance(expected, bool | str):
        return repr(expected)
    try:
        if isinstance(expected, int | float):
            return "more" if float(actual or 0) > expected else "less"
        return "more" if len(actual or ()) > len(expected) else "less" if len(actual or ()) < len(expected) else "other"
    except (TypeError, ValueError):
        return "other"


def _right(reading: Reading, history: History) -> bool:
    if any(same(reading.actual, value) for value in reading.allowed):
        return True
    due = reading.allowed[0]
    repeated = (reading.mail or reading.calls) and isinstance(due, int | float) and 0 < due < reading.actual
    return repeated and _may_repeat(history, mail=reading.mail)


def _may_repeat(history: History, *, mail: bool) -> bool:
    """Sending and recording that cannot be one atomic act. Only an idempotency key makes a second try safe."""
    calls = [it for it in entries(history, CalledOut) if it.is_mail == mail and it.took_effect]
    unsafe = [it for it in calls if not it.offers_key]
    return any(it.ending == "drop" for it in unsafe) or (was_abrupt(history) and (mail or bool(unsafe)))


def same(actual: Any, expected: Any) -> bool:
    """Equality as a user means it: 1 is true, a list is a tuple, and floats carry rounding error."""
    if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
        return len(actual) == len(expected) and all(map(same, actual, expected))
    if isinstance(actual, str) and isinstance(expected, int | float) and not isinstance(expected, bool):
        # Drivers hand over big integers and decimals as text.
        try:
            actual = float(actual)
        except ValueError:
            return False
    if isinstance(actual, int | float) and isinstance(expected, int | float):
        return math.isclose(actual, expected, rel_tol=1e-12, abs_tol=1e-9)
    return bool(actual == expected)
