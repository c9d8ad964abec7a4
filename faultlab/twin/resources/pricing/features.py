"""Features that a product can carry."""

from typing import Any

from faultlab.twin.errors import StripeError
from faultlab.twin.fields import given, metadata
from faultlab.twin.lists import PAGE, page
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.store import Obj
from faultlab.twin.world import World

RESOURCE = Resource("entitlements.feature", indexed=("lookup_key",), noun="feature")
RESOURCE.retrievable("/v1/entitlements/features")


@RESOURCE.route("POST /v1/entitlements/features", "lookup_key! name! metadata:map")
def create(world: World, params: Params) -> Obj:
    if world.select(RESOURCE.kind, "lookup_key", params["lookup_key"]):
        raise StripeError("A feature with that lookup key already exists.", param="lookup_key")
    fields = {
        **given(params, "lookup_key name"),
        "active": True,
        "livemode": False,
        "metadata": metadata(params),
    }
    return world.add(RESOURCE.kind, world.new_id("feat_test"), fields)


@RESOURCE.route("GET /v1/entitlements/features", f"{PAGE} lookup_key")
def list_all(world: World, params: Params) -> dict[str, Any]:
    return page(world, params, RESOURCE.kind, given(params, "lookup_key"))
