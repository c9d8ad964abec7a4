"""Schedules made from a subscription, which change its items when a period ends."""

from typing import Any

from faultlab.twin import periods
from faultlab.twin.errors import StripeError, Unsupported
from faultlab.twin.fields import filled, given, metadata, nulls
from faultlab.twin.lists import listable
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.resources.billing import invoicing, terms
from faultlab.twin.resources.pricing import prices
from faultlab.twin.store import Obj
from faultlab.twin.world import World

RESOURCE = Resource("subscription_schedule", indexed=("customer",), parents=("subscription", "customer"))
RESOURCE.retrievable("/v1/subscription_schedules")
listable(RESOURCE, "/v1/subscription_schedules", "customer")

_SETTINGS = """application_fee_percent billing_thresholds collection_method default_payment_method description
    on_behalf_of transfer_data"""


def _phase(currency: str, items: list[tuple[str, int | None]], start: int, end: int) -> dict[str, Any]:
    blank: dict[str, Any] = {"billing_thresholds": None, "discounts": [], "metadata": {}, "tax_rates": []}
    return {
        **nulls(f"{_SETTINGS} billing_cycle_anchor invoice_settings trial_end"),
        "add_invoice_items": [],
        "currency": currency,
        "default_tax_rates": [],
        "discounts": [],
        "end_date": end,
        "items": [{**blank, "plan": price, "price": price, "quantity": quantity} for price, quantity in items],
        "metadata": {},
        "proration_behavior": "create_prorations",
        "start_date": start,
    }


def _current_items(world: World, subscription: Obj) -> list[tuple[str, int | None]]:
    return [(item["_price"], item["quantity"]) for item in invoicing.items_of(world, subscription)]


@RESOURCE.route("POST /v1/subscription_schedules", "from_subscription!")
def create(world: World, params: Params) -> Obj:
    subscription = world.find("subscription", params["from_subscription"], "from_subscription")
    if subscription["schedule"] or subscription["ended_at"]:
        raise StripeError("You cannot migrate a subscription that has ended or is attached to a schedule.")
    if subscription["status"] != "active" or subscription["cancel_at"] or subscription["discounts"]:
        raise Unsupported("a schedule for a subscription that is not active, is discounted or is set to end")
    start, end = subscription["_current_period_start"], subscription["_current_period_end"]
    invoice_settings = {**subscription["invoice_settings"], "days_until_due": subscription["days_until_due"]}
    fields = {
        **world.stamp(),
        **filled(subscription, "application billing_mode customer customer_account test_clock"),
        **nulls("canceled_at completed_at released_at released_subscription"),
        "current_phase": {"end_date": end, "start_date": start},
        "default_settings": {
            **filled(subscription, _SETTINGS),
            "billing_cycle_anchor": "automatic",
            "invoice_settings": invoice_settings,
        },
        "end_behavior": "release",
        "metadata": {},
        "pause_schedules": [],
        "phases": [_phase(subscription["currency"], _current_items(world, subscription), start, end)],
        "status": "active",
        "subscription": subscription["id"],
    }
    schedule = world.add(RESOURCE.kind, world.new_id("sub_sched"), fields)
    world.emit("subscription_schedule.created", schedule)
    with world.updating(subscription, invoicing.UPDATED):
        world.set(subscription, schedule=schedule["id"])
    return schedule


@RESOURCE.route(
    "POST /v1/subscription_schedules/{id}",
    """end_behavior=release metadata:map proration_behavior=always_invoice|create_prorations|none
    phases[]{items[]!{price! quantity:int} start_date:int end_date:int
    proration_behavior=always_invoice|create_prorations|none}""",
)
def update(world: World, params: Params, schedule: Obj) -> Obj:
    _require_active(schedule)
    with world.updating(schedule, "subscription_schedule.updated"):
        world.set(schedule, metadata=metadata(params, schedule["metadata"]))
        if params.get("phases"):
            world.set(schedule, phases=_phases(world, schedule, params["phases"]))
    return schedule


def _phases(world: World, schedule: Obj, sent: list[Params]) -> list[dict[str, Any]]:
    """Each phase lasts one period, so none needs proration."""
    subscription = world[schedule["subscription"]]
    phases: list[dict[str, Any]] = []
    start, end = subscription["_current_period_start"], subscription["_current_period_end"]
    for phase in sent:
        bought = [prices.named(world, item, "phases[items]") for item in phase["items"]]
        items = [
            (price["id"], None if prices.is_metered(price) else item.get("quantity") or 1)
            for item, price in zip(phase["items"], bought, strict=True)
        ]
        if not all(price["recurring"] for price in bought):
            raise StripeError("A phase takes only recurring prices.", param="phases")
        if phases:
            start, end = end, periods.around(end, bought[0]["recurring"], end)[1]
        changes_now = not phases and items != _current_items(world, subscription)
        if changes_now or (phase.get("start_date") or start, phase.get("end_date") or end) != (start, end):
            raise Unsupported("a schedule phase that is not one whole billing period, or that changes the current one")
        phases.append(_phase(subscription["currency"], items, start, end) | given(phase, "proration_behavior"))
    return phases


@RESOURCE.action
def enter_phase(world: World, schedule: Obj, moment: int) -> None:
    phase = next((phase for phase in schedule["phases"] if phase["end_date"] > moment), None)
    if phase is None:
        release(world, {}, schedule)
        return
    subscription = world[schedule["subscription"]]
    interval = invoicing.recurrence(world, subscription)
    old = {item["_price"]: item for item in invoicing.items_of(world, subscription)}
    world.set(subscription, _items=[])
    for wanted in phase["items"]:
        if kept := old.pop(wanted["price"], None):
            world.set(kept, quantity=wanted["quantity"])
            world.set(subscription, _items=[*subscription["_items"], kept["id"]])
        else:
            terms.add_item(world, subscription, given(wanted, "price quantity"), "items")
    for item in old.values():
        world.delete(item)
    if invoicing.recurrence(world, subscription) != interval:
        world.set(subscription, billing_cycle_anchor=moment)
    with world.updating(schedule, "subscription_schedule.updated"):
        world.set(schedule, current_phase=filled(phase, "end_date start_date"))


@RESOURCE.route("POST /v1/subscription_schedules/{id}/release", "preserve_cancel_date:bool")
def release(world: World, params: Params, schedule: Obj) -> Obj:
    _require_active(schedule)
    subscription = world[schedule["subscription"]]
    world.set(schedule, status="released", current_phase=None, released_at=world.now)
    world.set(schedule, released_subscription=subscription["id"], subscription=None)
    world.emit("subscription_schedule.released", schedule)
    with world.updating(subscription, invoicing.UPDATED):
        world.set(subscription, schedule=None)
    return schedule


@RESOURCE.action
def lose_subscription(world: World, schedule: Obj) -> None:
    world.set(schedule, status="canceled", canceled_at=world.now, current_phase=None)
    world.emit("subscription_schedule.canceled", schedule)


def _require_active(schedule: Obj) -> None:
    if schedule["status"] != "active":
        raise StripeError(f"You cannot change a subscription schedule that is `{schedule['status']}`.")
