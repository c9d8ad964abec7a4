"""The one account that the twin plays."""

from typing import Any

from faultlab.twin.errors import Unsupported
from faultlab.twin.fields import nulls
from faultlab.twin.lists import LIST, page_of
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.store import Obj
from faultlab.twin.world import World

NAME = "Twin Shop"


def _open(world: World) -> Obj:
    profile = """annual_revenue estimated_worker_count mcc minority_owned_business_designation support_address
        support_email support_phone support_url url"""
    prefixes = nulls("statement_descriptor_prefix_kana statement_descriptor_prefix_kanji")
    settings = {
        "branding": nulls("icon logo primary_color secondary_color"),
        "card_payments": {"statement_descriptor_prefix": None, **prefixes},
        "dashboard": {"display_name": NAME, "timezone": "Etc/UTC"},
        "payments": {
            "statement_descriptor": NAME.upper(),
            **nulls("statement_descriptor_kana statement_descriptor_kanji"),
            **prefixes,
        },
    }
    fields = {
        "business_profile": {**nulls(profile), "name": NAME},
        "business_type": "company",
        "capabilities": {"card_payments": "active", "transfers": "active"},
        "charges_enabled": True,
        "controller": {"type": "account"},
        "country": "US",
        "created": world.now,
        "default_currency": "usd",
        "details_submitted": True,
        "email": "owner@example.com",
        "metadata": {},
        "payouts_enabled": True,
        "settings": settings,
        "type": "standard",
        "_method_configuration": world.new_id("pmc"),
        "_balance": {},
    }
    return world.add("account", world.new_id("acct", 16), fields)


RESOURCE = Resource("account", opens=_open)


@RESOURCE.route("GET /v1/account")
def own(world: World, params: Params) -> Obj:
    return world.account


@RESOURCE.route("GET /v1/accounts/{id}", of=None)
def retrieve(world: World, params: Params) -> Obj:
    if params["id"] != world.account["id"]:
        raise Unsupported("Connect (another account's id in GET /v1/accounts/{id})", status=403)
    return world.account


@RESOURCE.route("GET /v1/accounts", LIST)
def connected(world: World, params: Params) -> dict[str, Any]:
    return page_of(world, params, [])
