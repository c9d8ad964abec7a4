import pytest

from faultlab.twin import outside
from faultlab.twin.errors import StripeError
from tests.twin.billing import ACACIA, JANUARY, SUB, about, latest
from tests.twin.shop import DAY, HOUR, START, Shop

pytestmark = pytest.mark.usefixtures("no_gaps")


def checkout(shop, token, **params):
    id = shop.checkout(shop.price(interval="month"), "subscription", **params)["id"]
    outside.pay_checkout(shop.twin, id, token, "zoe@example.com")
    return id


def test_checkout_makes_the_subscription_only_once_it_is_paid(shop, twin):
    id = checkout(shop, "pm_card_chargeDeclined", subscription_data={"metadata": {"user": "1"}})
    outside.pay_checkout(twin, id, "pm_card_authenticationRequired", "zoe@example.com")
    assert shop.get("subscriptions", status="all")["data"] == shop.get("invoices")["data"] == []
    outside.authenticate(twin, outside.intent_of(twin, id), True)
    assert about(SUB, shop.news()) == ["created"]
    session = shop.last("checkout.session.completed")["object"]
    subscription = shop.last(SUB + "created")["object"]
    assert (session["payment_status"], session["payment_intent"]) == ("paid", None)
    assert (session["subscription"], session["invoice"]) == (
        subscription["id"],
        subscription["latest_invoice"],
    )
    assert (subscription["status"], subscription["metadata"]) == ("active", {"user": "1"})
    assert shop.last("charge.succeeded", ACACIA)["object"]["invoice"] == session["invoice"]
    assert twin.parent(subscription["id"]) == id


def test_before_basil_checkout_makes_the_subscription_first(twin):
    shop = Shop(twin, ACACIA)
    id = checkout(shop, "pm_card_chargeDeclined")
    assert shop.last(SUB + "created")["object"]["status"] == "incomplete"
    outside.pay_checkout(twin, id, "pm_card_visa", "zoe@example.com")
    assert about(SUB, shop.news()) == ["created", "updated"]
    twin.advance_to(START + JANUARY + HOUR)
    assert [invoice["paid"] for invoice in shop.get("invoices")["data"]] == [True, True]


def test_a_trial_through_checkout_saves_the_card(shop, twin):
    session = twin.get(checkout(shop, "pm_card_visa", subscription_data={"trial_period_days": 7}))
    assert (session["payment_status"], session["amount_total"]) == ("paid", 0)
    twin.advance_to(START + 8 * DAY)
    assert latest(shop, {"id": session["subscription"]})["amount_paid"] == 1000


@pytest.mark.parametrize(("succeeded", "invoice"), [(True, "paid"), (False, "void")])
def test_a_bank_debit_starts_the_subscription_before_the_money_arrives(shop, twin, succeeded, invoice):
    session = twin.get(checkout(shop, "pm_usBankAccount_success"))
    assert (session["payment_status"], twin.get(session["subscription"])["status"]) == ("unpaid", "active")
    outside.finish_delayed(twin, outside.intent_of(twin, session["id"]), succeeded)
    assert len(about("checkout.session.async_payment_", shop.news())) == 1
    assert (twin.get(session["invoice"])["status"], twin.get(session["subscription"])["status"]) == (
        invoice,
        "active",
    )


@pytest.mark.parametrize(("mode", "flag"), [("classic", True), ("flexible", False)])
def test_the_portal_cancels_differently_in_each_mode(shop, twin, mode, flag):
    subscription = shop.subscribe(billing_mode={"type": mode})
    id, customer = subscription["id"], subscription["customer"]
    flow = {"type": "subscription_cancel", "subscription_cancel": {"subscription": id}}
    assert not outside.finish_portal(twin, shop.post("billing_portal/sessions", customer=customer)["id"])
    assert outside.finish_portal(twin, shop.post("billing_portal/sessions", customer=customer, flow_data=flow)["id"])
    assert (twin.get(id)["cancel_at_period_end"], twin.get(id)["cancel_at"]) == (flag, START + JANUARY)
    assert shop.refused("POST", "billing_portal/sessions", customer=customer, flow_data=flow)[0] == 400
    outside.portal_resume(twin, id)
    assert twin.get(id) == subscription
    with pytest.raises(StripeError):
        outside.portal_resume(twin, id)


def test_the_portal_follows_its_configuration(shop, twin):
    subscription = shop.subscribe()
    outside.portal_change_plan(twin, subscription["id"], shop.price(2000, "month"))
    assert [item["amount"] for item in shop.get("invoiceitems", pending=True)["data"]] == [2000, -1000]
    features = {"subscription_cancel": {"enabled": True, "mode": "immediately"}}
    configuration = shop.post("billing_portal/configurations", features=features)["id"]
    shop.post("billing_portal/sessions", customer=subscription["customer"], configuration=configuration)
    outside.portal_cancel(twin, subscription["id"])
    assert (twin.get(subscription["id"])["status"], shop.get("invoiceitems")["data"]) == ("canceled", [])


def test_the_customer_may_choose_a_quantity_within_its_limits(shop):
    line = {"price": shop.price(400), "quantity": 1, "adjustable_quantity": {"enabled": True, "maximum": 5}}
    id = shop.post("checkout/sessions", mode="payment", line_items=[line], success_url="http://app/")["id"]
    for session, quantity in ((id, 6), (shop.checkout()["id"], 2)):
        with pytest.raises(StripeError, match="does not let"):
            outside.choose_quantity(shop.twin, session, quantity)
    outside.pay_checkout(shop.twin, id, "pm_card_chargeDeclined", "a@example.com")
    outside.choose_quantity(shop.twin, id, 5)
    outside.pay_checkout(shop.twin, id, "pm_card_visa", "a@example.com")
    paid = shop.get(f"checkout/sessions/{id}", expand=["line_items", "payment_intent"])
    assert (paid["line_items"]["data"][0]["quantity"], paid["payment_intent"]["amount_received"]) == (5, 2000)
