"""The post room."""

from flask import Blueprint

from hub import clock, db, web
from hub.errors import Conflict
from hub.mail import outbox
from hub.members import accounts
from hub.web import Json

routes = Blueprint("parcels", __name__)

SHELVES = [f"{rack}{level}" for rack in "ABCD" for level in range(1, 5)]


def _shelf_for(member_id: str) -> str:
    """A member's parcels stay together. Otherwise the emptiest shelf is next."""
    waiting = db.rows("select member_id, shelf from parcels where collected_at is null")
    for parcel in waiting:
        if parcel["member_id"] == member_id:
            return str(parcel["shelf"])
    return min(SHELVES, key=lambda shelf: sum(it["shelf"] == shelf for it in waiting))


@routes.get("/me/parcels")
def own_parcels() -> Json:
    query = """
        select id, carrier, shelf, arrived_at from parcels
        where member_id = ? and collected_at is null order by arrived_at
    """
    return {"parcels": db.rows(query, web.member()["id"])}


@routes.post("/staff/parcels")
def receive() -> tuple[Json, int]:
    web.require_staff()
    member, carrier = accounts.get(web.text("member")), web.line("carrier")
    parcel_id = db.new_id("par")
    with db.transaction():
        shelf = _shelf_for(member["id"])
        db.insert("parcels", id=parcel_id, member_id=member["id"], carrier=carrier, shelf=shelf, arrived_at=clock.now())
        outbox.post("parcel_arrived", parcel_id, member["email"], carrier=carrier, shelf=shelf)
    return {"id": parcel_id, "shelf": shelf}, 201


@routes.get("/staff/parcels")
def list_parcels() -> Json:
    web.require_staff()
    query = """
        select parcels.id, name, carrier, shelf, arrived_at from parcels join members on members.id = member_id
        where collected_at is null order by shelf, arrived_at
    """
    return {"parcels": db.rows(query)}


@routes.post("/staff/parcels/<parcel_id>/collect")
def collect(parcel_id: str) -> Json:
    web.require_staff()
    with db.transaction():
        parcel = db.one("parcel", "select * from parcels where id = ?", parcel_id)
        if parcel["collected_at"]:
            raise Conflict("That parcel has been collected.")
        db.update("parcels", parcel_id, collected_at=clock.now())
    return {}
