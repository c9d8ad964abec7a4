"""A parameter that Stripe lacks is the app's error. One that only the twin lacks is a gap."""

from pathlib import Path

import pytest
import stripe

from faultlab.twin import versions
from faultlab.twin.misnamed import misnamed
from faultlab.twin.parameter_table import ROUTES
from tests.twin import sdk_parameters
from tests.twin.shop import Shop

PRICE = {"currency": "usd", "unit_amont": 900, "product_data": {"name": "Pack"}}


@pytest.mark.parametrize("version", [versions.OLDEST, versions.NEWEST])
@pytest.mark.parametrize(
    ("method", "path", "params", "name"),
    [
        ("POST", "payment_intents", {"amout": 900, "currency": "usd"}, "amout"),
        ("POST", "payment_intents", {"transfer_group": "a gap", "amout": 900}, "amout"),
        ("POST", "customers", {"amount": 900}, "amount"),
        ("POST", "customers", {"address": {"zip": "1"}}, "address[zip]"),
        ("POST", "checkout/sessions", {"line_items": [{"price_data": PRICE}]}, "line_items[0][price_data][unit_amont]"),
        (
            "POST",
            "subscriptions",
            {"items": [{"price_data": {"product_data": {"name": "Pro"}}}]},
            "items[0][price_data][product_data]",
        ),
        ("GET", "customers", {"created": {"after": 1}}, "created[after]"),
    ],
)
def test_a_name_that_stripe_lacks_is_refused_as_stripe_does(twin, version, method, path, params, name):
    before, reply = list(twin.created), Shop(twin, version).send(method, path, **params)
    error = reply.body["error"]
    assert (reply.status, error["code"], error["param"]) == (400, "parameter_unknown", name)
    assert (error["message"], twin.gaps, twin.created) == (f"Received unknown parameter: {name}", [], before)


@pytest.mark.parametrize(
    ("path", "params"),
    [
        ("payment_intents", {"transfer_data": {"destination": "acct_1"}}),
        ("payment_intents", {"source": "src_1"}),
        ("subscriptions", {"tax_percent": 20}),
        ("customers", {"card": {"number": "4242"}}),
        ("checkout/sessions", {"subscription_data": {"items": [{"plan": "gold"}]}}),
    ],
)
def test_a_name_that_stripe_has_or_had_is_a_gap(shop, twin, path, params):
    assert shop.send("POST", path, **params).status == 400
    assert len(twin.gaps) == 1


def test_keys_of_the_apps_own_are_free(shop):
    assert shop.post("customers", metadata={"amout": "1", "7": "2"})["metadata"] == {"amout": "1", "7": "2"}


def test_under_a_preview_version_no_name_is_the_apps_error(twin):
    Shop(twin, "2026-10-14.preview").send("POST", "customers", novelty=1)
    assert len(twin.gaps) == 1


def test_the_table_covers_the_served_routes_and_all_that_the_pinned_sdk_can_send():
    # The SDKs have no method for these, so an unknown name there stays a gap.
    untyped = {route for route in sdk_parameters.SERVED.values() if "/charges/{id}/refunds" in route}
    assert ROUTES.keys() == set(sdk_parameters.SERVED.values()) - untyped
    typed = list(sdk_parameters.from_python(Path(stripe.__file__).parent))
    assert len(typed) > 150
    assert [name for route, _, shape in typed if (name := misnamed(route, shape))] == []


@pytest.mark.slow
def test_the_table_is_what_its_generator_writes():
    assert sdk_parameters.TABLE.read_text() == sdk_parameters.render()
