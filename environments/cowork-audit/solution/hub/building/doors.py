"""Key fobs, and the controllers that ask whether to open a door."""

from flask import Blueprint, request

from hub import clock, db, web
from hub.db import Row
from hub.errors import Conflict
from hub.members import accounts
from hub.memberships import standing
from hub.passes import wallet
from hub.web import Json

routes = Blueprint("doors", __name__)

EARLY_ENTRY = 10 * clock.MINUTE
LOG_PAGE = 200


def _has_booking(member_id: str, room_id: str | None) -> bool:
    """Whether one is under way or about to begin: in this room, or with None in any."""
    query = """
        select 1 from bookings
        where member_id = ?1 and status = 'confirmed' and room_id = coalesce(?2, room_id)
            and starts_at - ?4 <= ?3 and ?3 < ends_at
    """
    return db.row(query, member_id, room_id, clock.now(), EARLY_ENTRY) is not None


def _decide(door: Row, fob: Row | None) -> tuple[bool, str]:
    if fob is None:
        return False, "unknown fob"
    if fob["withdrawn_at"]:
        return False, "withdrawn fob"
    if door["room_id"]:
        booked = _has_booking(fob["member_id"], door["room_id"])
        return booked, "booking" if booked else "no booking"
    if standing.has_access(fob["member_id"]):
        return True, "membership"
    if wallet.is_checked_in(fob["member_id"]):
        return True, "day pass"
    if _has_booking(fob["member_id"], None):
        return True, "booking"
    return False, "no access"


@routes.post("/doors/<door_id>/swipes")
def swipe(door_id: str) -> Json:
    web.require_door()
    door = db.one("door", "select * from doors where id = ?", door_id)
    serial = web.text("fob", 40)
    fob = db.row("select * from fobs where id = ?", serial)
    opened, reason = _decide(door, fob)
    db.insert(
        "door_log",
        door_id=door_id,
        fob=serial,
        member_id=fob["member_id"] if fob else None,
        opened=opened,
        reason=reason,
        at=clock.now(),
    )
    return {"open": opened, "reason": reason}


@routes.get("/me/entries")
def own_entries() -> Json:
    query = "select door_id as door, at from door_log where member_id = ? and opened order by id desc limit ?"
    return {"entries": db.rows(query, web.member()["id"], LOG_PAGE)}


@routes.post("/me/fobs/lost")
def report_lost() -> Json:
    query = "update fobs set withdrawn_at = ? where member_id = ? and withdrawn_at is null"
    return {"withdrawn": db.execute(query, clock.now(), web.member()["id"])}


@routes.post("/staff/members/<member_id>/fobs")
def issue_fob(member_id: str) -> tuple[Json, int]:
    web.require_staff()
    member, serial = accounts.get(member_id), web.text("fob", 40)
    if not db.insert_new("fobs", id=serial, member_id=member["id"], issued_at=clock.now()):
        raise Conflict("That fob has been issued before.")
    return {"fob": serial}, 201


@routes.delete("/staff/fobs/<serial>")
def withdraw_fob(serial: str) -> Json:
    web.require_staff()
    fob = db.one("fob", "select * from fobs where id = ?", serial)
    db.update("fobs", serial, withdrawn_at=fob["withdrawn_at"] or clock.now())
    return {}


@routes.get("/staff/door-log")
def door_log() -> Json:
    web.require_staff()
    query = """
        select door_log.id, door_id as door, fob, email, opened, reason, at
        from door_log left join members on members.id = member_id
        where door_log.id < ?1 and door_id = coalesce(?2, door_id)
        order by door_log.id desc limit ?3
    """
    before = request.args.get("before", 2**62, type=int)
    entries = db.rows(query, min(before, 2**62), request.args.get("door"), LOG_PAGE)
    return {"entries": [it | {"opened": bool(it["opened"])} for it in entries]}
