"""A member's own account."""

from flask import Blueprint

from hub import db, web
from hub.members import accounts, credits, summary
from hub.payments import customers
from hub.web import Json

routes = Blueprint("members", __name__)


@routes.post("/members")
def sign_up() -> tuple[Json, int]:
    member = accounts.sign_up(web.email(), web.line("name"), web.text("password"))
    return {"id": member["id"], "token": accounts.issue_token(member)}, 201


@routes.post("/sessions")
def sign_in() -> tuple[Json, int]:
    member = accounts.check_password(web.email(), web.text("password"))
    return {"id": member["id"], "token": accounts.issue_token(member)}, 201


@routes.delete("/sessions")
def sign_out() -> Json:
    accounts.revoke_token(web.bearer())
    return {}


@routes.get("/me")
def me() -> Json:
    return summary.of(web.member())


@routes.patch("/me")
def edit() -> Json:
    member = web.member()
    name = web.line("name", default=member["name"]) or member["name"]
    db.update("members", member["id"], name=name, company=web.line("company", default=member["company"]))
    return summary.of(accounts.get(member["id"]))


@routes.post("/me/password")
def change_password() -> Json:
    member = web.member()
    accounts.change_password(member, web.text("old"), web.text("new"))
    return {"token": accounts.issue_token(member)}


@routes.get("/me/credits")
def credit_history() -> Json:
    member = web.member()
    return {"credits": credits.balance(member["id"]), "entries": credits.history(member["id"])}


@routes.put("/me/card")
def save_card() -> Json:
    return {"last4": customers.save_card(web.member(), web.text("payment_method"))}
