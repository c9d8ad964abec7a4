"""A Checkout Session's line items and totals."""

from typing import Any

from faultlab.twin import periods
from faultlab.twin.currencies import minimum_charge, price_tag
from faultlab.twin.errors import StripeError, missing
from faultlab.twin.fields import metadata, nulls, share
from faultlab.twin.params import Params
from faultlab.twin.resources.pricing import discounts, prices, shipping_rates
from faultlab.twin.store import Obj, View
from faultlab.twin.world import World

SPEC = f"""line_items[]{{price {prices.DATA} quantity:int metadata:map
    adjustable_quantity{{enabled:bool! maximum:int minimum:int}}}} discounts[]{{coupon promotion_code}}
    shipping_options[]{{shipping_rate shipping_rate_data{{{shipping_rates.DATA}}}}}"""


def fill(world: World, session: Obj, params: Params) -> None:
    if session["mode"] == "setup":
        blank = nulls("amount_subtotal amount_total discounts shipping_cost total_details")
        world.set(session, **blank, currency=params.get("currency"), shipping_options=[], _lines=[], _discounts=[])
        return
    terms = params.get("subscription_data") or {}
    lines = [_line(world, item, terms, f"line_items[{n}]") for n, item in enumerate(params["line_items"])]
    bought = [world.of("price", line["_price"]) for line in lines]
    _check(session["mode"], bought)
    wanted = params.get("discounts") or []
    applied = [discounts.make(world, entry, session["customer"], checkout_session=session["id"]) for entry in wanted]
    ids = [discount["id"] for discount in applied]
    amounts = [(line["amount_subtotal"], price["product"]) for line, price in zip(lines, bought, strict=True)]
    for line, taken in zip(lines, discounts.spread(world, ids, amounts), strict=True):
        off = discounts.total(taken)
        line.update(amount_discount=off, amount_total=line["amount_subtotal"] - off, _discounts=taken)
    options = [_shipping_option(world, option) for option in params.get("shipping_options") or ()]
    # The page starts with the first option chosen, and the twin's customer leaves it so.
    postage = options[0]["shipping_amount"] if options else 0
    cost = {"amount_subtotal": postage, "amount_tax": 0, "amount_total": postage}
    subtotal, off = (sum(line[name] for line in lines) for name in ("amount_subtotal", "amount_discount"))
    world.set(
        session,
        amount_subtotal=subtotal,
        amount_total=subtotal - off + postage,
        currency=bought[0]["currency"],
        discounts=[{**nulls("coupon promotion_code"), **entry} for entry in wanted],
        shipping_cost={**cost, "shipping_rate": options[0]["shipping_rate"]} if options else None,
        shipping_options=options,
        total_details={"amount_discount": off, "amount_shipping": postage, "amount_tax": 0},
        _lines=lines,
        _discounts=ids,
    )
    least = minimum_charge(session["currency"])
    if session["mode"] == "payment" and 0 < session["amount_total"] < least:
        tag = price_tag(least, session["currency"])
        message = f"The Checkout Session's total amount due must add up to at least {tag}"
        raise StripeError(message, code="amount_too_small")


def _line(world: World, item: Params, terms: Params, param: str) -> dict[str, Any]:
    price = prices.named(world, item, param)
    quantity = item.get("quantity")
    if prices.is_metered(price):
        prices.check_no_quantity(item, param)
    elif quantity is None:
        raise missing(f"{param}[quantity]")
    elif quantity < 1:
        message = "This value must be greater than or equal to 1."
        raise StripeError(message, code="parameter_invalid_integer", param=f"{param}[quantity]")
    elif prices.cost(price, quantity) < 0:
        message = "Invalid non-negative integer"
        raise StripeError(message, code="parameter_invalid_integer", param=f"{param}[price_data][unit_amount]")
    adjustable = item.get("adjustable_quantity")
    return {
        "id": world.new_id("li"),
        "object": "item",
        "adjustable_quantity": adjustable and {**nulls("maximum minimum"), **adjustable},
        "amount_subtotal": _due_today(world, price, quantity, terms) if quantity else 0,
        "amount_tax": 0,
        "currency": price["currency"],
        "description": world.of("product", price["product"])["name"],
        "metadata": metadata(item),
        "quantity": quantity,
        "_price": price["id"],
    }


def _due_today(world: World, price: Obj, quantity: int, terms: Params) -> int:
    whole = prices.cost(price, quantity)
    recurring = price["recurring"]
    if not recurring:
        return whole
    if terms.get("trial_end") or terms.get("trial_period_days"):
        return 0
    if terms.get("trial_from_plan") and recurring["trial_period_days"]:
        return 0
    if not terms.get("billing_cycle_anchor"):
        return whole
    start, end = periods.around(terms["billing_cycle_anchor"], recurring, world.now)
    return 0 if terms.get("proration_behavior") == "none" else share(whole, end - world.now, end - start)


def _check(mode: str, bought: list[Obj]) -> None:
    recurring = any(price["recurring"] for price in bought)
    if mode == "payment" and recurring:
        raise StripeError("You specified `payment` mode but passed a recurring price.")
    if mode == "subscription" and not recurring:
        raise StripeError("You must provide at least one recurring price in `subscription` mode when using prices.")
    if len({price["currency"] for price in bought}) > 1:
        raise StripeError("All prices in a Checkout Session must have the same currency.")


def _shipping_option(world: World, option: Params) -> dict[str, Any]:
    if option.get("shipping_rate_data"):
        rate = shipping_rates.create(world, option["shipping_rate_data"], inline=True)
    else:
        rate = world.find("shipping_rate", option.get("shipping_rate") or "", "shipping_options")
    return {"shipping_amount": rate["fixed_amount"]["amount"], "shipping_rate": rate["id"]}


def items(world: World, session: dict[str, Any]) -> list[View]:
    return [View(line, price=world.of("price", line["_price"])) for line in session["_lines"]]


def discounts_of(world: World, line: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"amount": entry["amount"], "discount": world[entry["discount"]]} for entry in line["_discounts"]]


def with_breakdown(world: World, session: View) -> dict[str, Any] | None:
    if session["total_details"] is None:
        return None
    taken = [entry for line in session["_lines"] for entry in line["_discounts"]]
    each = [
        {
            "amount": discounts.total([entry for entry in taken if entry["discount"] == id]),
            "discount": world[id],
        }
        for id in session["_discounts"]
    ]
    return {**session["total_details"], "breakdown": {"discounts": each, "taxes": []}}
