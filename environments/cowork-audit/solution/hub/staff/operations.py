"""Room closures, failed refunds and the job queue."""

from flask import Blueprint

from hub import clock, db, web
from hub.jobs import queue
from hub.payments import refunds
from hub.rooms import calendar
from hub.web import Json

routes = Blueprint("staff_operations", __name__, url_prefix="/staff")
routes.before_request(web.require_staff)


@routes.post("/rooms/<room_id>/closures")
def close_room(room_id: str) -> tuple[Json, int]:
    return {"id": calendar.close(room_id, web.moment("starts_at"), web.moment("ends_at"), web.line("reason"))}, 201


@routes.get("/closures")
def list_closures() -> Json:
    query = "select id, room_id as room, starts_at, ends_at, reason from closures where ends_at > ? order by starts_at"
    return {"closures": db.rows(query, clock.now())}


@routes.delete("/closures/<closure_id>")
def reopen_room(closure_id: str) -> Json:
    calendar.reopen(closure_id)
    return {}


@routes.get("/refunds/failed")
def failed_refunds() -> Json:
    return {"refunds": refunds.failed()}


@routes.post("/refunds/<refund_id>/paid")
def paid_by_hand(refund_id: str) -> Json:
    refunds.note_paid_by_hand(refund_id)
    return {}


@routes.get("/jobs")
def list_jobs() -> Json:
    return {"jobs": queue.waiting()}


@routes.post("/jobs/<int:job_id>/run")
def run_job(job_id: int) -> Json:
    queue.hurry(job_id)
    return {}
