"""What a customer does in the billing portal."""

from typing import Any

from faultlab.twin.errors import StripeError
from faultlab.twin.params import Params
from faultlab.twin.resources.billing import changing, ending
from faultlab.twin.store import Obj
from faultlab.twin.world import World


def default_configuration(world: World) -> Obj:
    return world.at(world.positions("billing_portal.configuration")[0])


def _feature(world: World, subscription: Obj, name: str) -> dict[str, Any]:
    """As configured in the portal that the customer was last sent to."""
    visits = world.select("billing_portal.session", "customer", subscription["customer"])
    configuration = world[visits[-1]["configuration"]] if visits else default_configuration(world)
    feature: dict[str, Any] = configuration["features"][name]
    return feature


def check_cancelable(subscription: Obj) -> None:
    if subscription["ended_at"]:
        raise StripeError(f"The subscription `{subscription['id']}` is already canceled.")
    if subscription["cancel_at"]:
        raise StripeError(f"The subscription `{subscription['id']}` is already set to be canceled at period end.")


def cancel(world: World, subscription: Obj) -> None:
    """In flexible mode the portal sets only `cancel_at`, and `cancel_at_period_end` stays false."""
    check_cancelable(subscription)
    feature = _feature(world, subscription, "subscription_cancel")
    if feature["mode"] == "immediately":
        prorate = feature["proration_behavior"] != "none"
        ending.cancel(world, {"prorate": prorate, "invoice_now": prorate}, subscription)
    elif subscription["billing_mode"]["type"] == "flexible":
        changing.update(world, {"cancel_at": "max_period_end"}, subscription)
    else:
        changing.update(world, {"cancel_at_period_end": True}, subscription)


def resume(world: World, subscription: Obj) -> None:
    if not subscription["cancel_at"]:
        raise StripeError(f"The subscription `{subscription['id']}` is not set to be canceled.")
    changing.update(world, {"cancel_at": None}, subscription)


def change(world: World, subscription: Obj, items: list[Params], discounts: list[Params] | None = None) -> None:
    feature = _feature(world, subscription, "subscription_update")
    params: Params = {
        "items": [{**item, "quantity": item.get("quantity") or world[item["id"]]["quantity"]} for item in items],
        "proration_behavior": feature["proration_behavior"],
    }
    if discounts:
        params["discounts"] = discounts
    if feature["trial_update_behavior"] == "end_trial":
        params["trial_end"] = "now"
    changing.update(world, params, subscription)


def finish(world: World, session: Obj) -> bool:
    type = (session["flow"] or {}).get("type")
    if type not in ("subscription_cancel", "subscription_update_confirm"):
        return False
    flow = session["flow"][type]
    if type == "subscription_cancel":
        cancel(world, world[flow["subscription"]])
    else:
        change(world, world[flow["subscription"]], flow["items"], flow["discounts"])
    return True
