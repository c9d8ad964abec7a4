"""Invoice payments: the link from an invoice to the PaymentIntent that collects it."""

from typing import Any

from faultlab.twin.fields import given, nulls
from faultlab.twin.lists import LIST, page
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.store import Obj
from faultlab.twin.world import World

RESOURCE = Resource("invoice_payment", indexed=("invoice", "_payment_intent"), parents=("invoice",))
RESOURCE.retrievable("/v1/invoice_payments")


def add(world: World, invoice: Obj, intent: Obj) -> Obj:
    fields = {
        **world.stamp(),
        "amount_paid": None,
        "amount_requested": intent["amount"],
        "currency": invoice["currency"],
        "invoice": invoice["id"],
        "is_default": True,
        "payment": {"payment_intent": intent["id"], "type": "payment_intent"},
        "status": "open",
        "status_transitions": nulls("canceled_at paid_at"),
        "_customer": invoice["customer"],
        "_payment_intent": intent["id"],
    }
    return world.add("invoice_payment", world.new_id("inpay"), fields)


def close(world: World, payment: Obj, paid_by: Obj | None) -> None:
    status = "paid" if paid_by else "canceled"
    world.set(
        payment,
        status=status,
        status_transitions={**payment["status_transitions"], f"{status}_at": world.now},
    )
    if paid_by:
        world.set(payment, amount_paid=paid_by["amount_received"])
        world.afterwards(lambda: world.emit("invoice_payment.paid", payment))


@RESOURCE.route("GET /v1/invoice_payments", f"{LIST} invoice payment{{payment_intent type=payment_intent!}} status")
def list_all(world: World, params: Params) -> dict[str, Any]:
    intent = (params.get("payment") or {}).get("payment_intent")
    return page(world, params, "invoice_payment", {**given(params, "invoice status"), "_payment_intent": intent})
