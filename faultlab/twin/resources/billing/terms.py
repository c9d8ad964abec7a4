"""The parts of a subscription that creating and updating it both set."""

from typing import Any

from faultlab.twin.errors import StripeError, Unsupported, missing
from faultlab.twin.fields import DAY, filled, given, metadata, nulls
from faultlab.twin.params import Params
from faultlab.twin.resources.billing import invoice_items, usage
from faultlab.twin.resources.payments import payment_methods
from faultlab.twin.resources.pricing import discounts, prices
from faultlab.twin.store import Obj
from faultlab.twin.world import World

ITEM = f"metadata:map plan price {prices.DATA} quantity:int {discounts.SPEC}"
PAYING = """off_session:bool proration_behavior=always_invoice|create_prorations|none
    payment_behavior=allow_incomplete|default_incomplete|error_if_incomplete|pending_if_incomplete"""
SPEC = f"""{PAYING} {discounts.SPEC} coupon~basil promotion_code~basil
    add_invoice_items[]{{metadata:map price {prices.DATA} quantity:int {discounts.SPEC}}}
    automatic_tax{{enabled:bool! liability{{type=self}}}} cancel_at:time cancel_at_period_end:bool
    collection_method=charge_automatically|send_invoice days_until_due:int default_payment_method
    default_source
    description metadata:map invoice_settings{{account_tax_ids[] description footer issuer{{type=self}}}}
    payment_settings{{payment_method_options:any payment_method_types[]
    save_default_payment_method=off|on_subscription}} trial_end:time trial_from_plan:bool
    trial_settings{{end_behavior!{{missing_payment_method=cancel|create_invoice|pause!}}}}"""


def write(world: World, subscription: Obj, params: Params) -> None:
    """Set what needs no proration."""
    customer = subscription["customer"]
    world.set(subscription, **given(params, "days_until_due description"))
    world.set(subscription, metadata=metadata(params, subscription["metadata"]))
    for name in ("default_payment_method", "default_source"):
        if name in params:
            world.set(subscription, **{name: payment_methods.owned(world, params[name], customer, name)})
    for name in (
        "automatic_tax",
        "cancellation_details",
        "invoice_settings",
        "payment_settings",
        "trial_settings",
    ):
        if params.get(name):
            world.set(subscription, **{name: subscription[name] | params[name]})
    if "pause_collection" in params:
        pause = params["pause_collection"]
        world.set(subscription, pause_collection=pause and filled(pause, "behavior resumes_at"))
    world.set(subscription, collection_method=params.get("collection_method") or subscription["collection_method"])
    if subscription["collection_method"] == "charge_automatically":
        world.set(subscription, days_until_due=None)
    elif subscription["days_until_due"] is None:
        raise missing("days_until_due")
    if (wanted := discounts.requested(params)) is not None:
        old = subscription["discounts"]
        world.set(subscription, discounts=discounts.apply(world, wanted, customer, subscription=subscription["id"]))
        for id in old:
            if id not in subscription["discounts"]:
                world.emit("customer.discount.deleted", world[id])


def future(world: World, moment: Any, param: str) -> int:
    """A timestamp that must lie ahead. One that only story time has overtaken is not the app's fault."""
    if not isinstance(moment, int):
        raise Unsupported(f"the value '{moment}' of parameter {param}", param=param)
    if moment > world.now:
        return moment
    if moment > world.clock.started and not world.cause.test_clock:
        raise Unsupported(f"a {param} that story time has passed but the app's own clock has not", param=param)
    raise StripeError("Invalid timestamp: must be an integer Unix timestamp in the future.", param=param)


def begin_trial(world: World, subscription: Obj, until: Any) -> None:
    until = future(world, until, "trial_end")
    if until > world.now + 731 * DAY:
        raise StripeError("Invalid timestamp: a trial can last at most two years.", param="trial_end")
    renewed = subscription["billing_mode"]["type"] == "flexible" and subscription["status"] != "trialing"
    start = world.now if renewed else subscription["trial_start"] or world.now
    world.set(subscription, status="trialing", trial_start=start, trial_end=until, billing_cycle_anchor=until)


def plan_cancellation(world: World, subscription: Obj, params: Params) -> None:
    """A planned end already shows in `canceled_at`."""
    if not given(params, "cancel_at cancel_at_period_end"):
        return
    at_end, moment = bool(params.get("cancel_at_period_end")), params.get("cancel_at")
    if at_end or moment in ("min_period_end", "max_period_end"):
        moment = subscription["_current_period_end"]
    elif moment is not None:
        moment = future(world, moment, "cancel_at")
    if (moment, at_end) != (subscription["cancel_at"], subscription["cancel_at_period_end"]):
        details = {
            **subscription["cancellation_details"],
            "reason": "cancellation_requested" if moment else None,
        }
        world.set(subscription, cancel_at=moment, cancel_at_period_end=at_end, cancellation_details=details)
        world.set(subscription, canceled_at=world.now if moment else None)


def add_item(world: World, subscription: Obj, sent: Params, param: str) -> Obj:
    fields = {
        **nulls("billing_thresholds _billed _price"),
        "created": world.now,
        "current_period_end": subscription["_current_period_end"],
        "current_period_start": subscription["_current_period_start"],
        "discounts": [],
        "metadata": {},
        "quantity": 1,
        "subscription": subscription["id"],
        "tax_rates": [],
    }
    item = world.add("subscription_item", world.new_id("si", 14), fields)
    world.set(subscription, _items=[*subscription["_items"], item["id"]])
    edit_item(world, subscription, item, sent, param)
    return item


def edit_item(world: World, subscription: Obj, item: Obj, sent: Params, param: str) -> None:
    named = sent.get("price") or sent.get("plan")
    if sent.get("price_data") or not item["_price"] or named not in (None, item["_price"]):
        price = prices.named(world, sent, param)
        _check_price(world, subscription, price, param)
        metered = prices.is_metered(price)
        if item["_price"] and usage.is_metered(world, item) != metered:
            raise Unsupported("moving a subscription item between a licensed and a metered price")
        world.set(item, _price=price["id"], quantity=None if metered else 1, _usage_since=usage.now(world))
        world.set(subscription, currency=price["currency"])
    if usage.is_metered(world, item):
        prices.check_no_quantity(sent, param)
    if sent.get("quantity") is not None:
        if sent["quantity"] < 0:
            raise StripeError("Invalid non-negative integer", code="parameter_invalid_integer", param="quantity")
        world.set(item, quantity=sent["quantity"])
    world.set(item, metadata=metadata(sent, item["metadata"]))
    if "discounts" in sent:
        target = {"subscription": subscription["id"], "subscription_item": item["id"]}
        world.set(item, discounts=discounts.apply(world, sent["discounts"], subscription["customer"], **target))


def _check_price(world: World, subscription: Obj, price: Obj, param: str) -> None:
    if not price["recurring"]:
        message = "The price specified is set to `type=one_time` but this field only accepts `type=recurring`."
        raise StripeError(message, param=f"{param}[price]")
    if subscription["currency"] not in (None, price["currency"]):
        raise StripeError("All prices on a subscription must have the same currency.", param=f"{param}[price]")
    if any(world[id]["_price"] == price["id"] for id in subscription["_items"]):
        raise StripeError(f"Cannot add multiple subscription items with the same plan: {price['id']}", param="plan")


def add_invoice_items(world: World, subscription: Obj, params: Params) -> None:
    period = {"start": world.now, "end": subscription["_current_period_end"]}
    for sent in params.get("add_invoice_items") or ():
        owner = {"customer": subscription["customer"], "subscription": subscription["id"]}
        invoice_items.create(world, {**sent, **owner, "period": period})
