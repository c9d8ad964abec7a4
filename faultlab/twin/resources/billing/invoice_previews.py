"""Previews of an invoice: the change is made for real, looked at, and rolled back."""

from faultlab.twin import versions
from faultlab.twin.errors import StripeError, missing
from faultlab.twin.fields import given
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.resources.billing import changing, cycle, drafts, invoice_items, starting, subscriptions, terms
from faultlab.twin.resources.pricing import discounts, prices
from faultlab.twin.store import Obj, View
from faultlab.twin.world import World

RESOURCE = Resource("invoice_preview")

_CHANGES = (
    "billing_cycle_anchor:any",
    "cancel_at:time",
    "cancel_at_period_end:bool",
    f"items[]{{id deleted:bool {terms.ITEM}}}",
    "proration_behavior=always_invoice|create_prorations|none",
    "proration_date:int",
    "trial_end:time",
)
_SPEC = f"""automatic_tax{{enabled:bool!}} coupon~basil customer {discounts.SPEC} preview_mode=next
    subscription
    invoice_items[]{{amount:int currency description discountable:bool metadata:map price {prices.DATA}
    quantity:int unit_amount:int {discounts.SPEC}}}
    subscription_details{{{" ".join(_CHANGES)} {subscriptions.BILLING_MODE}}}"""


@RESOURCE.route("POST /v1/invoices/create_preview", _SPEC)
def create(world: World, params: Params) -> View:
    view = _preview(world, params)
    view["id"] = world.new_id("upcoming_in")
    return view


@RESOURCE.route("GET /v1/invoices/upcoming", " ".join([_SPEC, *(f"subscription_{name}" for name in _CHANGES)]))
def upcoming(world: World, params: Params) -> View:
    if world.cause.version >= versions.BASIL:
        raise StripeError("The Upcoming Invoice API has been replaced by the Create Preview API.", status=404)
    flat = {name.removeprefix("subscription_"): params[name] for name in params if name.startswith("subscription_")}
    return _preview(world, {**params, "subscription_details": flat.pop("details", None) or flat})


def _preview(world: World, params: Params) -> View:
    start = world.mark()
    changes = {**(params.get("subscription_details") or {}), **given(params, "coupon discounts")}
    subscription = None
    if params.get("subscription"):
        subscription = world.find("subscription", params["subscription"], "subscription")
    elif not params.get("customer"):
        raise missing("customer")
    customer = world.find("customer", (subscription or params)["customer"], "customer")
    if subscription is None and not changes.get("items") and world.cause.version < versions.BASIL:
        renewing = filter(cycle.renews, world.select("subscription", "customer", customer["id"]))
        subscription = min(renewing, key=lambda each: each["_current_period_end"], default=None)
    for item in params.get("invoice_items") or ():
        invoice_items.create(world, {**item, "customer": customer["id"]})
    invoice, due = _next_invoice(world, customer, subscription, changes)
    if invoice is None:
        message = f"No upcoming invoices for customer: {customer['id']}"
        raise StripeError(message, status=404, code="invoice_upcoming_none")
    view = cycle.upcoming(world, invoice, due)
    world.roll_back(start)
    return view


def _next_invoice(world: World, customer: Obj, subscription: Obj | None, changes: Params) -> tuple[Obj | None, int]:
    if subscription is None:
        if changes.get("items"):
            return starting.draft(world, {**changes, "customer": customer["id"]})[1], world.now
        invoice = drafts.new(world, customer, customer["currency"] or "usd")
        world.set(invoice, discounts=discounts.apply(world, discounts.requested(changes), customer["id"]))
        drafts.gather(world, invoice, drafts.pending(world, customer["id"], invoice["currency"]))
        return (invoice if invoice["_lines"] else None), world.now
    if subscription["ended_at"]:
        return None, world.now
    if at_once := changing.apply(world, subscription, changes):
        return at_once, world.now
    due = subscription["_current_period_end"]
    if cycle.renews(subscription):
        return cycle.next_period(world, subscription), due
    return cycle.bill_last(world, subscription), due
