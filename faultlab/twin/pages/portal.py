"""The hosted billing portal: a home page, and a page on which each change is confirmed."""

from typing import Any

from faultlab.twin import outside
from faultlab.twin.core import Twin
from faultlab.twin.errors import StripeError, no_such
from faultlab.twin.pages import rendering
from faultlab.twin.pages.portal_choices import Choices
from faultlab.twin.pages.rendering import Form, Page
from faultlab.twin.store import Obj

_FLOWS = {
    "payment_method_update": "card",
    "subscription_cancel": "cancel",
    "subscription_update": "update",
    "subscription_update_confirm": "confirm",
}
_HOME = {"do": "home"}


def show(twin: Twin, id: str, form: Form) -> Page:
    session = rendering.find(twin, id, "billing_portal.session")
    return _page(twin, session, form if "do" in form else _flow(session))


def submit(twin: Twin, id: str, form: Form) -> Page:
    session = rendering.find(twin, id, "billing_portal.session")
    try:
        _act(twin, session, form)
    except StripeError as error:
        return _page(twin, session, form, rendering.told(twin, error))
    after = session["flow"]["after_completion"] if _flow(session).items() <= form.items() and session["flow"] else {}
    if after.get("type") == "hosted_confirmation":
        text = (after["hosted_confirmation"] or {}).get("custom_message") or "Your change has been saved."
        return rendering.notice("Done", text, back=session["return_url"])
    onward = rendering.redirect((after.get("redirect") or {}).get("return_url"))
    return onward or Page(303, headers={"Location": "?do=home"})


def _flow(session: Obj) -> Form:
    """The page that the session's link opens."""
    flow = session["flow"]
    if not flow:
        return _HOME
    about = flow.get(flow["type"])
    return {"do": _FLOWS[flow["type"]], **({"subscription": about["subscription"]} if about else {})}


def _subscriptions(twin: Twin, session: Obj) -> dict[str, Choices]:
    configuration = twin.world[session["configuration"]]
    found = twin.world.select("subscription", "customer", session["customer"])
    shown = (it for it in found if not it["ended_at"] and it["status"] != "incomplete")
    return {it["id"]: Choices(twin, configuration, it) for it in shown}


def _allowed(twin: Twin, session: Obj, form: Form) -> Choices | None:
    """The subscription that the form is about, if any. Raises StripeError if the form asks what it may not."""
    action = form.get("do")
    features = twin.world[session["configuration"]]["features"]
    if action == "home" or (action == "card" and features["payment_method_update"]["enabled"]):
        return None
    choices = _subscriptions(twin, session).get(form.get("subscription", ""))
    if choices is None and "subscription" in form:
        raise no_such("subscription", form["subscription"], None, 404)
    in_flow = action == "confirm" and _flow(session).items() <= form.items()
    if choices is None or not (in_flow or action in choices.actions):
        raise StripeError("The portal does not offer that now.")
    return choices


def _act(twin: Twin, session: Obj, form: Form) -> None:
    choices, id = _allowed(twin, session, form), form.get("subscription", "")
    match form["do"]:
        case "card":
            outside.portal_save_card(twin, session["customer"], rendering.card_token(form.get("card", "")))
        case "cancel":
            outside.portal_cancel(twin, id)
        case "resume":
            outside.portal_resume(twin, id)
        case "confirm":
            outside.finish_portal(twin, session["id"])
        case "update" if choices:
            outside.portal_change_item(twin, id, choices.change(form.get("price"), form.get("quantity")))


def _page(twin: Twin, session: Obj, form: Form, error: str = "") -> Page:
    try:
        choices = _allowed(twin, session, form)
    except StripeError as refusal:
        choices, form, error = None, _HOME, str(refusal)
    world = twin.world
    features = world[session["configuration"]]["features"]
    common = {"back": session["return_url"], "error": error, "features": features}
    if form["do"] == "home":
        invoices = world.select("invoice", "customer", session["customer"])
        return rendering.render(
            "portal.html",
            **common,
            subscriptions=[(it, _names(twin, it.items)) for it in _subscriptions(twin, session).values()],
            invoices=[it for it in reversed(invoices) if it["status"] != "draft"],
        )
    items = choices.items if choices else []
    if form["do"] == "confirm":
        items = [Obj(it, _price=it["price"]) for it in session["flow"]["subscription_update_confirm"]["items"]]
    plans = [(it["id"], _name(twin, it, 1)) for it in choices.prices] if choices and form["do"] == "update" else []
    values: dict[str, Any] = {"action": form["do"], "choices": choices, "names": _names(twin, items), "plans": plans}
    return rendering.render("portal_change.html", **common, **values)


def _names(twin: Twin, items: list[Obj]) -> list[str]:
    return [_name(twin, twin.world.of("price", item["_price"]), item["quantity"]) for item in items]


def _name(twin: Twin, price: Obj, quantity: int | None) -> str:
    times = "" if quantity in (1, None) else f"{quantity} of "
    return f"{times}{rendering.product_name(twin, price)}, {rendering.rate(price, quantity)}"
