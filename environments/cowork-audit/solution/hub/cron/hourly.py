"""Reminders and tidying."""

from hub import clock, db
from hub.jobs import queue
from hub.mail import outbox

# Stripe closes a checkout after 24 hours.
CHECKOUT_LIFE = 25 * clock.HOUR
PARCEL_PATIENCE = 7 * clock.DAY
TICKET_PATIENCE = 14 * clock.DAY
DOOR_LOG_LIFE = 180 * clock.DAY
VISITOR_LIFE = 90 * clock.DAY
# Stripe lists events for 30 days.
EVENT_LIFE = 45 * clock.DAY


def remind_of_bookings(now: int) -> None:
    query = """
        select bookings.id, starts_at, rooms.name as room, email
        from bookings join rooms on rooms.id = room_id join members on members.id = member_id
        where status = 'confirmed' and starts_at between ? and ?
    """
    for booking in db.rows(query, now, now + 3 * clock.HOUR):
        when = clock.spoken(booking["starts_at"])
        outbox.post("booking_reminder", booking["id"], booking["email"], room=booking["room"], when=when)


def remind_of_gatherings(now: int) -> None:
    query = """
        select gatherings.id, title, starts_at, member_id, email
        from gatherings join rsvps on gathering_id = gatherings.id join members on members.id = member_id
        where not called_off and not waiting and starts_at between ? and ?
    """
    for guest in db.rows(query, now, now + clock.DAY):
        about = f"{guest['id']}:{guest['member_id']}"
        when = clock.spoken(guest["starts_at"])
        outbox.post("gathering_reminder", about, guest["email"], title=guest["title"], when=when)


def remind_of_parcels(now: int) -> None:
    query = """
        select parcels.id, shelf, email from parcels join members on members.id = member_id
        where collected_at is null and arrived_at < ?
    """
    for parcel in db.rows(query, now - PARCEL_PATIENCE):
        outbox.post("parcel_reminder", parcel["id"], parcel["email"], shelf=parcel["shelf"])


def close_quiet_tickets(now: int) -> None:
    query = "select id from tickets where status = 'answered' and updated_at < ?"
    for ticket in db.rows(query, now - TICKET_PATIENCE):
        db.execute("update tickets set status = 'closed' where id = ? and status = 'answered'", ticket["id"])


def close_stale_orders(now: int) -> None:
    query = "select id from pass_orders where status = 'open' and created_at < ?"
    for order in db.rows(query, now - CHECKOUT_LIFE):
        queue.enqueue("order.sync", order["id"])


def forget_old_records(now: int) -> None:
    for table, column, life in (
        ("door_log", "at", DOOR_LOG_LIFE),
        ("visits", "expected_at", VISITOR_LIFE),
        ("stripe_events", "received_at", EVENT_LIFE),
    ):
        if db.row(f"select 1 from {table} where {column} < ? limit 1", now - life):
            db.execute(f"delete from {table} where {column} < ?", now - life)


def run() -> None:
    now = clock.now()
    remind_of_bookings(now)
    remind_of_gatherings(now)
    remind_of_parcels(now)
    close_quiet_tickets(now)
    close_stale_orders(now)
    forget_old_records(now)
