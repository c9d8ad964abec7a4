"""Settings of the Checkout page that move no money, and what the customer types in because of them."""

from typing import Any

from faultlab.twin.fields import address, filled, given, nulls
from faultlab.twin.params import Params
from faultlab.twin.resources.general import account
from faultlab.twin.store import Obj

# Not ASCII, so that an app which re-encodes a webhook's body before checking its signature is caught.
PAYER = "Zoë Example"

SPEC = """adaptive_pricing{enabled:bool} after_expiration{recovery{enabled:bool! allow_promotion_codes:bool}}
    allow_promotion_codes:bool automatic_tax{enabled:bool! liability{type=self}}
    billing_address_collection=auto|required branding_settings:any consent_collection:any
    custom_fields[]{key! label!{custom type} type=dropdown|numeric|text! optional:bool
    dropdown{default_value options[]{label value}} numeric{default_value maximum_length:int
    minimum_length:int}
    text{default_value maximum_length:int minimum_length:int}}
    custom_text:any integration_identifier locale name_collection:any
    optional_items[]{price! quantity:int! adjustable_quantity{enabled:bool! maximum:int minimum:int}}
    origin_context payment_method_data{allow_redisplay} phone_number_collection{enabled:bool!}
    redirect_on_completion=always|if_required|never saved_payment_method_options:any
    shipping_address_collection{allowed_countries[]!} submit_type tax_id_collection{enabled:bool! required}
    wallet_options:any"""

_BRANDING = {
    "background_color": "#ffffff",
    "border_style": "rounded",
    "button_color": "#0074d4",
    "display_name": account.NAME,
    "font_family": "default",
    **nulls("icon logo"),
}
_SAVED_METHODS = {
    "allow_redisplay_filters": ["always"],
    "payment_method_remove": "disabled",
    "payment_method_save": None,
}


def shown(params: Params) -> dict[str, Any]:
    consent = params.get("consent_collection")
    recovery = (params.get("after_expiration") or {}).get("recovery")
    saved = _SAVED_METHODS | (params.get("saved_payment_method_options") or {})
    has_customer = params.get("customer") or params.get("mode") == "subscription"
    settings = {
        **filled(params, "allow_promotion_codes billing_address_collection integration_identifier locale"),
        **filled(params, "origin_context permissions shipping_address_collection submit_type wallet_options"),
        **given(params, "name_collection optional_items redirect_on_completion"),
        "adaptive_pricing": params.get("adaptive_pricing") or {"enabled": True},
        "after_expiration": recovery
        and {"recovery": {"allow_promotion_codes": False, **nulls("expires_at url"), **recovery}},
        "automatic_tax": {
            "enabled": False,
            **nulls("liability provider status"),
            **(params.get("automatic_tax") or {}),
        },
        "branding_settings": _BRANDING | (params.get("branding_settings") or {}),
        "consent_collection": consent and filled(consent, "payment_method_reuse_agreement promotions terms_of_service"),
        "custom_fields": [_custom_field(field) for field in params.get("custom_fields") or ()],
        "custom_text": filled(
            params.get("custom_text"), "after_submit shipping_address submit terms_of_service_acceptance"
        ),
        "phone_number_collection": params.get("phone_number_collection") or {"enabled": False},
        "saved_payment_method_options": saved if has_customer else None,
    }
    if params.get("tax_id_collection"):
        settings["tax_id_collection"] = {"required": "never", **params["tax_id_collection"]}
    return settings


def _custom_field(sent: Params) -> dict[str, Any]:
    type = sent["type"]
    names = "options" if type == "dropdown" else "maximum_length minimum_length"
    return {"optional": False, **sent, type: filled(sent.get(type), f"default_value {names} value")}


def customer_details(email: str, **known: Any) -> dict[str, Any]:
    blank = nulls("address business_name individual_name name phone tax_ids")
    return {**blank, "email": email, "tax_exempt": "none", **known}


def typed_in(session: Obj, email: str) -> dict[str, Any]:
    """The session's fields once the customer has filled in the page."""
    countries = (session["shipping_address_collection"] or {}).get("allowed_countries")
    place = {"country": "US", "postal_code": "94103"}
    street = {**place, "city": "San Francisco", "line1": "1 Example Street", "state": "CA"}
    details = customer_details(
        email,
        address=address(street if countries or session["billing_address_collection"] == "required" else place),
        name=PAYER,
        phone="+14155550100" if session["phone_number_collection"]["enabled"] else None,
        tax_ids=[],
    )
    fields = {
        "customer_details": details,
        "custom_fields": [_answer(field) for field in session["custom_fields"]],
    }
    if countries:
        destination = address({**street, "country": "US" if "US" in countries else countries[0]})
        shipping = {"address": destination, "name": PAYER}
        fields["collected_information"] = {**session["collected_information"], "shipping_details": shipping}
    if asked := session["consent_collection"]:
        accepted = "accepted" if asked["terms_of_service"] == "required" else None
        fields["consent"] = {"promotions": None, "terms_of_service": accepted}
    if session["automatic_tax"]["enabled"]:
        fields["automatic_tax"] = {**session["automatic_tax"], "provider": "stripe", "status": "complete"}
    return fields


def _answer(field: dict[str, Any]) -> dict[str, Any]:
    type = field["type"]
    box = field[type]
    value = box["options"][0]["value"] if type == "dropdown" else "1" * (box["minimum_length"] or 1)
    return {**field, type: {**box, "value": box["default_value"] or (None if field["optional"] else value)}}
