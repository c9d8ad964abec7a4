"""The web app."""

import logging
import sqlite3

import stripe
from flask import Flask
from werkzeug.exceptions import HTTPException

from hub import db
from hub.building import doors, lockers, parcels, visitors
from hub.community import directory, gatherings, notices
from hub.errors import Refused
from hub.members import routes as member_routes
from hub.memberships import routes as membership_routes
from hub.passes import routes as pass_routes
from hub.payments import webhook
from hub.rooms import routes as room_routes
from hub.staff import members as staff_members
from hub.staff import operations, reports
from hub.support import tickets
from hub.web import Json

log = logging.getLogger(__name__)

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 1_000_000

for blueprint in (
    member_routes.routes,
    membership_routes.routes,
    pass_routes.routes,
    room_routes.routes,
    webhook.routes,
    doors.routes,
    lockers.routes,
    parcels.routes,
    visitors.routes,
    directory.routes,
    gatherings.routes,
    notices.routes,
    tickets.routes,
    staff_members.routes,
    operations.routes,
    reports.routes,
):
    app.register_blueprint(blueprint)


@app.get("/health")
def health() -> Json:
    return {"schema": db.value("select max(number) from schema_migrations")}


@app.errorhandler(Refused)
def refused(error: Refused) -> tuple[Json, int]:
    return {"error": str(error)}, error.status


@app.errorhandler(HTTPException)
def http_error(error: HTTPException) -> tuple[Json, int]:
    return {"error": error.description}, error.code or 500


@app.errorhandler(stripe.StripeError)
@app.errorhandler(sqlite3.OperationalError)
def unavailable(error: Exception) -> tuple[Json, int]:
    log.warning("A request could not be finished: %r", error)
    return {"error": "That did not go through. Please try again."}, 503
