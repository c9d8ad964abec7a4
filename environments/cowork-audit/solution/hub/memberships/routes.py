"""Plans, and a member's own membership."""

from flask import Blueprint

from hub import web
from hub.memberships import changes, joining, plans, standing
from hub.web import Json

routes = Blueprint("memberships", __name__)


@routes.get("/plans")
def list_plans() -> Json:
    return {"plans": [{key: it[key] for key in ("plan", "name", "amount", "credits")} for it in plans.on_sale()]}


@routes.post("/membership")
def join() -> tuple[Json, int]:
    return {"url": joining.start(web.member(), web.text("plan"))}, 201


@routes.get("/membership/welcome/<member_id>")
def welcome(member_id: str) -> Json:
    joining.welcome(member_id)
    return {"message": "Thank you. You can go back to the member app."}


@routes.post("/membership/plan")
def change_plan() -> Json:
    member = web.member()
    changes.change_plan(member, web.text("plan"))
    return standing.view(member["id"])


@routes.post("/membership/cancel")
def cancel() -> Json:
    member = web.member()
    changes.cancel(member)
    return standing.view(member["id"])


@routes.post("/membership/resume")
def resume() -> Json:
    member = web.member()
    changes.resume(member)
    return standing.view(member["id"])
