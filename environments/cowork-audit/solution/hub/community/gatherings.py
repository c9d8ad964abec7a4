"""Talks, lunches and workshops. They are free, and a full one has a waiting list."""

from flask import Blueprint

from hub import clock, db, web
from hub.db import Row
from hub.errors import Conflict, Refused
from hub.mail import outbox
from hub.web import Json

routes = Blueprint("gatherings", __name__)


def _get(gathering_id: str) -> Row:
    return db.one("gathering", "select * from gatherings where id = ?", gathering_id)


def _guests(gathering_id: str) -> list[Row]:
    query = """
        select rsvps.number, member_id, name, email, waiting from rsvps join members on members.id = member_id
        where gathering_id = ? order by rsvps.number
    """
    return db.rows(query, gathering_id)


def _places_left(gathering: Row) -> int:
    going = db.value("select count(*) from rsvps where gathering_id = ? and not waiting", gathering["id"])
    return int(max(0, gathering["places"] - going))


def _view(gathering: Row, member_id: str | None = None) -> Json:
    waiting = db.value("select waiting from rsvps where gathering_id = ? and member_id = ?", gathering["id"], member_id)
    return {
        **{key: gathering[key] for key in ("id", "title", "about", "starts_at", "ends_at")},
        "places_left": _places_left(gathering),
        "you": None if waiting is None else "waiting" if waiting else "going",
    }


def _fill_places(gathering: Row) -> None:
    in_line = [it for it in _guests(gathering["id"]) if it["waiting"]]
    when = clock.spoken(gathering["starts_at"])
    for guest in in_line[: _places_left(gathering)]:
        db.execute("update rsvps set waiting = 0 where number = ?", guest["number"])
        outbox.post("gathering_place", str(guest["number"]), guest["email"], title=gathering["title"], when=when)


def _is_ahead(gathering: Row) -> bool:
    return not gathering["called_off"] and gathering["starts_at"] > clock.now()


@routes.get("/gatherings")
def upcoming() -> Json:
    member = web.member()
    found = db.rows("select * from gatherings where ends_at > ? and not called_off order by starts_at", clock.now())
    return {"gatherings": [_view(it, member["id"]) for it in found]}


@routes.put("/gatherings/<gathering_id>/rsvp")
def attend(gathering_id: str) -> Json:
    member = web.member()
    with db.transaction():
        gathering = _get(gathering_id)
        if not _is_ahead(gathering):
            raise Conflict("That gathering has begun, or was called off.")
        full = not _places_left(gathering)
        db.insert_new("rsvps", gathering_id=gathering_id, member_id=member["id"], waiting=full)
    return _view(gathering, member["id"])


@routes.delete("/gatherings/<gathering_id>/rsvp")
def stay_away(gathering_id: str) -> Json:
    member = web.member()
    with db.transaction():
        gathering = _get(gathering_id)
        db.execute("delete from rsvps where gathering_id = ? and member_id = ?", gathering_id, member["id"])
        if _is_ahead(gathering):
            _fill_places(gathering)
    return _view(gathering, member["id"])


@routes.post("/staff/gatherings")
def plan() -> tuple[Json, int]:
    web.require_staff()
    gathering_id, starts_at = db.new_id("gat"), web.moment("starts_at")
    if starts_at <= clock.now():
        raise Refused("A gathering starts in the future.")
    db.insert(
        "gatherings",
        id=gathering_id,
        title=web.line("title"),
        about=web.text("about", 4000, default=""),
        starts_at=starts_at,
        ends_at=starts_at + web.integer("minutes", 15, 720) * clock.MINUTE,
        places=web.integer("places", 1, 300),
    )
    return _view(_get(gathering_id)), 201


@routes.patch("/staff/gatherings/<gathering_id>")
def resize(gathering_id: str) -> Json:
    """Those who have a place keep it."""
    web.require_staff()
    with db.transaction():
        db.update("gatherings", gathering_id, places=web.integer("places", 1, 300))
        gathering = _get(gathering_id)
        if _is_ahead(gathering):
            _fill_places(gathering)
    return _view(gathering)


@routes.get("/staff/gatherings/<gathering_id>/guests")
def guest_list(gathering_id: str) -> Json:
    web.require_staff()
    guests = _guests(_get(gathering_id)["id"])
    return {"guests": [{"name": it["name"], "email": it["email"], "waiting": bool(it["waiting"])} for it in guests]}


@routes.delete("/staff/gatherings/<gathering_id>")
def call_off(gathering_id: str) -> Json:
    web.require_staff()
    with db.transaction():
        gathering = _get(gathering_id)
        db.update("gatherings", gathering_id, called_off=True)
        title, when = gathering["title"], clock.spoken(gathering["starts_at"])
        for guest in _guests(gathering_id):
            outbox.post("gathering_called_off", str(guest["number"]), guest["email"], title=title, when=when)
    return {}
