"""Webhook endpoints. They are only records: the twin itself delivers nothing."""

from faultlab.twin import versions
from faultlab.twin.errors import Unsupported
from faultlab.twin.fields import filled, given, metadata
from faultlab.twin.lists import listable
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.store import Obj, View
from faultlab.twin.world import World

RESOURCE = Resource("webhook_endpoint", noun="webhook endpoint")
RESOURCE.retrievable("/v1/webhook_endpoints")
listable(RESOURCE, "/v1/webhook_endpoints")


@RESOURCE.route(
    "POST /v1/webhook_endpoints",
    "url! enabled_events[]! api_version connect=false|False description metadata:map",
)
def create(world: World, params: Params) -> View:
    if not versions.is_known(params.get("api_version") or versions.NEWEST):
        raise Unsupported(f"API version {params['api_version']}", param="api_version")
    fields = {
        **world.stamp(),
        **filled(params, "api_version application description enabled_events url"),
        "metadata": metadata(params),
        "status": "enabled",
    }
    endpoint = world.add(RESOURCE.kind, world.new_id("we"), fields)
    # Stripe shows the secret only this once.
    return View(endpoint, secret=world.webhook_secret or world.new_id("whsec", 32))


@RESOURCE.route("POST /v1/webhook_endpoints/{id}", "url enabled_events[] description disabled:bool metadata:map")
def update(world: World, params: Params, endpoint: Obj) -> Obj:
    changes = given(params, "description enabled_events url")
    world.set(endpoint, **changes, metadata=metadata(params, endpoint["metadata"]))
    if "disabled" in params:
        world.set(endpoint, status="disabled" if params["disabled"] else "enabled")
    return endpoint


@RESOURCE.route("DELETE /v1/webhook_endpoints/{id}")
def delete(world: World, params: Params, endpoint: Obj) -> View:
    return world.delete(endpoint)
