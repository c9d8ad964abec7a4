"""Invoices. Their behaviour is in `drafts`, `lines` and `collecting`."""

from typing import Any

from faultlab.twin.errors import StripeError
from faultlab.twin.fields import DAY, embedded, given, metadata, nulls
from faultlab.twin.lists import LIST, in_range, page
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.resources.billing import collecting, drafts, invoicing, lines
from faultlab.twin.resources.payments import payment_methods, sources
from faultlab.twin.resources.pricing import discounts
from faultlab.twin.search import searchable
from faultlab.twin.store import Obj, View
from faultlab.twin.world import World


def _embeds(world: World, invoice: Obj) -> dict[str, Any]:
    shown = [lines.view(world, line) for line in invoice["_lines"]]
    intent = world.lookup(invoice["_payment_intent"])
    return {
        "lines": embedded(shown, f"/v1/invoices/{invoice['id']}/lines"),
        "_charge": intent and intent["latest_charge"],
        "_discount": world.view(world[invoice["discounts"][0]]) if invoice["discounts"] else None,
        "_paid": invoice["status"] == "paid",
    }


def _confirmation_secret(world: World, invoice: View) -> dict[str, Any] | None:
    intent = world.lookup(invoice["_payment_intent"])
    return intent and {"client_secret": intent["client_secret"], "type": "payment_intent"}


def _payments(world: World, invoice: View) -> dict[str, Any]:
    payments = [world[invoice["_payment"]]] if invoice["_payment"] else []
    return embedded(payments, "/v1/invoices/payments", counted=False)


RESOURCE = Resource(
    "invoice",
    indexed=("customer", "metadata", "number", "status", "_subscription"),
    parents=("_subscription", "customer"),
    id_param="invoice",
    embeds=_embeds,
    includes={
        "confirmation_secret": _confirmation_secret,
        "default_source": sources.default_of,
        "payments": _payments,
    },
)
RESOURCE.retrievable("/v1/invoices")
searchable(RESOURCE, "/v1/invoices", "created currency customer number receipt_number status total")
for _action in (collecting.advance, collecting.fall_due, collecting.intent_moved, collecting.retry):
    RESOURCE.action(_action)

_ALWAYS_WRITABLE = "auto_advance:bool custom_fields:any default_payment_method description footer metadata:map"
_WRITABLE = f"""{_ALWAYS_WRITABLE} {discounts.SPEC} automatic_tax{{enabled:bool!}}
    automatically_finalizes_at:int
    collection_method=charge_automatically|send_invoice days_until_due:int due_date:int effective_at:int
    number
    payment_settings{{payment_method_options:any payment_method_types[]}} statement_descriptor"""


@RESOURCE.route(
    "POST /v1/invoices",
    f"customer! currency pending_invoice_items_behavior=exclude|include subscription {_WRITABLE}",
)
def create(world: World, params: Params) -> Obj:
    customer = world.find("customer", params["customer"], "customer")
    rendering = {**nulls("amount_tax_display template template_version"), "pdf": {"page_size": "auto"}}
    fields: dict[str, Any] = {"rendering": rendering}
    currency = (params.get("currency") or customer["currency"] or "usd").lower()
    if params.get("subscription"):
        subscription = world.find("subscription", params["subscription"], "subscription")
        fields, currency = drafts.of_subscription(subscription), subscription["currency"]
    invoice = drafts.new(world, customer, currency, **fields)
    included = params.get("subscription") or world.cause.version < "2022-08-01"
    if (params.get("pending_invoice_items_behavior") or ("include" if included else "exclude")) == "include":
        drafts.gather(world, invoice, drafts.pending(world, customer["id"], currency, params.get("subscription")))
    _write(world, invoice, params)
    world.emit("invoice.created", invoice)
    return invoice


def _write(world: World, invoice: Obj, params: Params) -> None:
    plain = "custom_fields description due_date effective_at footer number statement_descriptor"
    world.set(invoice, **given(params, plain), metadata=metadata(params, invoice["metadata"]))
    world.set(invoice, collection_method=params.get("collection_method") or invoice["collection_method"])
    for name in ("automatic_tax", "payment_settings"):
        world.set(invoice, **{name: invoice[name] | (params.get(name) or {})})
    if params.get("days_until_due") is not None:
        world.set(invoice, due_date=world.now + params["days_until_due"] * DAY)
    if "default_payment_method" in params:
        method = payment_methods.owned(
            world, params["default_payment_method"], invoice["customer"], "default_payment_method"
        )
        world.set(invoice, default_payment_method=method)
    if "discounts" in params:
        applied = discounts.apply(world, params["discounts"], invoice["customer"], invoice=invoice["id"])
        world.set(invoice, discounts=applied)
        lines.write(world, invoice, invoice["_lines"])
    _set_auto_advance(world, invoice, params)


def _set_auto_advance(world: World, invoice: Obj, params: Params) -> None:
    if params.get("auto_advance") is False:
        collecting.halt(world, invoice)
    elif invoice["status"] == "draft" and (params.get("auto_advance") or params.get("automatically_finalizes_at")):
        drafts.advance_later(world, invoice, params.get("automatically_finalizes_at"))
    elif invoice["status"] == "open" and params.get("auto_advance") and not invoice["auto_advance"]:
        world.set(invoice, auto_advance=True)
        collecting.charge_later(world, invoice)


@RESOURCE.route("POST /v1/invoices/{id}", _WRITABLE)
def update(world: World, params: Params, invoice: Obj) -> Obj:
    if invoice["status"] != "draft" and given(params, "collection_method days_until_due discounts number"):
        raise StripeError("Finalized invoices can't be updated in this way.", code="invoice_not_editable")
    with world.updating(invoice, "invoice.updated"):
        _write(world, invoice, params)
    return invoice


@RESOURCE.route("DELETE /v1/invoices/{id}")
def delete(world: World, params: Params, invoice: Obj) -> View:
    collecting.require(invoice, "delete", "draft")
    if invoice["billing_reason"] != "manual":
        raise StripeError("You can't delete invoices created by subscriptions.")
    for line in invoice["_lines"]:
        world.delete(world[str(lines.invoice_item_of(line))])
    return world.delete(invoice, "invoice.deleted")


@RESOURCE.route("POST /v1/invoices/{id}/finalize", "auto_advance:bool")
def finalize(world: World, params: Params, invoice: Obj) -> Obj:
    world.set(invoice, auto_advance=params.get("auto_advance", invoice["auto_advance"]), next_payment_attempt=None)
    collecting.finalize(world, invoice)
    if invoice["status"] == "open" and invoice["auto_advance"]:
        collecting.charge_later(world, invoice)
    return invoice


@RESOURCE.route("POST /v1/invoices/{id}/pay", "off_session:bool paid_out_of_band:bool payment_method source")
def pay(world: World, params: Params, invoice: Obj) -> Obj:
    collecting.require(invoice, "pay", "draft", "open", "uncollectible")
    if invoice["status"] == "draft":
        collecting.finalize(world, invoice)
    if invoice["status"] == "paid":
        return invoice
    if params.get("paid_out_of_band"):
        collecting.settle(world, invoice, out_of_band=True)
        return invoice
    named = params.get("payment_method") or params.get("source")
    method = world.lookup(payment_methods.owned(world, named, invoice["customer"], "payment_method"))
    if not (method or collecting.method_for(world, invoice)):
        raise StripeError("There is no `default_payment_method` set on this Customer or Invoice.")
    collecting.attempt(world, invoice, method, off_session=params.get("off_session", True))
    if world[invoice["_payment_intent"]]["status"] not in ("succeeded", "processing"):
        raise invoicing.refusal(world, invoice, "invoice_payment_intent_requires_action")
    return invoice


@RESOURCE.route("POST /v1/invoices/{id}/send")
def send(world: World, params: Params, invoice: Obj) -> Obj:
    if invoice["collection_method"] != "send_invoice":
        raise StripeError("You can only manually send an invoice if its collection method is 'send_invoice'.")
    if invoice["status"] == "draft":
        collecting.finalize(world, invoice)
    world.emit("invoice.sent", invoice)
    return invoice


@RESOURCE.route("POST /v1/invoices/{id}/void")
def void(world: World, params: Params, invoice: Obj) -> Obj:
    collecting.void(world, invoice)
    return invoice


@RESOURCE.route("POST /v1/invoices/{id}/mark_uncollectible")
def mark_uncollectible(world: World, params: Params, invoice: Obj) -> Obj:
    collecting.mark_uncollectible(world, invoice)
    return invoice


@RESOURCE.route("GET /v1/invoices", f"{LIST} collection_method customer due_date:range status subscription")
def list_all(world: World, params: Params) -> dict[str, Any]:
    where = {
        **given(params, "collection_method customer status"),
        "_subscription": params.get("subscription"),
    }
    return page(world, params, "invoice", where, lambda invoice: in_range(invoice["due_date"], params.get("due_date")))
