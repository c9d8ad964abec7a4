"""Lockers come with a membership, one each. When a size runs out there is a waiting list."""

import secrets

from flask import Blueprint

from hub import clock, db, web
from hub.db import Row
from hub.errors import Conflict, Forbidden
from hub.mail import outbox
from hub.members import accounts
from hub.memberships import standing
from hub.web import Json

routes = Blueprint("lockers", __name__)

SIZES = ("small", "tall")


def _new_code() -> str:
    return f"{secrets.randbelow(10_000):04}"


def _locker_of(member_id: str) -> Row | None:
    return db.row("select * from lockers where member_id = ?", member_id)


def _assign(locker: Row, member_id: str) -> None:
    db.update("lockers", locker["id"], member_id=member_id, code=_new_code(), since=clock.now())
    db.execute("delete from locker_queue where member_id = ?", member_id)


def _vacate(locker: Row) -> None:
    db.update("lockers", locker["id"], member_id=None, code=None, since=None)
    for waiting in db.rows("select * from locker_queue where size = ? order by id", locker["size"]):
        if standing.has_access(waiting["member_id"]):
            _assign(locker, waiting["member_id"])
            email = accounts.get(waiting["member_id"])["email"]
            outbox.post("locker_offered", str(waiting["id"]), email, number=locker["id"], size=locker["size"])
            return


def _view(member_id: str) -> Json:
    if locker := _locker_of(member_id):
        return {"locker": locker["id"], "size": locker["size"], "code": locker["code"], "place_in_line": None}
    waiting = db.row("select * from locker_queue where member_id = ?", member_id)
    if waiting is None:
        return {"locker": None, "size": None, "code": None, "place_in_line": None}
    place = db.value("select count(*) from locker_queue where size = ? and id <= ?", waiting["size"], waiting["id"])
    return {"locker": None, "size": waiting["size"], "code": None, "place_in_line": place}


@routes.get("/me/locker")
def show() -> Json:
    return _view(web.member()["id"])


@routes.post("/me/locker")
def ask() -> Json:
    member, size = web.member(), web.choice("size", SIZES)
    if not standing.has_access(member["id"]):
        raise Forbidden("Lockers come with a membership.")
    with db.transaction():
        if _locker_of(member["id"]):
            raise Conflict("You already have a locker.")
        if free := db.row("select * from lockers where size = ? and member_id is null order by id", size):
            _assign(free, member["id"])
        else:
            db.execute("delete from locker_queue where member_id = ? and size != ?", member["id"], size)
            db.insert_new("locker_queue", member_id=member["id"], size=size)
    return _view(member["id"])


@routes.post("/me/locker/code")
def change_code() -> Json:
    member = web.member()
    if not db.execute("update lockers set code = ? where member_id = ?", _new_code(), member["id"]):
        raise Conflict("You have no locker.")
    return _view(member["id"])


@routes.delete("/me/locker")
def give_up() -> Json:
    member = web.member()
    with db.transaction():
        db.execute("delete from locker_queue where member_id = ?", member["id"])
        if locker := _locker_of(member["id"]):
            _vacate(locker)
    return _view(member["id"])


@routes.get("/staff/lockers")
def list_lockers() -> Json:
    web.require_staff()
    query = "select lockers.*, email from lockers left join members on members.id = member_id order by lockers.id"
    return {
        "lockers": [
            {
                "locker": it["id"],
                "size": it["size"],
                "email": it["email"],
                "since": it["since"],
                "lapsed": bool(it["member_id"]) and not standing.has_access(it["member_id"]),
            }
            for it in db.rows(query)
        ]
    }


@routes.post("/staff/lockers/<int:number>/clear")
def clear(number: int) -> Json:
    web.require_staff()
    with db.transaction():
        _vacate(db.one("locker", "select * from lockers where id = ?", number))
    return {}
