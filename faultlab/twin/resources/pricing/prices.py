"""Prices, and what a quantity of one costs."""

import math
from decimal import Decimal
from typing import Any

from faultlab.twin import versions
from faultlab.twin.errors import StripeError, Unsupported, missing
from faultlab.twin.fields import given, metadata, nulls, share
from faultlab.twin.lists import LIST, page
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.resources.pricing import products
from faultlab.twin.search import searchable
from faultlab.twin.store import Obj, View
from faultlab.twin.world import World


def _currency_options(world: World, price: View) -> dict[str, Any]:
    return {price["currency"]: given(price, "custom_unit_amount tax_behavior unit_amount unit_amount_decimal")}


RESOURCE = Resource(
    "price",
    indexed=("_inline", "product", "lookup_key", "metadata"),
    id_param="price",
    includes={"currency_options": _currency_options, "tiers": lambda world, price: price["_tiers"]},
)
RESOURCE.retrievable("/v1/prices")
searchable(RESOURCE, "/v1/prices", "active currency lookup_key product type")

INTERVAL = "interval=day|week|month|year! interval_count:int"
TIERS = """billing_scheme=per_unit|tiered tiers_mode=graduated|volume
    tiers[]{up_to:time! flat_amount:int unit_amount:int unit_amount_decimal:num}"""
_AMOUNT = "currency! product tax_behavior=inclusive|exclusive|unspecified unit_amount:int unit_amount_decimal:num"
_EDITABLE = "active:bool lookup_key metadata:map nickname transfer_lookup_key:bool"
# `price_data` in a purchase.
DATA = f"price_data{{{_AMOUNT} recurring{{{INTERVAL}}} product_data{{name! {products.WRITABLE}}}}}"


@RESOURCE.route(
    "POST /v1/prices",
    f"""{_AMOUNT} {_EDITABLE} {TIERS} product_data{{name! id {products.WRITABLE}}}
    recurring{{{INTERVAL} meter trial_period_days:int usage_type=licensed|metered}}
    transform_quantity{{divide_by:int! round=up|down!}}""",
)
def create(world: World, params: Params, *, inline: bool = False) -> Obj:
    products.check_free(world, "price", params.get("id"))
    if params.get("product_data"):
        product = products.create(world, params["product_data"], inline=inline)
    elif params.get("product"):
        product = world.find("product", params["product"], "product")
    else:
        raise missing("product")
    tiers = [_tier(tier) for tier in params.get("tiers") or ()] or None
    unit = _unit(params)
    if unit is None and not tiers:
        raise missing("unit_amount")
    if unit is not None and unit < 0 and not inline:
        raise StripeError("Invalid non-negative integer", code="parameter_invalid_integer", param="unit_amount")
    recurring = params.get("recurring")
    if tiers:
        _check_tiers(params, tiers)
    if recurring:
        _check_meter(world, recurring)
        if (recurring.get("interval_count") or 1) < 0:
            param = "recurring[interval_count]"
            raise StripeError("Invalid positive integer", code="parameter_invalid_integer", param=param)
    defaults = {"interval_count": 1, **nulls("meter trial_period_days"), "usage_type": "licensed"}
    fields = {
        **world.stamp(),
        **nulls("custom_unit_amount lookup_key nickname"),
        **_amounts(unit),
        "active": not inline,
        "billing_scheme": "tiered" if tiers else "per_unit",
        "currency": params["currency"].lower(),
        "metadata": {},
        "product": product["id"],
        "recurring": recurring and defaults | {name: value for name, value in recurring.items() if value},
        "tax_behavior": "unspecified",
        "tiers_mode": params.get("tiers_mode"),
        "transform_quantity": params.get("transform_quantity"),
        "type": "recurring" if recurring else "one_time",
        "_inline": inline,
        "_test_clock": None,
        "_tiers": tiers,
    }
    price = world.add("price", params.get("id") or world.new_id("price"), fields)
    _write(world, price, params)
    if not inline:
        if recurring:
            world.emit("plan.created", as_plan(price))
        world.emit("price.created", price)
    return price


@products.RESOURCE.action
def add_default_price(world: World, product: Obj, data: Params) -> None:
    world.set(product, default_price=create(world, {**data, "product": product["id"]})["id"])


def _unit(params: Params) -> float | None:
    unit: float | None = params.get("unit_amount")
    return params.get("unit_amount_decimal") if unit is None else unit


def _amounts(unit: float | None, name: str = "unit_amount") -> dict[str, Any]:
    whole = int(unit) if unit is not None and unit == int(unit) else None
    text = None if unit is None else f"{Decimal(str(unit if whole is None else whole)):f}"
    return {name: whole, f"{name}_decimal": text}


def _tier(sent: Params) -> dict[str, Any]:
    up_to = sent["up_to"] if isinstance(sent["up_to"], int) else None
    return {**_amounts(sent.get("flat_amount"), "flat_amount"), **_amounts(_unit(sent)), "up_to": up_to}


def _check_tiers(params: Params, tiers: list[dict[str, Any]]) -> None:
    if not params.get("tiers_mode"):
        raise missing("tiers_mode")
    *bounds, last = (tier["up_to"] for tier in tiers)
    if last is not None or None in bounds or bounds != sorted(set(bounds)):
        raise StripeError("Tiers must rise, and the last one's `up_to` must be `inf`.", param="tiers")


def _check_meter(world: World, recurring: Params) -> None:
    metered = recurring.get("usage_type") == "metered"
    if recurring.get("meter"):
        if not metered:
            raise Unsupported("a meter on a price that is not metered", param="recurring[meter]")
        if world.find("billing.meter", recurring["meter"], "recurring[meter]")["status"] != "active":
            raise StripeError("A deactivated meter cannot be attached to a price.", param="recurring[meter]")
    elif metered and world.cause.version < versions.BASIL:
        raise Unsupported("a metered price that takes usage records", param="recurring[usage_type]")
    elif metered:
        raise StripeError("Starting with Stripe version `2025-03-31.basil`, metered prices must be backed by meters.")


def is_metered(price: Obj) -> bool:
    return bool(price["recurring"] and price["recurring"]["meter"])


def check_no_quantity(item: Params, param: str) -> None:
    if item.get("quantity") is not None:
        message = f"Quantity should not be specified where usage_type is `metered`. Remove quantity from `{param}`"
        raise StripeError(message, param=f"{param}[quantity]")


def _write(world: World, price: Obj, params: Params) -> None:
    for holder in world.select("price", "lookup_key", params.get("lookup_key")):
        if holder is price:
            continue
        if not params.get("transfer_lookup_key"):
            raise StripeError(f"A price (`{holder['id']}`) already uses that lookup key.", param="lookup_key")
        with world.updating(holder, "price.updated"):
            world.set(holder, lookup_key=None)
    changes = given(params, "active lookup_key nickname tax_behavior")
    world.set(price, **changes, metadata=metadata(params, price["metadata"]))


@RESOURCE.route("POST /v1/prices/{id}", f"{_EDITABLE} tax_behavior=inclusive|exclusive|unspecified")
def update(world: World, params: Params, price: Obj) -> Obj:
    with world.updating(price, "price.updated"):
        _write(world, price, params)
    return price


@RESOURCE.route(
    "GET /v1/prices",
    f"{LIST} active:bool currency lookup_keys[] product recurring{{interval meter usage_type}} type",
)
def list_all(world: World, params: Params) -> dict[str, Any]:
    def keep(price: Obj) -> bool:
        wanted = params.get("recurring") or {}
        return all((price["recurring"] or {}).get(name) == value for name, value in wanted.items())

    where = {**given(params, "active currency product type"), "lookup_key": params.get("lookup_keys"), "_inline": False}
    return page(world, params, "price", where, keep)


def named(world: World, item: Params, param: str) -> Obj:
    """The price that a line of a purchase names or describes."""
    if item.get("price_data"):
        return create(world, item["price_data"], inline=True)
    field = "plan" if item.get("plan") else "price"
    name = f"{param}[{field}]" if param else field
    if not item.get(field):
        raise missing(name)
    price = world.find("price", item[field], name)
    if not price["active"] and not price["_inline"]:
        raise StripeError("The price specified is inactive. This field only accepts active prices.", param=name)
    return price


def cost(price: Obj, quantity: int) -> int:
    if transform := price["transform_quantity"]:
        quantity = (math.ceil if transform["round"] == "up" else math.floor)(quantity / transform["divide_by"])
    if not price["_tiers"]:
        return share(float(price["unit_amount_decimal"]), quantity, 1)
    total, counted = 0.0, 0
    for tier in price["_tiers"]:
        unit, flat = float(tier["unit_amount_decimal"] or 0), tier["flat_amount"] or 0
        last = tier["up_to"] is None or quantity <= tier["up_to"]
        if price["tiers_mode"] == "volume":
            total = unit * quantity + flat
        else:
            total += unit * ((quantity if last else tier["up_to"]) - counted) + flat
        if last:
            break
        counted = tier["up_to"]
    return share(total, 1, 1)


def as_plan(price: Obj) -> View:
    """A recurring price under its older name."""
    return View(
        object="plan",
        **given(price, "id active billing_scheme created currency livemode metadata nickname product"),
        **given(price, "tiers_mode _tiers _position"),
        **price["recurring"],
        amount=price["unit_amount"],
        amount_decimal=price["unit_amount_decimal"],
        transform_usage=price["transform_quantity"],
    )
