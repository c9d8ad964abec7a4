"""Fixed shipping rates, for Checkout."""

from faultlab.twin.fields import filled, metadata
from faultlab.twin.lists import listable
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.store import Obj
from faultlab.twin.world import World

RESOURCE = Resource("shipping_rate", noun="shipping rate")
RESOURCE.retrievable("/v1/shipping_rates")
listable(RESOURCE, "/v1/shipping_rates", "active:bool")

DATA = """display_name! fixed_amount!{amount:int! currency!} metadata:map tax_behavior tax_code
    type=fixed_amount
    delivery_estimate{maximum{unit! value:int!} minimum{unit! value:int!}}"""


@RESOURCE.route("POST /v1/shipping_rates", DATA)
def create(world: World, params: Params, *, inline: bool = False) -> Obj:
    fields = {
        **world.stamp(),
        **filled(params, "delivery_estimate display_name fixed_amount tax_code"),
        "active": not inline,
        "metadata": metadata(params),
        "tax_behavior": params.get("tax_behavior") or "unspecified",
        "type": "fixed_amount",
    }
    return world.add("shipping_rate", world.new_id("shr"), fields)
