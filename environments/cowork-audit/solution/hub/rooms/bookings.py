"""Making and cancelling bookings."""

from hub import clock, db, locks
from hub.db import Row
from hub.errors import Conflict, PaymentNeeded
from hub.jobs import queue
from hub.mail import outbox
from hub.members import credits
from hub.payments import customers, refunds
from hub.rooms import calendar, charging

FULL_REFUND_NOTICE = clock.DAY
# The request makes the charge itself. The job is for when it could not finish.
CHARGE_JOB_DELAY = 20


def find(member_id: str, reference: str) -> Row | None:
    return db.row("select * from bookings where member_id = ? and reference = ?", member_id, reference)


def of_member(member_id: str) -> list[Row]:
    return db.rows("select * from bookings where member_id = ? order by starts_at, created_at", member_id)


def book(member: Row, reference: str, room_id: str, starts_at: int, hours: int) -> Row:
    room = calendar.room(room_id)
    ends_at = starts_at + hours * clock.HOUR
    with locks.held(member["id"]):
        booking = find(member["id"], reference) or _reserve(member, reference, room, starts_at, ends_at)
    if (booking["room_id"], booking["starts_at"], booking["ends_at"]) != (room_id, starts_at, ends_at):
        raise Conflict("That reference is another booking's.")
    charging.settle(booking["id"])
    booking = charging.get(booking["id"])
    if booking["status"] == "declined":
        raise PaymentNeeded("The card was declined." if booking["card"] else "Please save a card first.")
    return booking


def _reserve(member: Row, reference: str, room: Row, starts_at: int, ends_at: int) -> Row:
    calendar.check_start(starts_at)
    hours = (ends_at - starts_at) // clock.HOUR
    used = min(hours, max(0, credits.balance(member["id"])))
    amount = (hours - used) * room["hourly_rate"]
    card = customers.saved_card(member["stripe_customer"]) if amount and member["stripe_customer"] else None
    booking_id = db.new_id("bkg")
    with db.transaction():
        calendar.require_free(room["id"], starts_at, ends_at)
        db.insert(
            "bookings",
            id=booking_id,
            member_id=member["id"],
            reference=reference,
            room_id=room["id"],
            starts_at=starts_at,
            ends_at=ends_at,
            credits=used,
            amount=amount,
            card=card,
            status="charging",
            created_at=clock.now(),
        )
        credits.record(member["id"], f"booking:{booking_id}", -used, f"Booked {room['name']}")
        queue.enqueue("booking.charge", booking_id, CHARGE_JOB_DELAY)
    return charging.get(booking_id)


def cancel(member: Row, reference: str, *, by_staff: bool = False) -> Row:
    query = "select * from bookings where member_id = ? and reference = ?"
    with locks.held(member["id"]), db.transaction():
        booking = db.one("booking", query, member["id"], reference)
        if booking["status"] == "cancelled":
            return booking
        if booking["status"] != "confirmed":
            raise Conflict("Only a confirmed booking can be cancelled.")
        notice = booking["starts_at"] - clock.now()
        if notice <= 0 and not by_staff:
            raise Conflict("The booking has already begun.")
        divisor = 1 if by_staff or notice >= FULL_REFUND_NOTICE else 2
        room = calendar.room(booking["room_id"])["name"]
        db.update("bookings", booking["id"], status="cancelled")
        credits.record(member["id"], f"cancelled:{booking['id']}", booking["credits"] // divisor, f"Cancelled {room}")
        if booking["payment"]:
            refunds.owe(member["id"], booking["payment"], "booking", booking["id"], booking["amount"] // divisor)
        when = clock.spoken(booking["starts_at"])
        outbox.post("booking_cancelled", booking["id"], member["email"], room=room, when=when)
    return charging.get(booking["id"])
