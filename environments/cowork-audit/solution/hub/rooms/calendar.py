"""The rooms, and when each is taken."""

from hub import clock, db
from hub.db import Row
from hub.errors import Conflict, Refused

HORIZON = 180 * clock.DAY

_TAKEN = """
    select starts_at, ends_at from bookings
    where room_id = ?1 and status in ('charging', 'confirmed') and starts_at < ?3 and ends_at > ?2
    union all
    select starts_at, ends_at from closures where room_id = ?1 and starts_at < ?3 and ends_at > ?2
    order by starts_at
"""


def rooms() -> list[Row]:
    return db.rows("select id, name, seats, hourly_rate from rooms order by seats")


def room(room_id: str) -> Row:
    return db.one("room", "select * from rooms where id = ?", room_id)


def taken(room_id: str, starts_at: int, ends_at: int) -> list[Row]:
    return db.rows(_TAKEN, room_id, starts_at, ends_at)


def check_start(starts_at: int) -> None:
    if starts_at % clock.HOUR:
        raise Refused("A booking starts on the hour.")
    if not clock.now() < starts_at <= clock.now() + HORIZON:
        raise Refused("A booking starts within the next 180 days.")


def require_free(room_id: str, starts_at: int, ends_at: int) -> None:
    if taken(room_id, starts_at, ends_at):
        raise Conflict("The room is taken then.")


def free_hours(room_id: str, day: str) -> list[int]:
    start = clock.start_of(day)
    busy = taken(room_id, start, start + clock.DAY)
    hours = range(start, start + clock.DAY, clock.HOUR)
    return [at for at in hours if not any(it["starts_at"] < at + clock.HOUR and at < it["ends_at"] for it in busy)]


def close(room_id: str, starts_at: int, ends_at: int, reason: str) -> str:
    if ends_at <= starts_at:
        raise Refused("A closure ends after it starts.")
    closure_id = db.new_id("clo")
    with db.transaction():
        require_free(room(room_id)["id"], starts_at, ends_at)
        db.insert("closures", id=closure_id, room_id=room_id, starts_at=starts_at, ends_at=ends_at, reason=reason)
    return closure_id


def reopen(closure_id: str) -> None:
    db.execute("delete from closures where id = ?", closure_id)
