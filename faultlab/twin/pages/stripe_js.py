"""The stand-in for Stripe.js, and the calls that it makes."""

import json
from typing import Any

from faultlab.twin import forms, outside, versions
from faultlab.twin.core import Twin
from faultlab.twin.errors import StripeError, Unsupported
from faultlab.twin.pages import rendering
from faultlab.twin.pages.rendering import Form, Page
from faultlab.twin.render import render

# The app's pages have an origin of their own.
_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}


def script(twin_url: str) -> str:
    return rendering.templates().get_template("stripe.js").render(twin_url=twin_url)


def show(twin: Twin, name: str, form: Form) -> Page:
    if name != "stripe.js":
        raise StripeError("The stand-in for Stripe.js is at /js/stripe.js.", status=404)
    return Page(200, script(twin.url), "text/javascript", _ANY_ORIGIN)


def submit(twin: Twin, name: str, form: Form) -> Page:
    """Answers with what the Stripe.js function resolves to."""
    try:
        result = _call(twin, name, form)
    except StripeError as error:
        rendering.told(twin, error)
        result = {"error": render(twin.world, error.error, versions.NEWEST)}
    return Page(200, json.dumps(result), "application/json", _ANY_ORIGIN)


def _call(twin: Twin, name: str, form: Form) -> dict[str, Any]:
    if name == "lacks":
        raise Unsupported(f"{form.get('what', 'this')[:80]} of Stripe.js")
    if not form.get("key", "").startswith("pk_test_"):
        raise StripeError("Invalid API Key provided. The twin takes any pk_test_ key.")
    if name == "method":
        return {"paymentMethod": _new_method(twin, form)}
    secret = form.get("client_secret", "")
    intent = rendering.find(twin, secret.partition("_secret_")[0], "payment_intent")
    if intent["client_secret"] != secret:
        raise StripeError("The client_secret provided does not match the PaymentIntent's.", param="client_secret")
    method = _new_method(twin, form)["id"] if "card" in form else form.get("payment_method")
    if name == "authenticate":
        outside.authenticate(twin, intent["id"], form.get("passed") == "true")
    elif method or intent["status"] != "requires_action":
        if not (method := method or intent["payment_method"]):
            raise StripeError("You cannot confirm this PaymentIntent because it's missing a payment method.")
        outside.confirm(twin, intent["id"], method)
    shown = twin.get(intent["id"]) or {}
    if error := shown["last_payment_error"]:
        return {"error": {**error, "payment_intent": shown}}
    return {"paymentIntent": shown}


def _new_method(twin: Twin, form: Form) -> dict[str, Any]:
    try:
        details = forms.from_python(json.loads(form.get("details", "{}")))
    except ValueError:
        details = None
    if not isinstance(details, dict):
        raise StripeError("A payment method's details must be an object.")
    card = {"token": rendering.card_token(form.get("card", ""))}
    return twin.call("POST", "/v1/payment_methods", {**details, "type": "card", "card": card})
