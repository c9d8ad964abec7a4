"""Figures for the weekly meeting."""

import csv
import io

from flask import Blueprint, Response, request

from hub import clock, db, web
from hub.errors import Refused
from hub.memberships import standing
from hub.rooms import calendar
from hub.web import Json

routes = Blueprint("staff_reports", __name__, url_prefix="/staff/reports")
routes.before_request(web.require_staff)

USUAL_SPAN = 28 * clock.DAY


def _span() -> tuple[int, int]:
    """From the start of the day `from` to the end of the day `to`."""
    end = clock.start_of(web.day(request.args.get("to", clock.today()))) + clock.DAY
    start = clock.start_of(web.day(request.args["from"])) if "from" in request.args else end - USUAL_SPAN
    if start >= end:
        raise Refused("from must not be after to.")
    return start, end


@routes.get("/rooms")
def room_use() -> Json:
    start, end = _span()
    query = """
        select count(*) as bookings, coalesce(sum(ends_at - starts_at), 0) / 3600 as hours,
            count(distinct member_id) as members
        from bookings where room_id = ? and status = 'confirmed' and starts_at >= ? and starts_at < ?
    """
    return {"rooms": [{"room": it["id"], **db.one("room", query, it["id"], start, end)} for it in calendar.rooms()]}


@routes.get("/footfall")
def footfall() -> Json:
    query = """
        select date(at, 'unixepoch') as day, count(distinct member_id) as people,
            count(distinct case when reason = 'day pass' then member_id end) as on_passes
        from door_log where opened and at >= ? and at < ? group by day order by day
    """
    return {"days": db.rows(query, *_span())}


@routes.get("/memberships")
def memberships() -> Json:
    query = """
        select plan, status, count(*) as members, sum(cancels) as leaving
        from memberships join prices on prices.id = price group by plan, status order by plan, status
    """
    return {"plans": [it for it in db.rows(query) if it["status"] in standing.RUNNING]}


def _cell(value: object) -> object:
    """A spreadsheet would run a name that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@")) else value


@routes.get("/members.csv")
def member_list() -> Response:
    query = """
        select email, name, company, date(joined_at, 'unixepoch') as joined, status, plan
        from members left join memberships on member_id = members.id left join prices on prices.id = price
        order by email
    """
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["email", "name", "company", "joined", "status", "plan"])
    writer.writerows([_cell(value) for value in it.values()] for it in db.rows(query))
    return Response(file.getvalue(), mimetype="text/csv")
