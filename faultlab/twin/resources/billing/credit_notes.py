"""Credit notes: lowering an invoice that is already final, and giving back what was paid."""

from typing import Any

from faultlab.twin.errors import StripeError, missing, no_such
from faultlab.twin.fields import embedded, filled, given, metadata, nulls, share
from faultlab.twin.lists import PAGE, listable, page_of
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.resources.billing import collecting
from faultlab.twin.resources.customers import customer_balance
from faultlab.twin.resources.payments import refunds
from faultlab.twin.store import Obj, View
from faultlab.twin.world import World

RESOURCE = Resource("credit_note", indexed=("customer", "invoice"), parents=("invoice",), noun="credit note")
RESOURCE.retrievable("/v1/credit_notes")
listable(RESOURCE, "/v1/credit_notes", "customer invoice")

_SPEC = """invoice! amount:int credit_amount:int effective_at:int email_type memo metadata:map
    out_of_band_amount:int
    reason refund_amount:int lines[]{type=custom_line_item|invoice_line_item! amount:int description
    invoice_line_item quantity:int unit_amount:int}"""


@RESOURCE.route("POST /v1/credit_notes", _SPEC)
def create(world: World, params: Params) -> Obj:
    invoice = world.find("invoice", params["invoice"], "invoice")
    collecting.require(invoice, "issue a credit note for", "open", "paid", "uncollectible")
    if not params.get("lines") and not params.get("amount"):
        raise missing("amount")
    whole = {"type": "custom_line_item", "unit_amount": params.get("amount"), "description": "Credit"}
    lines = [_line(world, invoice, sent) for sent in params.get("lines") or [whole]]
    subtotal, off = (sum(line[name] for line in lines) for name in ("amount", "discount_amount"))
    total = subtotal - off
    credited = invoice["pre_payment_credit_notes_amount"] + invoice["post_payment_credit_notes_amount"]
    if not 0 < total <= invoice["total"] - credited:
        raise StripeError("The credit note amount must be positive and no more than the invoice's remainder.")
    before = min(total, invoice["amount_remaining"])
    id, number = world.new_id("cn"), len(world.select("credit_note", "invoice", invoice["id"])) + 1
    fields = {
        **world.stamp(),
        **filled(invoice, "currency customer customer_account"),
        **filled(params, "memo out_of_band_amount reason"),
        **nulls("customer_balance_transaction shipping_cost voided_at"),
        **dict.fromkeys(("amount", "total", "total_excluding_tax"), total),
        **dict.fromkeys(("subtotal", "subtotal_excluding_tax"), subtotal),
        **{name: [] for name in ("pretax_credit_amounts", "refunds", "total_taxes", "_tax_amounts")},
        "amount_shipping": 0,
        "discount_amount": off,
        "discount_amounts": [entry for line in lines for entry in line["discount_amounts"]],
        "effective_at": params.get("effective_at") or world.now,
        "invoice": invoice["id"],
        "lines": embedded(lines, f"/v1/credit_notes/{id}/lines", counted=False),
        "metadata": metadata(params),
        "number": f"{invoice['number']}-CN-{number:02}",
        "pdf": f"{world.url}/credit_notes/{id}/pdf",
        "post_payment_amount": total - before,
        "pre_payment_amount": before,
        "status": "issued",
        "type": "pre_payment" if before == total else "mixed" if before else "post_payment",
        "_lines": lines,
    }
    note = world.add("credit_note", id, fields)
    _give_back(world, note, invoice, params)
    world.emit("credit_note.created", note)
    _count(world, note, invoice, 1)
    return note


def _line(world: World, invoice: Obj, sent: Params) -> View:
    quantity, unit, taken, link = sent.get("quantity"), sent.get("unit_amount"), [], {}
    if sent["type"] == "custom_line_item":
        quantity = quantity or 1
        amount, description = quantity * (unit or 0), sent.get("description")
    else:
        id = sent.get("invoice_line_item") or ""
        source = next((line for line in invoice["_lines"] if line["id"] == id and line["amount"]), None)
        if source is None:
            raise no_such("invoice line item", id, "lines")
        amount = sent.get("amount") or share(source["amount"], quantity or 0, source["quantity"])
        description, link = source["description"], {"invoice_line_item": id}
        for entry in source["discount_amounts"]:
            taken.append({**entry, "amount": share(entry["amount"], amount, source["amount"])})
    return View(
        id=world.new_id("cnli"),
        object="credit_note_line_item",
        **link,
        amount=amount,
        description=description,
        discount_amount=sum(entry["amount"] for entry in taken),
        discount_amounts=taken,
        livemode=False,
        metadata={},
        pretax_credit_amounts=[],
        quantity=quantity,
        tax_rates=[],
        taxes=[],
        type=sent["type"],
        unit_amount=unit,
        unit_amount_decimal=None if unit is None else str(unit),
        _amount_excluding_tax=amount,
        _tax_amounts=[],
    )


def _give_back(world: World, note: Obj, invoice: Obj, params: Params) -> None:
    refund, credit, outside = (params.get(f"{way}_amount") or 0 for way in ("refund", "credit", "out_of_band"))
    if refund + credit + outside != note["post_payment_amount"] or min(refund, credit, outside) < 0:
        raise StripeError("The refund, credit and out-of-band amounts must add up to the post-payment amount.")
    if refund:
        made = refunds.create(world, {"payment_intent": invoice["_payment_intent"], "amount": refund})
        entry = {
            "amount_refunded": refund,
            "payment_record_refund": None,
            "refund": made["id"],
            "type": "refund",
        }
        world.set(note, refunds=[entry], _refund=made["id"])
    if credit:
        customer = world[invoice["customer"]]
        with world.updating(customer, "customer.updated"):
            moved = customer_balance.move(world, customer, -credit, "credit_note", credit_note=note["id"])
        world.set(note, customer_balance_transaction=moved["id"])


def _count(world: World, note: Obj, invoice: Obj, sign: int) -> None:
    before, after = sign * note["pre_payment_amount"], sign * note["post_payment_amount"]
    with world.updating(invoice, "invoice.updated"):
        world.set(
            invoice,
            amount_due=invoice["amount_due"] - before,
            amount_remaining=invoice["amount_remaining"] - before,
            pre_payment_credit_notes_amount=invoice["pre_payment_credit_notes_amount"] + before,
            post_payment_credit_notes_amount=invoice["post_payment_credit_notes_amount"] + after,
        )
    if before and world[invoice["_payment_intent"]]["status"] == "processing":
        raise StripeError("You cannot change what is due on an invoice while its payment is processing.")
    if before and invoice["amount_remaining"]:
        world.set(world[invoice["_payment_intent"]], amount=invoice["amount_remaining"])
        world.set(world[invoice["_payment"]], amount_requested=invoice["amount_remaining"])
    elif before:
        collecting.settle(world, invoice)


@RESOURCE.route("GET /v1/credit_notes/preview", _SPEC)
def preview(world: World, params: Params) -> View:
    start = world.mark()
    view = world.view(create(world, params))
    world.roll_back(start)
    return View(view, customer_balance_transaction=None, refunds=[], _refund=None)


@RESOURCE.route("POST /v1/credit_notes/{id}", "memo metadata:map")
def update(world: World, params: Params, note: Obj) -> Obj:
    with world.updating(note, "credit_note.updated"):
        world.set(note, **given(params, "memo"), metadata=metadata(params, note["metadata"]))
    return note


@RESOURCE.route("POST /v1/credit_notes/{id}/void")
def void(world: World, params: Params, note: Obj) -> Obj:
    invoice = world[note["invoice"]]
    if note["status"] == "void" or invoice["status"] != "open":
        raise StripeError("Only an issued credit note on an open invoice can be voided.")
    world.set(note, status="void", voided_at=world.now)
    world.emit("credit_note.voided", note)
    _count(world, note, invoice, -1)
    return note


@RESOURCE.route("GET /v1/credit_notes/{id}/lines", PAGE)
def list_lines(world: World, params: Params, note: Obj) -> dict[str, Any]:
    return page_of(world, params, note["_lines"])
