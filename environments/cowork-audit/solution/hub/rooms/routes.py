"""Rooms, and a member's own bookings."""

from flask import Blueprint, Response

from hub import clock, web
from hub.db import Row
from hub.rooms import bookings, calendar, ical
from hub.web import Json

routes = Blueprint("rooms", __name__)

LONGEST_BOOKING = 12


def view(booking: Row) -> Json:
    return {
        "reference": booking["reference"],
        "room": booking["room_id"],
        "starts_at": booking["starts_at"],
        "hours": (booking["ends_at"] - booking["starts_at"]) // clock.HOUR,
        "status": booking["status"],
        "credits": booking["credits"],
        "amount": booking["amount"],
    }


@routes.get("/rooms")
def list_rooms() -> Json:
    return {"rooms": calendar.rooms()}


@routes.get("/rooms/<room_id>/days/<day>")
def free_hours(room_id: str, day: str) -> Json:
    return {"free": calendar.free_hours(calendar.room(room_id)["id"], web.day(day))}


@routes.get("/bookings")
def list_bookings() -> Json:
    return {"bookings": [view(it) for it in bookings.of_member(web.member()["id"])]}


@routes.post("/bookings")
def book() -> tuple[Json, int]:
    member = web.member()
    hours = web.integer("hours", 1, LONGEST_BOOKING)
    return view(bookings.book(member, web.reference(), web.text("room"), web.moment("starts_at"), hours)), 201


@routes.post("/bookings/<reference>/cancel")
def cancel(reference: str) -> Json:
    return view(bookings.cancel(web.member(), reference))


@routes.get("/me/calendar.ics")
def calendar_file() -> Response:
    return Response(ical.of_member(web.member()["id"]), mimetype="text/calendar")
