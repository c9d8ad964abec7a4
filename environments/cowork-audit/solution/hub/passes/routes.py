"""Buying, using and returning day passes."""

from flask import Blueprint

from hub import clock, web
from hub.db import Row
from hub.passes import orders, returns, wallet
from hub.web import Json

routes = Blueprint("passes", __name__)


def view(order: Row) -> Json:
    return {
        "reference": order["reference"],
        "bundle": order["bundle"],
        "status": order["status"],
        "amount": order["amount"],
        "passes": wallet.held(order),
    }


@routes.get("/passes/bundles")
def list_bundles() -> Json:
    return {"bundles": orders.bundles()}


@routes.get("/passes")
def list_orders() -> Json:
    member = web.member()
    return {"passes": wallet.balance(member["id"]), "orders": [view(it) for it in wallet.orders(member["id"])]}


@routes.post("/passes/orders")
def buy() -> tuple[Json, int]:
    order = orders.place(web.member(), web.text("bundle"), web.reference())
    return {"reference": order["reference"], "url": order["url"]}, 201


@routes.get("/passes/thanks/<order_id>")
def thanks(order_id: str) -> Json:
    orders.sync(order_id)
    return {"status": orders.get(order_id)["status"]}


@routes.post("/passes/use")
def use() -> Json:
    member = web.member()
    wallet.use(member["id"])
    return {"day": clock.today(), "passes": wallet.balance(member["id"])}


@routes.post("/passes/orders/<order_reference>/returns")
def hand_back(order_reference: str) -> tuple[Json, int]:
    refund = returns.hand_back(web.member(), order_reference, web.integer("passes", 1, 100), web.reference())
    return {"amount": refund["amount"]}, 202
