"""Reads a moment however an app stores it."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

# As seconds, this is the year 5138. As milliseconds, 1973.
_MOST_SECONDS = 1e11
_NAMED_ZONE = re.compile(r"\s*(UTC|GMT)$|\s+(?=[+-]\d\d:?\d\d$)")


def as_unix_time(value: Any, wanted: Sequence[Any] = ()) -> Any:
    """Unix seconds, or the value itself if it is no time. `wanted` settles what a bare date or a missing time means."""
    if value is None or value == "":
        return None if None in wanted else 0
    if isinstance(value, str) and re.fullmatch(r"\d{10,}(\.\d*)?", value):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        while _MOST_SECONDS <= value < _MOST_SECONDS**2:
            value //= 1000
        return int(value) if 0 <= value < _MOST_SECONDS else value
    if not isinstance(value, str | date) or not re.match(r"\d{4}-\d\d-\d\d", text := str(value).strip()):
        return value
    try:
        moment = datetime.fromisoformat(_NAMED_ZONE.sub(lambda it: "Z" if it[1] else "", text))
    except ValueError:
        return value
    unix = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    for it in wanted if moment.tzinfo is None else ():
        # With no zone it may be in the machine's, and a date stands for any time on that day.
        if type(it) in (int, float) and 0 < it < _MOST_SECONDS:
            shown = (datetime.fromtimestamp(it, UTC), datetime.fromtimestamp(it, UTC).astimezone())
            if any(text == str(at.date()) or moment.replace(microsecond=0) == at.replace(tzinfo=None) for at in shown):
                return it
    return unix
