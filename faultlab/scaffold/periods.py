"""Turns a schedule, however it is written, into the seconds between two runs."""

import re

MINUTE, HOUR, DAY = 60, 3600, 86_400
UNITS = {"second": 1, "minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY}
UNITS |= {"quarter": 90 * DAY, "year": 365 * DAY}
_ADVERBS = {"daily": "day", "midnight": "day", "annually": "year"} | {f"{unit}ly": unit for unit in UNITS}
_NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10, "fifteen": 15, "twenty": 20, "thirty": 30}
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


def period(schedule: str) -> int | None:
    """From a crontab's fields, or from words such as `@daily`, `every 5 minutes` and `everyFiveMinutes`."""
    fields = schedule.split()
    if len(fields) >= 5 and re.match(r"[\d*]", fields[1]) and re.match(r"[\d*]", fields[0]):
        has_seconds = len(fields) > 5 and re.fullmatch(r"[\d*?/,-]+|[A-Za-z]{3}([,-][A-Za-z]{3})*", fields[5])
        return _of_fields(*(fields[1:6] if has_seconds else fields[:5]))
    words = re.findall(r"\d{1,6}|[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", schedule).lower())
    for before, word in zip(["", *words], words, strict=False):
        count = int(before) if before.isdigit() else _NUMBERS.get(before, 1)
        short = {name[0]: name for name in ("second", "minute", "hour", "day", "week")} if before.isdigit() else {}
        unit = "week" if word[:3] in _WEEKDAYS and word.endswith(("day", "days")) else word.removesuffix("s")
        if seconds := UNITS.get(short.get(word) or _ADVERBS.get(word) or unit):
            return count * seconds // (2 if before == "twice" else 1) or None
    return None


def written(seconds: int) -> str:
    unit, size = next(it for it in (("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", 1)) if seconds % it[1] == 0)
    return f"{seconds // size}{unit}"


def _of_fields(minute: str, hour: str, day: str, month: str, weekday: str) -> int:
    """The finest field that has several values decides."""
    for field, values, unit in ((minute, 60, MINUTE), (hour, 24, HOUR)):
        if (count := _count(field, values)) > 1:
            return max(1, values // count) * unit
    if (count := _count(weekday, 7)) < 7:
        return 7 // count * DAY
    if (count := _count(day, 30)) > 1:
        return max(1, 30 // count) * DAY
    return max(1, 12 // _count(month, 12)) * 30 * DAY


def _count(field: str, values: int) -> int:
    count = 0
    field = re.sub("|".join(_WEEKDAYS), lambda found: str(_WEEKDAYS.index(found[0])), field.lower())
    for part in field.split(","):
        span, _, step = part.strip().partition("/")
        ends = re.fullmatch(r"(\d{1,2})-(\d{1,2})", span)
        length = abs(int(ends[2]) - int(ends[1])) + 1 if ends else values if span in ("*", "?") or step else 1
        count += len(range(0, length, int(step) if re.fullmatch(r"[1-9]\d?", step) else 1))
    return count
