"""An invoice's lines, as a list of their own."""

from typing import Any

from faultlab.twin.lists import PAGE, page_of
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.resources.billing import lines
from faultlab.twin.store import Obj
from faultlab.twin.world import World

RESOURCE = Resource("line_item")


@RESOURCE.route("GET /v1/invoices/{id}/lines", PAGE, of="invoice")
def list_all(world: World, params: Params, invoice: Obj) -> dict[str, Any]:
    return page_of(world, params, [lines.view(world, line) for line in invoice["_lines"]])
