"""Puts right a renewal that Stripe billed before we could act on a change. Every step can be taken again."""

from hub import db
from hub.members import accounts
from hub.memberships import subscriptions
from hub.payments.gateway import Object, api
from hub.repricing import launch, renewals
from hub.repricing.renewals import Renewal


def review(member_id: str, found: list[Object]) -> bool:
    """Looks at each period once, and says whether it changed anything at Stripe.

    The caller has the member's lock, and has not yet written to a schedule, which holds the evidence.
    """
    launched, changed = launch.happened_at(), False
    for subscription in found:
        began = subscriptions.item(subscription)["current_period_start"]
        seen = db.row("select 1 from periods where subscription = ? and began_at = ?", subscription["id"], began)
        if launched is None or began < launched or seen:
            continue
        renewal = renewals.latest(accounts.get(member_id), subscription)
        if renewal and renewal.right != renewal.billed:
            _settle(subscription, renewal)
            _restore(subscription, renewal)
            changed = True
        earns = {"invoice": renewal.invoice["id"], "price": renewal.right.price} if renewal else {}
        db.insert("periods", subscription=subscription["id"], began_at=began, **earns)
    return changed


def _settle(subscription: Object, renewal: Renewal) -> None:
    """An idempotency key would not outlast an outage, so the balance's own history says whether this was done."""
    balance, customer, invoice = api.customers.balance_transactions, subscription["customer"], renewal.invoice["id"]
    earlier = balance.list(customer, {"limit": 100}).auto_paging_iter()
    if any((it.to_dict()["metadata"] or {}).get("corrects") == invoice for it in earlier):
        return
    if amount := renewals.shortfall(subscription, renewal):
        note = {"description": "Correction of your last renewal", "metadata": {"corrects": invoice}}
        balance.create(customer, {"amount": amount, "currency": "usd", **note})


def _restore(subscription: Object, renewal: Renewal) -> None:
    """What staff have changed since the renewal stays."""
    if subscription["status"] in subscriptions.ENDED:
        return
    billed, right, item = renewal.billed, renewal.right, subscriptions.item(subscription)

    def mended(held: list[str], applied: list[str], due: list[str]) -> list[dict[str, str]] | str:
        kept = [it for it in held if it in due or it not in applied]
        missed = [it for it in due if it not in {*applied, *kept, *renewal.spent}]
        return [{"discount": it} for it in missed + kept] or ""

    price = subscriptions.price_id(subscription)
    line = {
        "id": item["id"],
        "price": right.price if price == billed.price else price,
        "discounts": mended(item["discounts"], billed.item_discounts, right.item_discounts),
    }
    discounts = mended(subscription["discounts"], billed.discounts, right.discounts)
    api.subscriptions.update(
        subscription["id"], {"items": [line], "discounts": discounts, "proration_behavior": "none"}
    )
