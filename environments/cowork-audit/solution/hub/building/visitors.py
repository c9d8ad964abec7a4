"""Members invite visitors, and the front desk signs them in and out."""

import secrets

from flask import Blueprint

from hub import clock, db, web
from hub.db import Row
from hub.errors import Conflict, Forbidden, Refused
from hub.mail import outbox
from hub.members import accounts
from hub.memberships import standing
from hub.web import Json

routes = Blueprint("visitors", __name__)

MOST_IN_A_DAY = 4
# No letters that are taken for digits.
CODE_LETTERS = "ACDEFHJKLMNPRTUVWXY"


def _view(visit: Row) -> Json:
    return {key: visit[key] for key in ("id", "name", "email", "expected_at", "code", "arrived_at", "left_at")}


def _get(visit_id: str) -> Row:
    return db.one("visit", "select * from visits where id = ?", visit_id)


def _expected_on(member_id: str, day: str) -> int:
    start = clock.start_of(day)
    query = "select count(*) from visits where host_id = ? and expected_at >= ? and expected_at < ?"
    return int(db.value(query, member_id, start, start + clock.DAY))


@routes.post("/visitors")
def invite() -> tuple[Json, int]:
    host = web.member()
    name, email, expected_at = web.line("name"), web.email(), web.moment("expected_at")
    if not standing.has_access(host["id"]):
        raise Forbidden("Inviting visitors comes with a membership.")
    if clock.day_of(expected_at) < clock.today():
        raise Refused("That day is over.")
    visit_id, code = db.new_id("vis"), "".join(secrets.choice(CODE_LETTERS) for _ in range(8))
    with db.transaction():
        if _expected_on(host["id"], clock.day_of(expected_at)) >= MOST_IN_A_DAY:
            raise Conflict(f"You can have {MOST_IN_A_DAY} visitors in a day.")
        db.insert("visits", id=visit_id, host_id=host["id"], name=name, email=email, expected_at=expected_at, code=code)
        outbox.post("visitor_invited", visit_id, email, host=host["name"], when=clock.spoken(expected_at), code=code)
    return _view(_get(visit_id)), 201


@routes.get("/visitors")
def own_visitors() -> Json:
    visits = db.rows("select * from visits where host_id = ? order by expected_at", web.member()["id"])
    return {"visitors": [_view(it) for it in visits]}


@routes.delete("/visitors/<visit_id>")
def withdraw(visit_id: str) -> Json:
    host = web.member()
    with db.transaction():
        visit = db.one("visit", "select * from visits where id = ? and host_id = ?", visit_id, host["id"])
        if visit["arrived_at"]:
            raise Conflict("Your visitor has already come.")
        db.execute("delete from visits where id = ?", visit_id)
    return {}


@routes.post("/staff/visitors/arrivals")
def arrive() -> Json:
    web.require_staff()
    with db.transaction():
        visit = db.one("invitation", "select * from visits where code = ?", web.text("code").upper())
        if clock.day_of(visit["expected_at"]) != clock.today():
            raise Conflict("That invitation is for another day.")
        db.update("visits", visit["id"], arrived_at=visit["arrived_at"] or clock.now(), left_at=None)
        outbox.post("visitor_arrived", visit["id"], accounts.get(visit["host_id"])["email"], name=visit["name"])
    return _view(_get(visit["id"]))


@routes.post("/staff/visitors/<visit_id>/leave")
def leave(visit_id: str) -> Json:
    web.require_staff()
    if not _get(visit_id)["arrived_at"]:
        raise Conflict("That visitor has not come.")
    db.update("visits", visit_id, left_at=clock.now())
    return _view(_get(visit_id))


@routes.get("/staff/visitors")
def in_the_building() -> Json:
    """The fire warden's list."""
    web.require_staff()
    query = """
        select visits.id, visits.name, members.name as host, arrived_at
        from visits join members on members.id = host_id
        where arrived_at >= ? and left_at is null order by arrived_at
    """
    return {"visitors": db.rows(query, clock.start_of(clock.today()))}
