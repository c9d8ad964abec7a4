"""Takes a reserved booking to confirmed or declined, charging the card for what credits did not cover."""

import stripe

from hub import clock, db, locks, settings
from hub.db import Row
from hub.mail import outbox
from hub.mail.templates import dollars
from hub.members import accounts, credits
from hub.payments.gateway import Object, api, every, new_key_after_error, plain
from hub.rooms import calendar


def get(booking_id: str) -> Row:
    return db.one("booking", "select * from bookings where id = ?", booking_id)


def settle(booking_id: str) -> None:
    with locks.held(get(booking_id)["member_id"]):
        booking = get(booking_id)
        if booking["status"] != "charging":
            return
        member = accounts.get(booking["member_id"])
        if not booking["amount"]:
            _confirm(member, booking, None)
            return
        intent = (_earlier_intent(member, booking) or _charge(member, booking)) if booking["card"] else None
        if intent and intent["status"] == "processing":
            raise stripe.APIError(f"{intent['id']} is still processing.")
        if intent and intent["status"] == "succeeded":
            _confirm(member, booking, intent["id"])
        else:
            _decline(booking)


def _earlier_intent(member: Row, booking: Row) -> Object | None:
    intents = every(api.payment_intents, customer=member["stripe_customer"])
    return next((it for it in intents if it["metadata"].get("booking") == booking["id"]), None)


def _charge(member: Row, booking: Row) -> Object | None:
    """None if the card is declined, or is no longer there."""
    try:
        with new_key_after_error("bookings", booking["id"]):
            intent = api.payment_intents.create(
                {
                    "amount": booking["amount"],
                    "currency": settings.CURRENCY,
                    "customer": member["stripe_customer"],
                    "payment_method": booking["card"],
                    "confirm": True,
                    "off_session": True,
                    "description": "Meeting room",
                    "metadata": {"booking": booking["id"]},
                },
                {"idempotency_key": f"{booking['id']}-{booking['attempt']}"},
            )
    except (stripe.CardError, stripe.InvalidRequestError):
        return None
    return plain(intent)


def _confirm(member: Row, booking: Row, payment: str | None) -> None:
    with db.transaction():
        db.update("bookings", booking["id"], status="confirmed", payment=payment)
        outbox.post(
            "booking_confirmed",
            booking["id"],
            member["email"],
            room=calendar.room(booking["room_id"])["name"],
            when=clock.spoken(booking["starts_at"]),
            hours=(booking["ends_at"] - booking["starts_at"]) // clock.HOUR,
            credits=booking["credits"],
            amount=dollars(booking["amount"]),
        )


def _decline(booking: Row) -> None:
    with db.transaction():
        db.update("bookings", booking["id"], status="declined")
        credits.record(booking["member_id"], f"declined:{booking['id']}", booking["credits"], "Booking declined")
