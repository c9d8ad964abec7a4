"""Coupons."""

from faultlab.twin.errors import StripeError, missing
from faultlab.twin.fields import filled, given, metadata
from faultlab.twin.lists import listable
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.resources.pricing import products
from faultlab.twin.store import Obj, View
from faultlab.twin.world import World


def is_redeemable(world: World, offer: Obj, deadline: int | None) -> bool:
    used_up = offer["max_redemptions"] is not None and offer["times_redeemed"] >= offer["max_redemptions"]
    return not offer["_deleted"] and not used_up and (deadline is None or world.now <= deadline)


RESOURCE = Resource(
    "coupon",
    id_param="coupon",
    embeds=lambda world, coupon: {"valid": is_redeemable(world, coupon, coupon["redeem_by"])},
    includes={
        "applies_to": lambda world, coupon: coupon["_applies_to"],
        "currency_options": lambda world, coupon: (
            coupon["currency"] and {coupon["currency"]: {"amount_off": coupon["amount_off"]}}
        ),
    },
)
RESOURCE.retrievable("/v1/coupons")
listable(RESOURCE, "/v1/coupons")


@RESOURCE.route(
    "POST /v1/coupons",
    """amount_off:int applies_to{products[]} currency duration=forever|once|repeating
    duration_in_months:int id
    max_redemptions:int metadata:map name percent_off:num redeem_by:int""",
)
def create(world: World, params: Params) -> Obj:
    products.check_free(world, "coupon", params.get("id"))
    if bool(params.get("amount_off")) == bool(params.get("percent_off")):
        raise StripeError("You must pass exactly one of amount_off and percent_off.")
    if not 0 <= (params.get("percent_off") or 0) <= 100 or (params.get("amount_off") or 0) < 0:
        raise StripeError("A coupon must take off a positive amount, or up to 100 percent.")
    if params.get("amount_off") and not params.get("currency"):
        raise missing("currency")
    if params.get("duration") == "repeating" and not params.get("duration_in_months"):
        raise missing("duration_in_months")
    fields = {
        **world.stamp(),
        **filled(params, "amount_off duration_in_months max_redemptions name percent_off redeem_by"),
        "currency": (params.get("currency") or "").lower() or None,
        "duration": params.get("duration") or "once",
        "metadata": metadata(params),
        "times_redeemed": 0,
        "_applies_to": params.get("applies_to"),
    }
    coupon = world.add("coupon", params.get("id") or world.token("coupon", 8), fields)
    world.emit("coupon.created", coupon)
    return coupon


@RESOURCE.route("POST /v1/coupons/{id}", "metadata:map name")
def update(world: World, params: Params, coupon: Obj) -> Obj:
    with world.updating(coupon, "coupon.updated"):
        world.set(coupon, **given(params, "name"), metadata=metadata(params, coupon["metadata"]))
    return coupon


@RESOURCE.route("DELETE /v1/coupons/{id}")
def delete(world: World, params: Params, coupon: Obj) -> View:
    return world.delete(coupon, "coupon.deleted")
