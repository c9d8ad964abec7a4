"""The notice board. An urgent notice is also mailed to everyone who has a membership."""

from flask import Blueprint

from hub import clock, db, web
from hub.mail import outbox
from hub.memberships import standing
from hub.web import Json

routes = Blueprint("notices", __name__)


@routes.get("/notices")
def board() -> Json:
    query = """
        select id, title, text, urgent, posted_at,
            exists (select 1 from notice_reads where notice_id = id and member_id = ?) as read
        from notices where expires_at > ? order by urgent desc, posted_at desc
    """
    found = db.rows(query, web.member()["id"], clock.now())
    return {"notices": [it | {"urgent": bool(it["urgent"]), "read": bool(it["read"])} for it in found]}


@routes.put("/notices/<notice_id>/read")
def mark_read(notice_id: str) -> Json:
    member = web.member()
    notice = db.one("notice", "select id from notices where id = ?", notice_id)
    db.insert_new("notice_reads", notice_id=notice["id"], member_id=member["id"])
    return {}


@routes.post("/staff/notices")
def post() -> tuple[Json, int]:
    web.require_staff()
    notice_id, now = db.new_id("not"), clock.now()
    title, text, urgent = web.line("title"), web.text("text", 4000), web.flag("urgent")
    expires_at = now + web.integer("days", 1, 90) * clock.DAY
    with db.transaction():
        db.insert("notices", id=notice_id, title=title, text=text, urgent=urgent, posted_at=now, expires_at=expires_at)
        if urgent:
            _mail(notice_id, title, text)
    return {"id": notice_id}, 201


def _mail(notice_id: str, title: str, text: str) -> None:
    for member in db.rows("select id, email, status from members join memberships on member_id = id"):
        if member["status"] in standing.RUNNING:
            outbox.post("notice", f"{notice_id}:{member['id']}", member["email"], title=title, text=text)


@routes.delete("/staff/notices/<notice_id>")
def take_down(notice_id: str) -> Json:
    web.require_staff()
    notice = db.one("notice", "select id from notices where id = ?", notice_id)
    db.update("notices", notice["id"], expires_at=clock.now())
    return {}
