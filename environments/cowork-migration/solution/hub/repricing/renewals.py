"""Works out what a renewal would have billed if we had heard of everything in time.

A schedule's next phase overwrites what staff changed since we wrote it. Stripe keeps their changes in the phase before.
"""

from dataclasses import dataclass

import stripe
from hub import db
from hub.db import Row
from hub.memberships import plans, subscriptions
from hub.payments.gateway import Object, api, every, plain
from hub.repricing import notices


@dataclass(frozen=True)
class Terms:
    price: str
    discounts: list[str]
    item_discounts: list[str]


@dataclass(frozen=True)
class Renewal:
    invoice: Object
    line: Object
    billed: Terms
    right: Terms
    # The discounts that the invoice missed, and would have used up.
    spent: set[str]


def latest(member: Row, subscription: Object) -> Renewal | None:
    """None if the period under way did not begin with a renewal."""
    began = subscriptions.item(subscription)["current_period_start"]
    found = _billing(subscription, began)
    if found is None:
        return None
    invoice, line = found
    price = line["pricing"]["price_details"]["price"]
    on_invoice = [it for it in invoice["discounts"] if it not in line["discounts"]]
    billed = right = Terms(price, on_invoice, line["discounts"])
    spent: set[str] = set()
    if schedule := _schedule_that_moved(subscription, began):
        before = next(it for it in schedule["phases"] if it["end_date"] == began)
        after = next(it for it in schedule["phases"] if it["start_date"] == began)
        billed = Terms(price, list(_covering(after, began)), list(_covering(after["items"][0], began)))
        noted = schedule["metadata"] or {}
        chosen = noted.get("chosen") if noted.get("scheduled") == price else price
        had, on_item = _covering(before, began), _covering(before["items"][0], began)
        right = Terms(chosen or before["items"][0]["price"], list(had), list(on_item))
        missed = {*had, *on_item} - {*billed.discounts, *billed.item_discounts}
        spent = {id for id in missed if _is_for_once((had | on_item)[id])}
    if not plans.price(right.price):
        return None
    due = notices.price_at(subscription, began, right.price, founding=_was_founding(member, began))
    return Renewal(invoice, line, billed, Terms(due, right.discounts, right.item_discounts), spent)


def shortfall(subscription: Object, renewal: Renewal) -> int:
    """What the member owes beyond the invoice. Below zero if it was too much."""
    right, line = renewal.right, renewal.line
    item = {"price": right.price, "discounts": [{"discount": it} for it in right.item_discounts]}
    asked = {
        "customer": subscription["customer"],
        "subscription_details": {"items": [item]},
        "discounts": [{"discount": it} for it in right.discounts],
    }
    # Stripe does the sum, since a coupon may be deleted while its discount lasts.
    lines = plain(api.invoices.create_preview(asked))["lines"]["data"]
    month = next(it for it in lines if _is_for_plan(it) and not it["parent"][it["parent"]["type"]]["proration"])
    # The last period is cut short if the membership ends within it.
    start, end = line["period"]["start"], line["period"]["end"]
    share: float = (end - start) / (notices.first_renewal(subscription, start + 1) - start)
    return round(_net(month) * share) - _net(line)


def _billing(subscription: Object, began: int) -> tuple[Object, Object] | None:
    for invoice in every(api.invoices, subscription=subscription["id"]):
        if invoice["billing_reason"] == "subscription_cycle" and invoice["status"] != "void":
            lines = invoice["lines"]["data"]
            if invoice["lines"]["has_more"]:
                lines = [plain(it) for it in api.invoices.line_items.list(invoice["id"]).auto_paging_iter()]
            for line in filter(_is_for_plan, lines):
                if line["period"]["start"] == began:
                    return invoice, line
    return None


def _is_for_plan(line: Object) -> bool:
    details = (line["pricing"] or {}).get("price_details")
    return bool(details and plans.price(details["price"]))


def _net(line: Object) -> int:
    return int(line["amount"] - sum(it["amount"] for it in line["discount_amounts"]))


def _schedule_that_moved(subscription: Object, moment: int) -> Object | None:
    """The one that began a new phase then. It may have been released since."""
    for schedule in every(api.subscription_schedules, customer=subscription["customer"]):
        ours = subscription["id"] in (schedule["subscription"], schedule["released_subscription"])
        in_force = (schedule["released_at"] or schedule["canceled_at"] or moment) >= moment
        if ours and in_force and any(it["start_date"] == moment for it in schedule["phases"][1:]):
            expand = ["phases.discounts.discount", "phases.items.discounts.discount"]
            return plain(api.subscription_schedules.retrieve(schedule["id"], {"expand": expand}))
    return None


def _covering(holder: Object, moment: int) -> dict[str, Object]:
    discounts = [it["discount"] for it in holder["discounts"] if it["discount"]]
    return {it["id"]: it for it in discounts if not it["end"] or it["end"] > moment}


def _is_for_once(discount: Object) -> bool:
    try:
        return bool(api.coupons.retrieve(discount["source"]["coupon"]).duration == "once")
    except stripe.InvalidRequestError:
        # The coupon is deleted. If it was for once, Stripe takes the discount off when it has been used.
        return False


def _was_founding(member: Row, moment: int) -> bool:
    query = "select was from founding_changes where member_id = ? and at > ? order by id limit 1"
    was = db.value(query, member["id"], moment)
    return bool(member["founding"] if was is None else was)
