"""The subscription or the invoice that a Checkout Session leaves behind."""

from faultlab.twin.currencies import minimum_charge
from faultlab.twin.fields import filled
from faultlab.twin.params import Params
from faultlab.twin.resources.billing import collecting, drafts, invoice_items, starting
from faultlab.twin.store import Obj
from faultlab.twin.world import World


def _subscription_params(world: World, session: Obj) -> Params:
    bought = [{"price": line["_price"], "quantity": line["quantity"]} for line in session["_lines"]]
    recurring = [item for item in bought if world.of("price", item["price"])["recurring"]]
    listed = session["_params"].get("payment_method_types")
    return {
        **(session["_params"].get("subscription_data") or {}),
        "add_invoice_items": [item for item in bought if item not in recurring],
        "automatic_tax": filled(session["automatic_tax"], "enabled"),
        "customer": session["_customer"],
        "discounts": [{"discount": id} for id in session["_discounts"]],
        "items": recurring,
        "payment_behavior": "default_incomplete",
        "payment_settings": {"payment_method_types": listed},
    }


def first_amount_due(world: World, session: Obj) -> int:
    """Found by a trial run, since the customer's credit and pending items count too."""
    start = world.mark()
    _, invoice = starting.draft(world, _subscription_params(world, session))
    due = int(invoice["amount_due"]) if invoice else 0
    world.roll_back(start)
    return due if due >= minimum_charge(session["currency"]) else 0


def subscribe(world: World, session: Obj, method_id: str | None = None, paid_by: Obj | None = None) -> Obj:
    params = {**_subscription_params(world, session), "default_payment_method": method_id}
    subscription = starting.start(world, params, session, paid_by)
    for id in session["_discounts"]:
        world.set(world[id], subscription=subscription["id"])
    return subscription


def link_invoice(world: World, session: Obj) -> None:
    if session["_subscription"]:
        world.set(session, invoice=session["invoice"] or world[session["_subscription"]]["latest_invoice"])
    elif (session["invoice_creation"] or {}).get("enabled") and session["payment_status"] != "unpaid":
        with world.one_moment():
            world.set(session, invoice=_receipt(world, session)["id"])


def _receipt(world: World, session: Obj) -> Obj:
    """An invoice for a one-time payment that is already made."""
    data = filled(session["invoice_creation"]["invoice_data"], "custom_fields description footer metadata")
    postage = session["total_details"]["amount_shipping"]
    customer, intent = world[session["customer"]], world.lookup(session["_intent"])
    invoice = drafts.new(
        world, customer, session["currency"], **data, amount_shipping=postage, discounts=session["_discounts"]
    )
    world.emit("invoice.created", invoice)
    for line in session["_lines"]:
        bought = {"price": line["_price"], "quantity": line["quantity"]}
        invoice_items.create(world, {**bought, "customer": customer["id"], "invoice": invoice["id"]}, quietly=True)
    collecting.finalize(world, invoice, intent)
    if intent:
        collecting.settle(world, invoice, intent)
    return invoice
