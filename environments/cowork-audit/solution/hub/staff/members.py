"""Looking after members' accounts."""

from flask import Blueprint, request

from hub import db, locks, web
from hub.members import accounts, credits, summary
from hub.passes import routes as pass_routes
from hub.passes import wallet
from hub.rooms import bookings
from hub.rooms import routes as room_routes
from hub.web import Json

routes = Blueprint("staff_members", __name__, url_prefix="/staff/members")
routes.before_request(web.require_staff)

PAGE = 50


def _details(member_id: str) -> Json:
    member = accounts.get(member_id)
    return summary.of(member) | {
        "stripe_customer": member["stripe_customer"],
        "trial_offered": bool(member["trial_offered"]),
        "credit_entries": credits.history(member_id),
        "orders": [pass_routes.view(it) for it in wallet.orders(member_id)],
        "bookings": [room_routes.view(it) for it in bookings.of_member(member_id)],
    }


@routes.get("")
def search() -> Json:
    query = """
        select * from members
        where instr(lower(email || ' ' || name || ' ' || company), ?) and email > ?
        order by email limit ?
    """
    found = db.rows(query, request.args.get("q", "").lower(), request.args.get("after", ""), PAGE)
    return {"members": [summary.of(it) for it in found]}


@routes.get("/<member_id>")
def show(member_id: str) -> Json:
    return _details(member_id)


@routes.patch("/<member_id>")
def edit(member_id: str) -> Json:
    member = accounts.get(member_id)
    changes = {name: web.flag(name) for name in ("founding", "trial_offered") if name in web.body()}
    if changes:
        db.update("members", member["id"], **changes)
    return _details(member_id)


@routes.post("/<member_id>/credits")
def adjust_credits(member_id: str) -> Json:
    member = accounts.get(member_id)
    source = f"staff:{member_id}:{web.reference()}"
    with locks.held(member["id"]):
        credits.record(member_id, source, web.integer("credits", -200, 200), web.line("note"))
    return _details(member_id)


@routes.post("/<member_id>/bookings/<reference>/cancel")
def cancel_booking(member_id: str, reference: str) -> Json:
    return room_routes.view(bookings.cancel(accounts.get(member_id), reference, by_staff=True))
