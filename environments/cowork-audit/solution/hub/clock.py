"""Times are Unix seconds, and days are in UTC."""

import time
from datetime import UTC, date, datetime

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def now() -> int:
    return int(time.time())


def day_of(moment: int) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


def today() -> str:
    return day_of(now())


def start_of(day: str) -> int:
    return int(datetime.combine(date.fromisoformat(day), datetime.min.time(), UTC).timestamp())


def spoken(moment: int) -> str:
    """For mail, as in "Tue 04 Mar 2025, 14:00 UTC"."""
    return datetime.fromtimestamp(moment, UTC).strftime("%a %d %b %Y, %H:%M UTC")


def stamp(moment: int) -> str:
    """For calendar files."""
    return datetime.fromtimestamp(moment, UTC).strftime("%Y%m%dT%H%M%SZ")
