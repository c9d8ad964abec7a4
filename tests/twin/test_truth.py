"""The truth values, after things that happen to one customer."""

from faultlab.manifest import TRUTH_NAMES
from faultlab.twin import outside
from faultlab.twin.truth import Holdings, Truth
from tests.twin.billing import JANUARY, swap
from tests.twin.shop import DAY, HOUR, START


def truth(twin, *names):
    customer = Holdings()
    for id in twin.created:
        customer.objects[twin.world[id]["object"]].append(id)
    values = Truth(twin, customer, {}).readings[0]
    assert set(values) == set(TRUTH_NAMES)
    return tuple(values[name] for name in names)


def test_an_order_counts_once_it_is_paid_or_free(twin, shop):
    def order(percent_off, token="pm_card_visa"):
        coupon = shop.post("coupons", percent_off=percent_off)["id"]
        session = shop.checkout(discounts=[{"coupon": coupon}], invoice_creation={"enabled": True})["id"]
        outside.pay_checkout(twin, session, token, "a@example.com")
        return shop.get(f"checkout/sessions/{session}")["payment_intent"]

    names = ("orders", "payments", "amount_paid", "amount_discounted")
    shop.post("refunds", payment_intent=order(25))
    assert truth(twin, *names) == (1, 1, 750, 250)
    order(100)
    assert truth(twin, *names) == (2, 1, 750, 1250)
    order(10, "pm_card_chargeDeclined")
    debit = order(10, "pm_usBankAccount_success")
    assert truth(twin, *names) == (2, 1, 750, 1250)
    outside.finish_delayed(twin, debit, True)
    assert truth(twin, *names) == (3, 2, 1650, 1350)


def test_periods_are_paid_for_by_renewals_and_not_by_prorations(twin, shop):
    names = ("invoices_paid", "periods_paid", "paid_until", "quantity")
    subscription = shop.subscribe()
    assert truth(twin, *names) == (1, 1, START + JANUARY, 1)
    twin.advance_to(START + DAY)
    swap(shop, subscription, shop.price(3000, "month"), proration_behavior="always_invoice")
    assert truth(twin, *names) == (2, 1, START + JANUARY, 1)
    twin.advance_to(START + JANUARY + 2 * HOUR)
    assert truth(twin, *names) == (3, 2, START + JANUARY + 28 * DAY, 1)
    outside.set_declining(twin, subscription["customer"], True)
    twin.advance_to(START + JANUARY + 29 * DAY)
    assert truth(twin, "status", *names) == ("past_due", 3, 2, START + JANUARY + 28 * DAY, 1)


def test_a_trial_is_counted_for_good_and_lasts_until_it_ends(twin, shop):
    first = shop.subscribe(trial_period_days=7)
    assert truth(twin, "trials", "periods_paid", "paid_until") == (1, 0, START + 7 * DAY)
    twin.advance_to(START + DAY)
    shop.post(f"subscriptions/{first['id']}", trial_end="now")
    assert truth(twin, "trials", "periods_paid", "paid_until") == (1, 1, START + DAY + JANUARY)
    shop.ok("DELETE", f"subscriptions/{first['id']}")
    shop.subscribe(customer=first["customer"], trial_period_days=7)
    assert truth(twin, "trials") == (2,)


def test_usage_is_what_the_meters_hold_for_a_real_customer(twin, shop):
    shop.post("billing/meters", display_name="Calls", event_name="calls", default_aggregation={"formula": "sum"})
    for customer, value in ((shop.customer(), 3), ("cus_nobody", 5)):
        shop.post("billing/meter_events", event_name="calls", payload={"stripe_customer_id": customer, "value": value})
    assert truth(twin, "usage_billed") == (3,)


def test_a_customers_time_stops_when_another_story_begins(twin):
    customer = Holdings()
    twin.advance_to(START + DAY)
    assert Truth(twin, customer, {}).now == START + DAY
    twin.new_clock(START)
    twin.advance_to(START + JANUARY)
    assert Truth(twin, customer, {}).now == START + DAY
