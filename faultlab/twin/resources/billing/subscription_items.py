"""Subscription items. Changing one is an update of its subscription."""

from typing import Any

from faultlab.twin.fields import given
from faultlab.twin.lists import PAGE, page_of
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.resources.billing import changing, invoicing, terms
from faultlab.twin.resources.pricing import prices
from faultlab.twin.store import Obj, View
from faultlab.twin.world import World, tombstone


def _embeds(world: World, item: Obj) -> dict[str, Any]:
    price = world.of("price", item["_price"])
    return {"plan": prices.as_plan(price), "price": world.view(price)}


RESOURCE = Resource("subscription_item", parents=("subscription",), noun="subscription item", embeds=_embeds)
RESOURCE.retrievable("/v1/subscription_items")

_BILLING = f"{terms.PAYING} proration_date:int"


def _change(world: World, params: Params, subscription: Obj, item: Params) -> None:
    billing = given(params, "off_session payment_behavior proration_behavior proration_date")
    changing.update(world, {**billing, "items": [item]}, subscription)


@RESOURCE.route("POST /v1/subscription_items", f"subscription! {terms.ITEM} {_BILLING}")
def create(world: World, params: Params) -> dict[str, Any]:
    subscription = world.find("subscription", params["subscription"], "subscription")
    _change(world, params, subscription, params)
    pending = subscription["pending_update"]
    item: dict[str, Any] = pending["subscription_items"][-1] if pending else world[subscription["_items"][-1]]
    return item


@RESOURCE.route("POST /v1/subscription_items/{id}", f"{terms.ITEM} {_BILLING}")
def update(world: World, params: Params, item: Obj) -> Obj:
    _change(world, params, world[item["subscription"]], {**params, "id": item["id"]})
    return item


@RESOURCE.route("DELETE /v1/subscription_items/{id}", _BILLING)
def delete(world: World, params: Params, item: Obj) -> View:
    _change(world, params, world[item["subscription"]], {"id": item["id"], "deleted": True})
    return tombstone(item)


@RESOURCE.route("GET /v1/subscription_items", f"{PAGE} subscription!")
def list_all(world: World, params: Params) -> dict[str, Any]:
    subscription = world.find("subscription", params["subscription"], "subscription")
    return page_of(world, params, invoicing.items_of(world, subscription))
