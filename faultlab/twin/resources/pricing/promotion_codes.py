"""Promotion codes: the names under which customers redeem coupons."""

from typing import Any

from faultlab.twin.errors import StripeError, missing
from faultlab.twin.fields import filled, given, metadata, nulls
from faultlab.twin.lists import LIST, page
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.store import Obj
from faultlab.twin.world import World

RESOURCE = Resource(
    "promotion_code",
    indexed=("_code",),
    noun="promotion code",
    embeds=lambda world, code: {"_coupon": world.view(world.of("coupon", code["promotion"]["coupon"]))},
)
RESOURCE.retrievable("/v1/promotion_codes")


@RESOURCE.route(
    "POST /v1/promotion_codes",
    """active:bool code coupon<clover customer expires_at:int max_redemptions:int metadata:map
    promotion{coupon! type=coupon!}
    restrictions{first_time_transaction:bool minimum_amount:int minimum_amount_currency}""",
)
def create(world: World, params: Params) -> Obj:
    coupon_id = (params.get("promotion") or params).get("coupon")
    if not coupon_id:
        raise missing("promotion")
    coupon = world.find("coupon", coupon_id, "coupon")
    text = params.get("code") or world.token("code", 8).upper()
    rivals = world.select("promotion_code", "_code", text.lower())
    if any(rival["active"] and rival["customer"] == params.get("customer") for rival in rivals):
        raise StripeError(f"An active promotion code with `code: {text}` already exists.", param="code")
    unrestricted = {"first_time_transaction": False, **nulls("minimum_amount minimum_amount_currency")}
    fields = {
        **world.stamp(),
        **filled(params, "customer customer_account expires_at max_redemptions"),
        "active": params.get("active", True),
        "code": text,
        "metadata": metadata(params),
        "promotion": {"coupon": coupon["id"], "type": "coupon"},
        "restrictions": unrestricted | (params.get("restrictions") or {}),
        "times_redeemed": 0,
        "_code": text.lower(),
    }
    code = world.add("promotion_code", world.new_id("promo"), fields)
    world.emit("promotion_code.created", code)
    return code


@RESOURCE.route("POST /v1/promotion_codes/{id}", "active:bool metadata:map")
def update(world: World, params: Params, code: Obj) -> Obj:
    with world.updating(code, "promotion_code.updated"):
        world.set(code, **given(params, "active"), metadata=metadata(params, code["metadata"]))
    return code


@RESOURCE.route("GET /v1/promotion_codes", f"{LIST} active:bool code coupon customer")
def list_all(world: World, params: Params) -> dict[str, Any]:
    where = {**given(params, "active customer"), "_code": (params.get("code") or "").lower() or None}
    coupon = params.get("coupon")
    return page(world, params, "promotion_code", where, lambda code: coupon in (None, code["promotion"]["coupon"]))
