"""Finds a parameter that Stripe does not have. A wrong refusal is a false alarm, so any doubt leaves it a gap."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from faultlab.twin.parameter_table import ROUTES, SHAPES

# Names that Stripe once took, or takes still, and that the SDKs' types leave out. By resource, at any depth.
_BILLING = "billing card coupon plan prorate quantity source tax_percent trial_end trial_from_plan"
_INTENTS = (
    "allowed_source_types card client_secret description excluded_payment_method_types metadata "
    "payment_method_configuration payment_method_types save_payment_method save_source_to_customer source source_data"
)
_UNTYPED = {
    "": "created expand include include_only key _stripe_version",
    "account": "account",
    "accounts": "managed",
    "charges": "alternate_statement_descriptors application_fee card destination invoice level3 order payment_method "
    "source statement_description application exchange_rate external_id idempotency_key invoice_source ip "
    "payment_user_agent recurring referrer statement_address three_d_secure trust uncaptured user_agent",
    "checkout": "amount coupon currency description images items name plan tax_rates",
    "customers": f"{_BILLING} account_balance alipay_account bank_account business_vat_id default_alipay_account "
    "default_bank_account default_card deleted owner tax_info customer default_source id type",
    "invoiceitems": "plan",
    "invoices": f"{_BILLING} application_fee billing_mode closed date forgiven paid statement_description "
    "customer subscription subscription_items subscription_prorate subscription_proration_date "
    "subscription_tax_percent subscription_trial_end",
    "payment_intents": f"{_INTENTS} level3 return_url statement_descriptor statement_descriptor_suffix transfer_group",
    "payment_methods": "guid muid payment_user_agent sid time_on_page",
    "plans": "name statement_description statement_descriptor",
    "products": "attributes caption deactivate_on type",
    "refunds": "customer description directive",
    "setup_intents": _INTENTS,
    "subscription_items": f"{_BILLING} off_session",
    "subscription_schedules": f"{_BILLING} billing_thresholds invoice_settings plans renewal_behavior renewal_interval",
    "subscriptions": f"{_BILLING} at_period_end",
}


def misnamed(route: str, tree: dict[str, Any]) -> str | None:
    """The first such parameter, as Stripe names it in its error."""
    if route not in ROUTES:
        return None
    return next(_unknown(ROUTES[route], tree, "", _untyped(route.split("/")[2])), None)


def _unknown(shape: int, tree: dict[str, Any], within: str, untyped: set[str]) -> Iterator[str]:
    known = _shape(shape)
    for key, value in tree.items():
        name = f"{within}[{key}]" if within else key
        if key in known or "*" in known:
            inner = known.get(key, known.get("*"))
        elif within and key.isdecimal():
            inner = shape
        elif key in untyped:
            continue
        else:
            yield name
            continue
        if inner is not None and isinstance(value, dict):
            yield from _unknown(inner, value, name, untyped)


@cache
def _shape(place: int) -> dict[str, int | None]:
    fields = (field.partition(":") for field in SHAPES[place].split())
    return {name: int(inner) if inner else None for name, _, inner in fields}


@cache
def _untyped(resource: str) -> set[str]:
    return {*_UNTYPED[""].split(), *_UNTYPED.get(resource, "").split()}
