"""Support tickets. One is open while it waits for us, and answered while it waits for the member."""

from flask import Blueprint, request

from hub import clock, db, settings, web
from hub.db import Row
from hub.mail import outbox
from hub.members import accounts
from hub.web import Json

routes = Blueprint("tickets", __name__)

# The hours within which we aim to answer.
TOPICS = {"access": 2, "internet": 2, "repairs": 24, "billing": 24, "other": 48}


def _get(ticket_id: str) -> Row:
    return db.one("ticket", "select * from tickets where id = ?", ticket_id)


def _own(ticket_id: str) -> Row:
    return db.one("ticket", "select * from tickets where id = ? and member_id = ?", ticket_id, web.member()["id"])


def _heading(ticket: Row) -> Json:
    return {key: ticket[key] for key in ("id", "title", "topic", "status", "updated_at")}


def _thread(ticket_id: str, *, for_staff: bool) -> Json:
    query = "select author, text, at from ticket_messages where ticket_id = ? and (author != 'note' or ?) order by id"
    return _heading(_get(ticket_id)) | {"messages": db.rows(query, ticket_id, for_staff)}


def _add(ticket_id: str, author: str, text: str, status: str | None) -> str:
    message_id = db.value("select coalesce(max(id), 0) + 1 from ticket_messages")
    db.insert("ticket_messages", id=message_id, ticket_id=ticket_id, author=author, text=text, at=clock.now())
    if status:
        db.update("tickets", ticket_id, status=status, updated_at=clock.now())
    return str(message_id)


@routes.post("/tickets")
def open_ticket() -> tuple[Json, int]:
    member = web.member()
    title, topic, text = web.line("title"), web.choice("topic", TOPICS), web.text("text", 4000)
    ticket_id = db.new_id("tic")
    with db.transaction():
        db.insert("tickets", id=ticket_id, member_id=member["id"], title=title, topic=topic, updated_at=clock.now())
        _add(ticket_id, "member", text, "open")
        outbox.post(
            "ticket_opened", ticket_id, settings.FRONT_DESK, title=title, topic=topic, text=text, email=member["email"]
        )
    return _thread(ticket_id, for_staff=False), 201


@routes.get("/tickets")
def own_tickets() -> Json:
    found = db.rows("select * from tickets where member_id = ? order by updated_at desc", web.member()["id"])
    return {"tickets": [_heading(it) for it in found]}


@routes.get("/tickets/<ticket_id>")
def show(ticket_id: str) -> Json:
    return _thread(_own(ticket_id)["id"], for_staff=False)


@routes.post("/tickets/<ticket_id>/messages")
def reply(ticket_id: str) -> Json:
    with db.transaction():
        _add(_own(ticket_id)["id"], "member", web.text("text", 4000), "open")
    return _thread(ticket_id, for_staff=False)


@routes.post("/tickets/<ticket_id>/close")
def close(ticket_id: str) -> Json:
    db.update("tickets", _own(ticket_id)["id"], status="closed", updated_at=clock.now())
    return _thread(ticket_id, for_staff=False)


@routes.get("/staff/tickets")
def inbox() -> Json:
    """The most pressing come first."""
    web.require_staff()
    query = "select tickets.*, email from tickets join members on members.id = member_id where status = ?"
    found = [
        _heading(it) | {"email": it["email"], "due_at": it["updated_at"] + TOPICS[it["topic"]] * clock.HOUR}
        for it in db.rows(query, request.args.get("status", "open"))
    ]
    return {"tickets": sorted(found, key=lambda it: it["due_at"])}


@routes.get("/staff/tickets/<ticket_id>")
def show_to_staff(ticket_id: str) -> Json:
    web.require_staff()
    return _thread(ticket_id, for_staff=True)


@routes.post("/staff/tickets/<ticket_id>/messages")
def answer(ticket_id: str) -> Json:
    web.require_staff()
    text = web.text("text", 4000)
    with db.transaction():
        ticket = _get(ticket_id)
        message_id = _add(ticket_id, "staff", text, "answered")
        email = accounts.get(ticket["member_id"])["email"]
        outbox.post("ticket_answered", message_id, email, title=ticket["title"], text=text)
    return _thread(ticket_id, for_staff=True)


@routes.post("/staff/tickets/<ticket_id>/notes")
def note(ticket_id: str) -> Json:
    web.require_staff()
    with db.transaction():
        _add(_get(ticket_id)["id"], "note", web.text("text", 4000), None)
    return _thread(ticket_id, for_staff=True)
