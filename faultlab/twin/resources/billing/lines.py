"""The lines of an invoice, and its totals. A line is plain data inside its invoice."""

from typing import Any

from faultlab.twin.currencies import price_tag
from faultlab.twin.fields import filled, nulls
from faultlab.twin.resources.pricing import discounts, prices
from faultlab.twin.store import Obj, View
from faultlab.twin.world import World

Line = dict[str, Any]


def pricing(price: Obj, unit: str | None) -> dict[str, Any]:
    details = {"price": price["id"], "product": price["product"]}
    return {"price_details": details, "type": "price_details", "unit_amount_decimal": unit}


def price_of(world: World, line: Line) -> Obj:
    return world.of("price", line["pricing"]["price_details"]["price"])


def old_pricing(world: World, line: Line) -> dict[str, Any]:
    """Before basil, lines and invoice items embedded their price."""
    price = price_of(world, line)
    return {"_price": world.view(price), "_plan": prices.as_plan(price) if price["recurring"] else None}


def view(world: World, line: Line) -> View:
    details = line["parent"][line["parent"]["type"]]
    return View(
        line,
        **old_pricing(world, line),
        **{f"_{name}": value for name, value in details.items()},
        _amount_excluding_tax=line["amount"],
        _tax_amounts=[],
        _tax_rates=[],
        _type="invoiceitem" if details["invoice_item"] else "subscription",
        _unit_amount_excluding_tax=line["pricing"]["unit_amount_decimal"] or str(line["amount"]),
    )


def _line(world: World, invoice: Obj, details: dict[str, Any], fields: dict[str, Any]) -> Line:
    type = "subscription_item_details" if "subscription_item" in details else "invoice_item_details"
    return {
        "id": world.new_id("il"),
        "object": "line_item",
        "currency": invoice["currency"],
        "invoice": invoice["id"],
        "livemode": False,
        "parent": {**nulls("invoice_item_details subscription_item_details"), type: details, "type": type},
        "quantity_decimal": str(fields["quantity"]),
        "taxes": [],
        **fields,
    }


def for_period(world: World, invoice: Obj, subscription: Obj, item: Obj, *, free: bool) -> Line:
    """The item's whole current period."""
    price, quantity = world.of("price", item["_price"]), item["quantity"]
    trial = free and bool(subscription["trial_end"])
    product = world.of("product", price["product"])
    details = {
        "invoice_item": None,
        "proration": False,
        "proration_details": {"credited_items": None},
        "subscription": subscription["id"],
        "subscription_item": item["id"],
    }
    fields = {
        "amount": 0 if free else prices.cost(price, quantity),
        "description": f"Free trial for {product['name']}" if trial else _describe(price, product, quantity),
        "discountable": True,
        "discounts": item["discounts"],
        "metadata": subscription["metadata"],
        "period": {"start": item["current_period_start"], "end": item["current_period_end"]},
        "pricing": pricing(price, "0" if trial else price["unit_amount_decimal"]),
        "quantity": quantity,
    }
    return _line(world, invoice, details, fields)


def _describe(price: Obj, product: Obj, quantity: int) -> str:
    interval, count = price["recurring"]["interval"], price["recurring"]["interval_count"]
    units = f"{quantity} {product['unit_label']}" if product["unit_label"] else str(quantity)
    every = f"/ {interval}" if count == 1 else f"every {count} {interval}s"
    tag = price_tag(prices.cost(price, 1), price["currency"])
    return f"{units} \N{MULTIPLICATION SIGN} {product['name']} (at {tag} {every})"


def for_invoice_item(world: World, invoice: Obj, item: Obj) -> Line:
    details = {
        "invoice_item": item["id"],
        "proration": item["proration"],
        "proration_details": {"credited_items": item["_credits"]},
        "subscription": item["_subscription"],
    }
    if item["_subscription_item"]:
        details["subscription_item"] = item["_subscription_item"]
    fields = filled(item, "amount description discountable discounts metadata period pricing quantity")
    return _line(world, invoice, details, fields)


def invoice_item_of(line: Line) -> str | None:
    id: str | None = line["parent"][line["parent"]["type"]]["invoice_item"]
    return id


def write(world: World, invoice: Obj, lines: list[Line]) -> None:
    """Give a draft these lines and work out its totals. A line's own discounts come off first."""
    products = [line["pricing"]["price_details"]["product"] for line in lines]
    own = [
        discounts.spread(world, line["discounts"], [(line["amount"], product)])[0]
        for line, product in zip(lines, products, strict=True)
    ]
    subtotals = [line["amount"] - discounts.total(taken) for line, taken in zip(lines, own, strict=True)]
    open_to = [index for index, line in enumerate(lines) if line["discountable"]]
    spread = discounts.spread(world, invoice["discounts"], [(subtotals[i], products[i]) for i in open_to])
    shared = dict(zip(open_to, spread, strict=True))
    totals: dict[str, int] = {}
    written = []
    for index, line in enumerate(lines):
        taken = own[index] + shared.get(index, [])
        for entry in taken:
            totals[entry["discount"]] = totals.get(entry["discount"], 0) + entry["amount"]
        amounts = {"discount_amounts": taken, "pretax_credit_amounts": _as_credits(taken)}
        written.append({**line, **amounts, "subtotal": line["amount"]})
    by_discount = [{"amount": amount, "discount": id} for id, amount in totals.items()]
    total = sum(line["amount"] for line in lines) - sum(totals.values()) + invoice["amount_shipping"]
    due = max(0, total + invoice["starting_balance"])
    world.set(
        invoice,
        _lines=written,
        amount_due=due,
        amount_remaining=due,
        subtotal=sum(subtotals),
        subtotal_excluding_tax=sum(subtotals),
        total=total,
        total_excluding_tax=total,
        total_discount_amounts=by_discount,
        total_pretax_credit_amounts=_as_credits(by_discount),
    )


def _as_credits(taken: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{**entry, "type": "discount"} for entry in taken]
